from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from ..errors import InputError
from ..jit import kernel
from ..specs import ModuleSpec
from ..text.folding import Folding
from ..text.texts import Texts
from ..text.trie import Trie
from .base import Arrays, Bags, Feature, Resources
from .matches import N_SETS, drop_matches, outermost, spread
from .vectors import Vectors


@dataclass
class SoftLexicon(Feature):
    """Frozen vectors of all matched words, pooled into B, M, E and S sets by frequency (MCL, eq. 3-7)."""

    width: int
    projection: int | None = None
    weighted: bool = True
    drop: float = 0.0

    resources = ("vectors", "most_vectors", "lexicon")
    gives_bags = True

    def fit(self, texts: Texts, folding: Folding, resources: Resources, rng: Generator) -> Arrays:
        vectors = resources.word_vectors()
        if (words := resources.lexicon()) is not None:
            vectors = _restricted(vectors, words, folding)
        self._count(Trie(folding(vectors.words)), vectors.rows, texts)
        return {"weight": vectors.resized(self.width)[: int(self._rows.max()) + 1]}

    def inherit(self, parent: Self, texts: Texts) -> None:
        if self.weighted == parent.weighted:
            super().inherit(parent, texts)
        else:
            self._count(parent._trie, parent._rows, texts)

    def projected_width(self) -> int | None:
        return self.projection

    def embedding(self) -> ModuleSpec:
        return ModuleSpec(
            "TableEmbedding", rows=int(self._rows.max()) + 1, width=self.width, sets=N_SETS, frozen=True
        )

    def __call__(self, texts: Texts, rng: Generator | None = None) -> Bags:
        matches = drop_matches(self._trie.matches(texts), self.drop, rng)
        which, _, offsets = spread(matches, len(texts.codes))
        rows, weights = np.empty(len(which), np.int64), np.empty(len(which), np.float32)
        _weigh(matches, which, offsets, self._rows, self._counts, self._smoothing, rows, weights)
        return Bags(rows, offsets, weights)

    def state(self) -> Arrays:
        return self._trie.state("words") | {"rows": self._rows, "counts": self._counts}

    def load(self, state: Arrays) -> None:
        self._set(Trie.from_state(state, "words"), state["rows"], state["counts"])

    def _count(self, trie: Trie, rows: np.ndarray, texts: Texts) -> None:
        counts = np.bincount(outermost(trie.matches(texts))[:, 2], minlength=len(trie))
        self._set(trie, rows, counts * self.weighted)

    def _set(self, trie: Trie, rows: np.ndarray, counts: np.ndarray) -> None:
        self._trie = trie
        self._rows, self._counts = (each.astype(np.min_scalar_type(each.max())) for each in (rows, counts))
        # Eq. 5's b: a tenth of the words in the training text occur fewer times than this.
        self._smoothing = float(np.quantile(counts[counts > 0], 0.1)) if counts.any() else 1.0


def _restricted(vectors: Vectors, words: list[str], folding: Folding) -> Vectors:
    """`words` with their vectors; a word that has none gets the mean of its characters'."""
    known, wanted = Trie(folding(vectors.words)), folding(words)
    ids = known.ids(wanted)
    lacking = np.flatnonzero((ids < 0) & (wanted.lengths > 0))
    parts = wanted.select(lacking)
    part_ids = known.ids(Texts(parts.codes, np.arange(len(parts.codes) + 1)))
    characters = vectors.table[vectors.rows[part_ids]] * (part_ids >= 0)[:, None]
    means = np.add.reduceat(characters, parts.offsets[:-1])  # Their length is set later, so sums will do.
    rows = vectors.rows[ids].astype(np.int64)
    rows[lacking] = len(vectors.table) + np.arange(len(lacking))
    usable = ids >= 0
    usable[lacking] = means.any(axis=1)
    if not usable.any():
        raise InputError("No word of the lexicon, nor any of its characters, has a vector.")
    return Vectors(words, rows, np.concatenate([vectors.table, means])).select(usable)


@kernel
def _weigh(
    matches: np.ndarray,
    which: np.ndarray,
    offsets: np.ndarray,
    word_rows: np.ndarray,
    counts: np.ndarray,
    smoothing: float,
    rows: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Fill in each entry's table row, and its share of its character's frequencies, times 4."""
    for cell in range(0, len(offsets) - 1, N_SETS):
        total = 0.0
        for entry in range(offsets[cell], offsets[cell + N_SETS]):
            word = matches[which[entry], 2]
            rows[entry], weights[entry] = word_rows[word], counts[word] + smoothing
            total += weights[entry]
        for entry in range(offsets[cell], offsets[cell + N_SETS]):
            weights[entry] *= N_SETS / total
