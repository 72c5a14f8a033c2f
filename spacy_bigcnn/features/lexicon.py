"""The soft lexicon: word information for each character, without committing to one segmentation."""

from dataclasses import dataclass
from typing import Self, override

import numpy as np
from numpy.random import Generator

from ..errors import InputError
from ..jit import kernel
from ..specs import ModuleSpec
from ..text.folding import Folding
from ..text.texts import Texts
from ..text.trie import Trie
from .base import Arrays, Bags, Feature, Resources
from .matches import N_SETS, assign_to_sets, drop_matches, outermost
from .vectors import Vectors


@dataclass
class SoftLexicon(Feature):
    """Frozen vectors of all matched words, pooled into B, M, E and S sets by frequency (MCL, eq. 3-7).

    The sets hold the words that a character begins, is in the middle of, ends, or forms by itself.

    :param width: Of a word's vector, and so of each of the four sets.
    :param projection: A width to map the four sets to (eq. 7), if any.
    :param weighted: Weight words by their frequency in the training text, rather than evenly.
    :param drop: The share of matches of two or more characters that are left out in training.
    """

    width: int
    projection: int | None = None
    weighted: bool = True
    drop: float = 0.0

    resources = ("vectors", "most_vectors", "lexicon")
    gives_bags = True

    @override
    def fit(self, texts: Texts, folding: Folding, resources: Resources, rng: Generator) -> Arrays:
        vectors = resources.word_vectors()
        if (words := resources.lexicon()) is not None:
            vectors = _vectors_for(vectors, words, folding)
        self._count(Trie(folding(vectors.words)), vectors.rows, texts)
        return {"weight": vectors.resized(self.width)[: int(self._rows.max()) + 1]}

    def inherit(self, parent: Self, texts: Texts) -> None:
        """Take the lexicon of `parent`. If `weighted` differs, count its words in `texts` anew."""
        if self.weighted == parent.weighted:
            super().inherit(parent, texts)
        else:
            self._count(parent._trie, parent._rows, texts)

    @override
    def projected_width(self) -> int | None:
        return self.projection

    @override
    def embedding(self) -> ModuleSpec:
        return ModuleSpec(
            "TableEmbedding", rows=int(self._rows.max()) + 1, width=self.width, sets=N_SETS, frozen=True
        )

    @override
    def __call__(self, texts: Texts, rng: Generator | None = None) -> Bags:
        matches = drop_matches(self._trie.matches(texts), self.drop, rng)
        match_indices, _, offsets = assign_to_sets(matches, len(texts.codes))
        rows, weights = np.empty(len(match_indices), np.int64), np.empty(len(match_indices), np.float32)
        _fill_bags(matches, match_indices, offsets, self._rows, self._counts, self._smoothing, rows, weights)
        return Bags(rows, offsets, weights)

    @override
    def state(self) -> Arrays:
        return self._trie.state("words") | {"rows": self._rows, "counts": self._counts}

    @override
    def load(self, state: Arrays) -> None:
        self._set(Trie.from_state(state, "words"), state["rows"], state["counts"])

    def _count(self, trie: Trie, rows: np.ndarray, texts: Texts) -> None:
        counts = np.bincount(outermost(trie.matches(texts))[:, 2], minlength=len(trie))
        self._set(trie, rows, counts * self.weighted)

    def _set(self, trie: Trie, rows: np.ndarray, counts: np.ndarray) -> None:
        self._trie = trie
        self._rows, self._counts = (each.astype(np.min_scalar_type(each.max())) for each in (rows, counts))
        # Eq. 5's b, which is added to every count: the 10th percentile of the counts of the words seen.
        self._smoothing = float(np.quantile(counts[counts > 0], 0.1)) if counts.any() else 1.0


def _vectors_for(vectors: Vectors, words: list[str], folding: Folding) -> Vectors:
    """`words` with their vectors; a word that has none gets the mean of its characters'."""
    known, wanted = Trie(folding(vectors.words)), folding(words)
    ids = known.ids(wanted)
    missing = np.flatnonzero((ids < 0) & (wanted.lengths > 0))
    parts = wanted.select(missing)
    part_ids = known.ids(Texts(parts.codes, np.arange(len(parts.codes) + 1)))
    characters = vectors.table[vectors.rows[part_ids]] * (part_ids >= 0)[:, None]
    # `Vectors.resized` normalises every row, so a sum serves as well as a mean.
    sums = np.add.reduceat(characters, parts.offsets[:-1])
    rows = vectors.rows[ids].astype(np.int64)
    rows[missing] = len(vectors.table) + np.arange(len(missing))
    usable = ids >= 0
    usable[missing] = sums.any(axis=1)
    if not usable.any():
        raise InputError("No word of the lexicon, nor any of its characters, has a vector.")
    return Vectors(words, rows, np.concatenate([vectors.table, sums])).select(usable)


@kernel
def _fill_bags(
    matches: np.ndarray,
    match_indices: np.ndarray,
    offsets: np.ndarray,
    word_rows: np.ndarray,
    counts: np.ndarray,
    smoothing: float,
    rows: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Fill in each entry's table row and weight (eq. 5).

    The weight is 4 times the word's smoothed count, over the total of those in the character's four sets.
    """
    for first_set in range(0, len(offsets) - 1, N_SETS):
        total = 0.0
        for entry in range(offsets[first_set], offsets[first_set + N_SETS]):
            word = matches[match_indices[entry], 2]
            rows[entry], weights[entry] = word_rows[word], counts[word] + smoothing
            total += weights[entry]
        for entry in range(offsets[first_set], offsets[first_set + N_SETS]):
            weights[entry] *= N_SETS / total
