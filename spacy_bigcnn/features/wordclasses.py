"""Part of speech and frequency of the dictionary words that cover each character."""

from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path
from typing import override

import numpy as np
from numpy.random import Generator

from ..jit import kernel
from ..specs import ModuleSpec
from ..text.folding import Folding
from ..text.texts import Texts
from ..text.trie import Trie
from .base import Arrays, Bags, Feature, Resources
from .matches import N_SETS, assign_to_sets, drop_matches

_N_LENGTHS = 3  # up to two characters, three, more
# Each class has a row for every B/M/E/S position and word length, on the likeliest segmentation or off it.
_N_VARIANTS = N_SETS * _N_LENGTHS * 2
_STEPS_PER_NAT = 12  # Natural logs of frequencies are multiplied by this and rounded, to fit a byte.
_STEPS_PER_BAND = 16  # A band is a bucket of words with similar frequencies.
_N_BANDS = 256 // _STEPS_PER_BAND


def read_jieba() -> tuple[list[str], np.ndarray, list[str]]:
    """The words, frequencies and parts of speech of jieba's dictionary, most frequent first.

    The file is read directly, which is faster than importing jieba.
    """
    fields = Path(str(distribution("jieba").locate_file("jieba/dict.txt"))).read_text("utf-8").split()
    frequencies = np.array(fields[1::3], dtype=np.int64)
    order = np.argsort(-frequencies, kind="stable")
    return [fields[3 * n] for n in order], frequencies[order], [fields[3 * n + 2] for n in order]


@dataclass
class WordClasses(Feature):
    """The kinds of word, in jieba's dictionary, that each character is part of.

    A match is embedded by its part of speech and its band of frequency, never by which word it is, so what
    is learned carries over to names that training never showed.

    :param width: Of the embedding, which sums the vectors of a character's matches.
    :param drop: The share of matches of two or more characters that are left out in training.
    """

    width: int
    drop: float = 0.0

    gives_bags = True

    @override
    def fit(self, texts: Texts, folding: Folding, resources: Resources, rng: Generator) -> Arrays:
        words, frequencies, parts_of_speech = read_jieba()
        self._set(
            Trie(folding(words)),
            np.unique(parts_of_speech, return_inverse=True)[1].astype(np.uint8),
            np.round(np.log(frequencies) * _STEPS_PER_NAT).astype(np.uint8),
        )
        return {
            "weight": 0.1 * rng.standard_normal((self.embedding().settings["rows"], self.width), np.float32)
        }

    @override
    def embedding(self) -> ModuleSpec:
        return ModuleSpec(
            "TableEmbedding", rows=(_N_BANDS + int(self._classes.max()) + 1) * _N_VARIANTS, width=self.width
        )

    @override
    def __call__(self, texts: Texts, rng: Generator | None = None) -> Bags:
        matches = drop_matches(self._trie.matches(texts), self.drop, rng)
        chosen = np.zeros(len(matches), np.int64)
        _segment(
            matches,
            self._log_frequencies,
            self._log_total,
            np.zeros((2, len(texts.codes) + 1), np.int64),
            chosen,
        )
        match_indices, sets, offsets = assign_to_sets(matches, len(texts.codes))
        rows = np.empty(2 * len(match_indices), np.int64)
        _fill_rows(matches, chosen, match_indices, sets, self._classes, self._log_frequencies, rows)
        return Bags(rows, 2 * offsets[::N_SETS], np.ones(len(rows), np.float32))

    @override
    def state(self) -> Arrays:
        return self._trie.state("words") | {
            "classes": self._classes,
            "log_frequencies": self._log_frequencies,
        }

    @override
    def load(self, state: Arrays) -> None:
        self._set(Trie.from_state(state, "words"), state["classes"], state["log_frequencies"])

    def _set(self, trie: Trie, classes: np.ndarray, log_frequencies: np.ndarray) -> None:
        self._trie, self._classes, self._log_frequencies = trie, classes, log_frequencies
        counts = np.bincount(log_frequencies)
        total = counts @ np.exp(np.arange(len(counts)) / _STEPS_PER_NAT)
        self._log_total = round(float(np.log(total)) * _STEPS_PER_NAT)


@kernel
def _segment(
    matches: np.ndarray, log_frequencies: np.ndarray, log_total: int, scratch: np.ndarray, chosen: np.ndarray
) -> None:
    """Mark in `chosen` the matches that make up the likeliest segmentation under a unigram model.

    Scores are integers, so ties fall the same way whatever else is in the batch.
    """
    best, choice, n_chars = scratch[0], scratch[1], scratch.shape[1] - 1
    n = len(matches) - 1
    for i in range(n_chars - 1, -1, -1):
        best[i], choice[i] = best[i + 1] - log_total, -1
        while n >= 0 and matches[n, 0] == i:
            score = best[matches[n, 1]] + np.int64(log_frequencies[matches[n, 2]]) - log_total
            if score > best[i]:
                best[i], choice[i] = score, n
            n -= 1
    i = 0
    while i < n_chars:
        if choice[i] < 0:
            i += 1
        else:
            chosen[choice[i]] = 1
            i = matches[choice[i], 1]


@kernel
def _fill_rows(
    matches: np.ndarray,
    chosen: np.ndarray,
    match_indices: np.ndarray,
    sets: np.ndarray,
    classes: np.ndarray,
    log_frequencies: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Two table rows an entry: for its band of frequency, and for its part of speech."""
    for entry in range(len(match_indices)):
        n = match_indices[entry]
        word, length = matches[n, 2], min(max(matches[n, 1] - matches[n, 0] - 2, 0), _N_LENGTHS - 1)
        variant = (sets[entry] * _N_LENGTHS + length) * 2 + chosen[n]
        rows[2 * entry] = np.int64(log_frequencies[word]) // _STEPS_PER_BAND * _N_VARIANTS + variant
        rows[2 * entry + 1] = (_N_BANDS + np.int64(classes[word])) * _N_VARIANTS + variant
