"""All tag paths through a batch of texts, and their probabilities."""

from typing import NamedTuple

import numpy as np

from . import kernels
from .transitions import Transitions

EXACT = 1e-12
"""A tolerance that leaves only rounding errors."""

_NO_COUNTS = np.zeros((0, 0))


class Lattice(NamedTuple):
    """All tag paths through a batch of texts, with their scores.

    :param emissions: (chars, tags) float32, the network's scores.
    :param allowed: (chars, tags) bool. A path may use only these tags.
    :param offsets: (texts + 1,) int64, where each text starts, and where the last ends.
    :param transitions: The scores between neighbouring tags.
    """

    emissions: np.ndarray
    allowed: np.ndarray
    offsets: np.ndarray
    transitions: Transitions

    def best_path(self) -> np.ndarray:
        """(chars,): the tags of the highest-scoring allowed path through each text, by Viterbi."""
        path = np.empty(len(self.emissions), np.int64)
        longest = len(path) if len(self.offsets) <= 2 else np.diff(self.offsets).max()
        best = np.empty((longest, self.emissions.shape[1]))
        kernels.viterbi(self.emissions, self.allowed, self.offsets, *self.transitions, best, path)
        return path

    def best_spans(self) -> np.ndarray:
        """Rows (start, end, label index): the entities of the best path."""
        spans = np.empty((len(self.emissions), 3), np.int64)
        return spans[: kernels.path_spans(self.best_path(), spans)]

    def tempered(self, temperature: float) -> "Lattice":
        """The same best path, with flatter (`temperature` above 1) or sharper probabilities."""
        return self._replace(
            emissions=self.emissions / temperature, transitions=self.transitions.tempered(temperature)
        )


class Posterior:
    """The distribution over the allowed paths of `lattice`, by the forward-backward algorithm.

    :param tolerance: The most by which skipping one unlikely tag may change a probability.
    :param counting: Also compute `transition_counts`, which only training needs.
    """

    def __init__(self, lattice: Lattice, tolerance: float = EXACT, *, counting: bool = False) -> None:
        emissions, allowed, offsets, (self._tables, extremes) = lattice
        self._messages = np.empty(emissions.shape)
        self.log_partition = kernels.backward(
            emissions, allowed, offsets, self._tables, np.exp(extremes), tolerance, self._messages
        )
        self.tags = np.zeros(emissions.shape)
        """(chars, tags): the probability of each tag at each character."""
        self.transition_counts = np.zeros(self._tables.shape[1:]) if counting else _NO_COUNTS
        """(states, states): how often each transition is expected."""
        kernels.forward(self._messages, offsets, self._tables, tolerance, self.tags, self.transition_counts)

    def of_spans(self, spans: np.ndarray) -> np.ndarray:
        """The probability of each row (start, end, label index) of `spans`."""
        probabilities = np.empty(len(spans))
        kernels.span_marginals(self._messages, self.tags, self._tables, spans, probabilities)
        return probabilities

    def spans_above(self, threshold: float) -> np.ndarray:
        """Rows (start, end, label index), by start: every span with a probability above `threshold`."""
        spans = kernels.likely_spans(self._messages, self.tags, self._tables, float(threshold))
        return np.array(spans, dtype=np.int64).reshape(-1, 3)
