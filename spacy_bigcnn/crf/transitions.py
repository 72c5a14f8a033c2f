"""The scores of going from one tag to the next."""

from typing import NamedTuple

import numpy as np

from ..tags import legal_transitions

# The kernels take these tables stacked in one array, in this order.
SCORES, SCORES_INTO, WEIGHTS, WEIGHTS_INTO = range(4)


class Transitions(NamedTuple):
    """A CRF's transition scores, in the forms that the kernels need.

    The states are the tags and, last, a boundary state that stands for a text's start and end.

    :param tables: (4, states, states). The scores by (from, to), with -inf where BIOES forbids the step;
        their transpose; the exponentials of the scores; and the transpose of those.
    :param extremes: (2, tags). For each O, B or S tag, the lowest and the highest score of a legal
        transition into it. The kernels use these bounds to skip tags that are too unlikely to matter.
    """

    tables: np.ndarray
    extremes: np.ndarray

    @classmethod
    def from_parameters(cls, start: np.ndarray, pairs: np.ndarray, end: np.ndarray) -> "Transitions":
        """Build the tables from a CRF's weights, whose values for illegal transitions are ignored.

        :param start: (tags,), the score of starting a text with each tag.
        :param pairs: (tags, tags), by (from, to).
        :param end: (tags,), the score of ending a text with each tag.
        """
        first, following, last = legal_transitions(len(start))
        scores = np.full((len(start) + 1, len(start) + 1), -np.inf)
        scores[-1, :-1], scores[:-1, -1] = np.where(first, start, -np.inf), np.where(last, end, -np.inf)
        scores[:-1, :-1] = np.where(following, pairs, -np.inf)
        into = scores[:-1, :-1][last]
        weights = np.exp(scores)
        return cls(np.array([scores, scores.T, weights, weights.T]), np.array([into.min(0), into.max(0)]))

    @property
    def scores(self) -> np.ndarray:
        """(states, states), by (from, to), with -inf for an illegal transition."""
        return self.tables[SCORES]

    def tempered(self, temperature: float) -> "Transitions":
        """With every score divided by `temperature`."""
        scores = self.scores / temperature
        return self.from_parameters(scores[-1, :-1], scores[:-1, :-1], scores[:-1, -1])
