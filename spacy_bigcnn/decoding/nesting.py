"""Entities inside entities. Each depth has its own lattice, whose texts are the entities one level up."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..crf.lattice import Lattice, Posterior
from ..crf.transitions import Transitions
from ..tags import BEGIN, END, INSIDE, SINGLE, TAGS_PER_LABEL
from ..text.texts import ranges, to_offsets


class InnerLevel(NamedTuple):
    """The model's scores for one level of nesting below the outermost, for a batch of texts.

    :param emissions: (chars, tags).
    :param parent_bias: (tags, tags): added to a character's emissions, by its tag one level up.
    :param transitions: This level's CRF scores.
    :param allowed: (chars, tags): the mask of constraints.
    """

    emissions: np.ndarray
    parent_bias: np.ndarray
    transitions: Transitions
    allowed: np.ndarray


def lay_out(parents: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Put the entities `parents` end to end, as the texts of the next level's lattice.

    :param parents: Rows (start, end, label index).
    :return: Each of their characters' index in the batch, its tag in its parent, and the parents' offsets
        among those characters.
    """
    starts, ends, labels = parents.T
    offsets = to_offsets(ends - starts)
    roles = np.full(offsets[-1], INSIDE)
    roles[offsets[:-1]] = BEGIN
    roles[offsets[1:] - 1] = np.where(ends - starts == 1, SINGLE, END)
    return ranges(starts, ends), roles + TAGS_PER_LABEL * np.repeat(labels, ends - starts), offsets


def decode_inner(
    levels: Iterable[InnerLevel], spans: np.ndarray, scores: np.ndarray, tolerance: float
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The spans of each level, and their scores: the parent's, times the probability given that parent.

    :param spans: The outermost entities, as rows (start, end, label index), with their `scores`.
    :param tolerance: As `Posterior` takes it.
    """
    for emissions, parent_bias, transitions, allowed in levels:
        rows, tags, offsets = lay_out(spans)
        lattice = Lattice(emissions[rows] + parent_bias[tags], allowed[rows], offsets, transitions)
        found = lattice.best_spans()
        if not len(found):
            return
        parents = np.searchsorted(offsets, found[:, 0], side="right") - 1
        scores = scores[parents] * Posterior(lattice, tolerance).of_spans(found)
        found[:, :2] += (spans[parents, 0] - offsets[parents])[:, None]
        is_new = (found != spans[parents]).any(axis=1)
        spans, scores = found[is_new], scores[is_new]
        yield spans, scores
