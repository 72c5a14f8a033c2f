from dataclasses import dataclass

import numpy as np
import torch

from ..nn.embeddings import Bags, MlpEmbedding, TableEmbedding
from .base import Feature, Resources, State
from .folding import Folding
from .texts import Texts

_SPARE_ROWS = 1024
_CHINESE_PLANES_END = 0x40000  # Unseen characters beyond it share one row.


def _common_characters() -> str:
    """ASCII and GB 2312."""
    pairs = (bytes([row, cell]) for row in range(0xA1, 0xF8) for cell in range(0xA1, 0xFF))
    return bytes(range(32, 127)).decode() + "".join(pair.decode("gb2312", "ignore") for pair in pairs)


@dataclass
class Characters(Feature):
    """A vector for each character (BiGCNN, eq. 2; MCL, eq. 1 and 8).

    All common characters have a row, and the rest share spare ones. A row stays zero until it is
    trained, so later training learns new characters without resizing anything.
    """

    width: int
    mlp: bool = False
    fold_digits: bool = False
    drop: float = 0.0

    resources = ("char_vectors", "most_vectors")

    def fit(self, texts: Texts, folding: Folding, resources: Resources) -> TableEmbedding:
        self.load({"codes": np.union1d(texts.codes, folding([_common_characters()]).codes)})
        embedding = self.embedding()
        weight = embedding.weight.detach().numpy()
        seen = self._rows[np.unique(texts.codes)]
        weight[seen] = torch.nn.init.kaiming_uniform_(torch.empty(len(seen), self.width)).numpy()
        if vectors := resources.char_vectors():
            vectors = vectors.select(np.array([len(word) == 1 for word in vectors.words]))
            own = np.array([ord(word) for word in vectors.words], dtype=np.int32)
            # Only a character's own vector, never that of a form which folds to it.
            usable = np.isin(own, self._codes)
            weight[self._rows[own[usable]]] = vectors.resized(self.width)[vectors.rows[usable]]
        return embedding

    def embedding(self) -> TableEmbedding:
        table = MlpEmbedding if self.mlp else TableEmbedding
        return table(rows=_SPARE_ROWS + len(self._codes), width=self.width, drop=self.drop)

    def __call__(self, texts: Texts, *, training: bool) -> Bags:
        return Bags.single(self._rows.take(texts.codes, mode="clip").astype(np.int64))

    def state(self) -> State:
        return {"codes": self._codes}

    def load(self, state: State) -> None:
        self._codes = state["codes"]
        spare = np.arange(_SPARE_ROWS, dtype=np.min_scalar_type(_SPARE_ROWS + len(self._codes)))
        self._rows = np.resize(spare, max(_CHINESE_PLANES_END, self._codes.max() + 2))
        self._rows[self._codes] = _SPARE_ROWS + np.arange(len(self._codes))
        if self.fold_digits:
            self._rows[ord("0") : ord("9") + 1] = self._rows[ord("0")]
