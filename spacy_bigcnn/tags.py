"""The BIOES tagging scheme.

Tag 0 is O, and label `n` owns tags `4n + BEGIN` to `4n + SINGLE`, so a new label adds tags at the end and
renumbers none.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

OUTSIDE = 0
BEGIN, INSIDE, END, SINGLE = 1, 2, 3, 4
TAGS_PER_LABEL = 4

SPANS_KEY = "sc"
"""Where entities of every level go in `doc.spans`: the key that spaCy's span categoriser uses."""


class Entity(NamedTuple):
    """A labelled stretch of text, in code points, end exclusive."""

    start: int
    end: int
    label: str

    def overlaps(self, stretches: Iterable[tuple[int, int]]) -> bool:
        """Whether it shares a character with any of the (start, end) `stretches`."""
        return any(self.start < end and start < self.end for start, end in stretches)


def count_tags(n_labels: int) -> int:
    """The size of the tag set: O, and B, I, E and S for each of `n_labels` labels."""
    return 1 + TAGS_PER_LABEL * n_labels


def roles(n_tags: int) -> np.ndarray:
    """Which of OUTSIDE, BEGIN, INSIDE, END and SINGLE each tag is."""
    return np.array([OUTSIDE, *[BEGIN, INSIDE, END, SINGLE] * (n_tags // TAGS_PER_LABEL)])


def legal_transitions(n_tags: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Boolean masks of what BIOES allows: first tags, (from, to) pairs of tags, and last tags."""
    role = roles(n_tags)
    label = (np.arange(n_tags) - 1) // TAGS_PER_LABEL
    first = np.isin(role, (OUTSIDE, BEGIN, SINGLE))
    last = np.isin(role, (OUTSIDE, END, SINGLE))
    continues = np.outer(~last, ~first) & (label[:, None] == label)
    return first, np.outer(last, first) | continues, last


def span_roles(length: int) -> list[int]:
    """The BIOES role of each character in an entity of `length` characters."""
    return [SINGLE] if length == 1 else [BEGIN, *[INSIDE] * (length - 2), END]


def encode(entities: Iterable[Entity], length: int, labels: Sequence[str]) -> np.ndarray:
    """The tag of each of `length` characters, for `entities` that do not overlap.

    :param labels: The model's, in the order of their tags.
    """
    path = np.zeros(length, dtype=np.int64)
    for start, end, label in entities:
        path[start:end] = np.add(span_roles(end - start), TAGS_PER_LABEL * labels.index(label))
    return path


def outermost(entities: Iterable[Entity]) -> list[Entity]:
    """The longest entities that do not overlap, in text order. Of two as long, the earlier wins."""
    longest_first = sorted(entities, key=lambda entity: (entity.start - entity.end, entity))
    taken = bytearray(max((entity.end for entity in longest_first), default=0))
    kept = []
    for entity in longest_first:
        # Whatever was kept is at least as long, so it cannot overlap without covering an edge.
        if not (taken[entity.start] or taken[entity.end - 1]):
            taken[entity.start : entity.end] = b"\1" * (entity.end - entity.start)
            kept.append(entity)
    return sorted(kept)


def nest(entities: Iterable[Entity]) -> list[tuple[Entity, list[Entity]]]:
    """Each outermost entity, with all that lie inside it. One that crosses another's edge is left out."""
    entities = set(entities)
    parents = outermost(entities)
    starts = [parent.start for parent in parents]
    inside: list[list[Entity]] = [[] for _ in parents]
    for entity in sorted(entities.difference(parents)):
        n = bisect_right(starts, entity.start) - 1
        if n >= 0 and entity.end <= parents[n].end:
            inside[n].append(entity)
    return list(zip(parents, inside))
