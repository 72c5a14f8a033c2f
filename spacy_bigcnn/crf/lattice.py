from typing import NamedTuple

import numpy as np

from . import kernels


class Posterior:
    """The distribution over the allowed paths of a lattice."""

    def __init__(self, lattice: "Lattice") -> None:
        self._weights = lattice.transitions.weights
        self._messages, self.log_partition = kernels.backward(*lattice)
        self.tags, self.transition_counts = kernels.forward(
            self._messages, lattice.offsets, lattice.transitions
        )

    def of_spans(self, spans: np.ndarray) -> np.ndarray:
        """The exact probability of each (start, end, label index)."""
        return kernels.span_marginals(self._messages, self.tags, self._weights, spans)

    def spans_above(self, floor: float) -> np.ndarray:
        spans = kernels.likely_spans(self._messages, self.tags, self._weights, float(floor))
        return np.array(spans, dtype=np.int64).reshape(-1, 3)


class Lattice(NamedTuple):
    """All tag paths through a batch of texts, with their scores."""

    emissions: np.ndarray  # (chars, tags) float32
    allowed: np.ndarray  # (chars, tags) bool
    offsets: np.ndarray  # (texts + 1,) int64
    transitions: kernels.Transitions

    def best_path(self) -> np.ndarray:
        return kernels.viterbi(*self)

    def best_spans(self) -> np.ndarray:
        return kernels.path_spans(self.best_path())

    def tempered(self, temperature: float) -> "Lattice":
        """The same best path, with flatter (above 1) or sharper probabilities."""
        return self._replace(
            emissions=self.emissions / temperature, transitions=self.transitions.tempered(temperature)
        )
