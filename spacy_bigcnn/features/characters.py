from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..specs import ModuleSpec
from ..text.folding import Folding
from ..text.texts import Texts
from .base import Arrays, Bags, Feature, Resources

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
    gives_bags = True

    def fit(self, texts: Texts, folding: Folding, resources: Resources, rng: Generator) -> Arrays:
        self.load({"codes": np.union1d(texts.codes, folding([_common_characters()]).codes)})
        weight = np.zeros((_SPARE_ROWS + len(self._codes), self.width), np.float32)
        seen = self._rows[np.unique(texts.codes)]
        weight[seen] = (
            rng.uniform(-1, 1, (len(seen), self.width)) * (6 / self.width) ** 0.5
        )  # Kaiming uniform
        if vectors := resources.char_vectors():
            vectors = vectors.select(np.array([len(word) == 1 for word in vectors.words]))
            own = np.array([ord(word) for word in vectors.words], dtype=np.int32)
            # Only a character's own vector, never that of a form which folds to it.
            usable = np.isin(own, self._codes)
            weight[self._rows[own[usable]]] = vectors.resized(self.width)[vectors.rows[usable]]
        return {"weight": weight}

    def embedding(self) -> ModuleSpec:
        return ModuleSpec(
            "MlpEmbedding" if self.mlp else "TableEmbedding",
            rows=_SPARE_ROWS + len(self._codes),
            width=self.width,
            drop=self.drop,
        )

    def __call__(self, texts: Texts, rng: Generator | None = None) -> Bags:
        return Bags.single(self._rows.take(texts.codes, mode="clip").astype(np.int64))

    def state(self) -> Arrays:
        return {"codes": self._codes}

    def load(self, state: Arrays) -> None:
        self._codes = state["codes"]
        spare = np.arange(_SPARE_ROWS, dtype=np.min_scalar_type(_SPARE_ROWS + len(self._codes)))
        self._rows = np.resize(spare, max(_CHINESE_PLANES_END, self._codes.max() + 2))
        self._rows[self._codes] = _SPARE_ROWS + np.arange(len(self._codes))
        if self.fold_digits:
            self._rows[ord("0") : ord("9") + 1] = self._rows[ord("0")]
