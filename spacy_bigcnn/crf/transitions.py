"""The scores of going from one tag to the next."""

from typing import NamedTuple

import numpy as np

from ..tags import legal_transitions

# The kernels take these tables stacked in one array, in this order.
SCORES, SCORES_INTO, WEIGHTS, WEIGHTS_INTO = range(4)


class Transitions(NamedTuple):
    """Among the tags and one more state, the last, which stands for a text's start and end.

    :param tables: (4, states, states). The scores by (from, to), with -inf where BIOES forbids the step;
        their transpose; the exponentials of the scores; and the transpose of those.
    :param extremes: (2, tags). For each tag that may start something new, the lowest and the highest
        score of stepping into it. They tell which tags are too unlikely to matter.
    """

    tables: np.ndarray
    extremes: np.ndarray

    @classmethod
    def from_parameters(cls, start: np.ndarray, pairs: np.ndarray, end: np.ndarray) -> "Transitions":
        """From the scores of each first tag, each pair (from, to) and each last tag, legal or not."""
        first, following, last = legal_transitions(len(start))
        scores = np.full((len(start) + 1, len(start) + 1), -np.inf)
        scores[-1, :-1], scores[:-1, -1] = np.where(first, start, -np.inf), np.where(last, end, -np.inf)
        scores[:-1, :-1] = np.where(following, pairs, -np.inf)
        into = scores[:-1, :-1][last]
        weights = np.exp(scores)
        return cls(np.array([scores, scores.T, weights, weights.T]), np.array([into.min(0), into.max(0)]))

    @property
    def scores(self) -> np.ndarray:
        """(from, to)"""
        return self.tables[SCORES]

    def tempered(self, temperature: float) -> "Transitions":
        """With every score divided by `temperature`."""
        scores = self.scores / temperature
        return self.from_parameters(scores[-1, :-1], scores[:-1, :-1], scores[:-1, -1])
