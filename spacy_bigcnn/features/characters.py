"""The character embedding's vocabulary and initial weights."""

from dataclasses import dataclass
from typing import override

import numpy as np
from numpy.random import Generator

from ..specs import ModuleSpec
from ..text.folding import Folding
from ..text.texts import Texts
from .base import Arrays, Bags, Feature, Resources

_HASH_ROWS = 1024  # Characters outside the vocabulary share these rows, by code point modulo their number.
_CHINESE_PLANES_END = 0x40000  # Unseen characters beyond it share one row.


def _common_characters() -> str:
    """ASCII and GB 2312."""
    pairs = (bytes([row, cell]) for row in range(0xA1, 0xF8) for cell in range(0xA1, 0xFF))
    return bytes(range(32, 127)).decode() + "".join(pair.decode("gb2312", "ignore") for pair in pairs)


@dataclass
class Characters(Feature):
    """A vector for each character (BiGCNN, eq. 2; MCL, eq. 1 and 8).

    Every character that is common or in the training text has a row, and the rest are hashed into shared
    ones. Rows that neither that text nor pretrained vectors cover start at zero, so later training can
    learn new characters without resizing anything.

    :param width: Of the vector.
    :param mlp: Pass the vector through ReLU and a linear layer (MCL, eq. 8).
    :param fold_digits: Give all ten digits one row.
    :param drop: The share of characters whose vector is zeroed in training.
    """

    width: int
    mlp: bool = False
    fold_digits: bool = False
    drop: float = 0.0

    resources = ("char_vectors", "most_vectors")
    gives_bags = True

    @override
    def fit(self, texts: Texts, folding: Folding, resources: Resources, rng: Generator) -> Arrays:
        self.load({"codes": np.union1d(texts.codes, folding([_common_characters()]).codes)})
        weight = np.zeros((_HASH_ROWS + len(self._codes), self.width), np.float32)
        seen = self._rows[np.unique(texts.codes)]
        # Kaiming-uniform initialisation.
        weight[seen] = rng.uniform(-1, 1, (len(seen), self.width)) * (6 / self.width) ** 0.5
        if vectors := resources.char_vectors():
            vectors = vectors.select(np.array([len(word) == 1 for word in vectors.words]))
            codes_with_vectors = np.array([ord(word) for word in vectors.words], dtype=np.int32)
            # The vectors' words are not folded, or a variant such as 國 could overwrite the vector of 国.
            usable = np.isin(codes_with_vectors, self._codes)
            weight[self._rows[codes_with_vectors[usable]]] = vectors.resized(self.width)[vectors.rows[usable]]
        return {"weight": weight}

    @override
    def embedding(self) -> ModuleSpec:
        return ModuleSpec(
            "MlpEmbedding" if self.mlp else "TableEmbedding",
            rows=_HASH_ROWS + len(self._codes),
            width=self.width,
            drop=self.drop,
        )

    @override
    def __call__(self, texts: Texts, rng: Generator | None = None) -> Bags:
        return Bags.single(self._rows.take(texts.codes, mode="clip").astype(np.int64))

    @override
    def state(self) -> Arrays:
        return {"codes": self._codes}

    @override
    def load(self, state: Arrays) -> None:
        self._codes = state["codes"]
        hashed = np.arange(_HASH_ROWS, dtype=np.min_scalar_type(_HASH_ROWS + len(self._codes)))
        self._rows = np.resize(hashed, max(_CHINESE_PLANES_END, self._codes.max() + 2))
        self._rows[self._codes] = _HASH_ROWS + np.arange(len(self._codes))
        if self.fold_digits:
            self._rows[ord("0") : ord("9") + 1] = self._rows[ord("0")]
