"""Word shape for each character: whether it and its neighbours are digits or Latin letters of either case."""

from dataclasses import dataclass
from typing import override

import numpy as np
from numpy.random import Generator

from ..jit import helper, kernel
from ..specs import ModuleSpec
from ..text.folding import Folding
from ..text.texts import Texts
from .base import Arrays, Bags, Feature, Resources

_OTHER, _DIGIT, _LOWER, _UPPER = _KINDS = range(4)
_FULL_WIDTH_SHIFT = ord("Ａ") - ord("A")


@dataclass
class Shapes(Feature):
    """Letter case, which folding hides from the other features.

    A character is a capital, a small letter, a digit or none of them, and so is each of its two
    neighbours. That tells `Meta` from `GDP` and `demo`, and shows where each begins and ends.

    :param width: Of the vector for each of the 64 combinations.
    """

    width: int

    gives_bags = True

    @override
    def fit(self, texts: Texts, folding: Folding, resources: Resources, rng: Generator) -> Arrays:
        return {"weight": rng.standard_normal((len(_KINDS) ** 3, self.width), np.float32)}

    @override
    def embedding(self) -> ModuleSpec:
        return ModuleSpec("TableEmbedding", rows=len(_KINDS) ** 3, width=self.width)

    @override
    def __call__(self, texts: Texts, rng: Generator | None = None) -> Bags:
        rows = np.empty(len(texts.codes), np.int64)
        _fill_rows(texts.unfolded, texts.offsets, rows)
        return Bags.single(rows)

    @override
    def state(self) -> Arrays:
        return {}

    def load(self, state: Arrays) -> None:
        """Nothing is learned from the corpus."""


@kernel
def _fill_rows(codes: np.ndarray, offsets: np.ndarray, rows: np.ndarray) -> None:
    for n in range(len(offsets) - 1):
        for i in range(offsets[n], offsets[n + 1]):
            before = _kind(codes[i - 1]) if i > offsets[n] else _OTHER
            after = _kind(codes[i + 1]) if i + 1 < offsets[n + 1] else _OTHER
            rows[i] = 16 * before + 4 * _kind(codes[i]) + after


@helper
def _kind(code: int) -> int:
    if code > _FULL_WIDTH_SHIFT:
        code -= _FULL_WIDTH_SHIFT
    return (
        _UPPER
        if 65 <= code <= 90
        else _LOWER
        if 97 <= code <= 122
        else _DIGIT
        if 48 <= code <= 57
        else _OTHER
    )
