"""Everything that limits decoding, expressed in one mask: `allowed[character, tag]`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..jit import allocating_kernel, helper, kernel
from ..tags import BEGIN, END, INSIDE, OUTSIDE, SINGLE, TAGS_PER_LABEL, Entity
from ..text.folding import LINE_BREAK, SPACE
from ..text.texts import Texts

ANY_LABEL = -1


class Constraints(NamedTuple):
    """What is fixed about a text before it is tagged.

    :param entities: Those that decoding must keep. One with an empty label is a stretch that holds no entity.
    :param token_starts: If given, the only offsets where an entity may start.
    :param token_ends: The only offsets where one may end. Give both of these or neither.
    """

    entities: Sequence[Entity] = ()
    token_starts: np.ndarray | None = None
    token_ends: np.ndarray | None = None

    def within(self, left: int, right: int) -> "Constraints":
        """The constraints that lie inside `text[left:right]`, with offsets counted from `left`."""
        entities = [
            Entity(a - left, b - left, label) for a, b, label in self.entities if left <= a and b <= right
        ]
        edges = (
            None if each is None else each[(left <= each) & (each <= right)] - left
            for each in (self.token_starts, self.token_ends)
        )
        return Constraints(entities, *edges)


def build_mask(texts: Texts, labels: Sequence[str], constraints: Mapping[int, Constraints]) -> np.ndarray:
    """(chars, tags): which tags each character of `texts` may have. No entity starts or ends on whitespace.

    :param labels: The model's, in the order of their tags.
    :param constraints: By index in `texts`.
    """
    allowed = np.empty((len(texts.codes), 1 + TAGS_PER_LABEL * len(labels)), bool)
    _allow_off_whitespace(texts.codes, allowed)
    for n, (entities, starts, ends) in constraints.items():
        own = allowed[texts.offsets[n] : texts.offsets[n + 1]]
        if starts is not None and ends is not None:
            forbid_start(own, np.setdiff1d(np.arange(len(own)), starts))
            forbid_end(own, np.setdiff1d(np.arange(len(own)), ends - 1))
        for start, end, label in entities:
            own[start:end] = bool(label)
            own[start:end, OUTSIDE] = True
            if label:
                force_spans(own, np.array([[start, end, label_index(label, labels)]]))
    return allowed


def label_index(label: str, labels: Sequence[str]) -> int:
    """The position of `label` in the model's `labels`, or `ANY_LABEL` if the model lacks it."""
    return labels.index(label) if label in labels else ANY_LABEL


def forbid_start(allowed: np.ndarray, rows: np.ndarray) -> None:
    """Rule out B and S in the mask `allowed` for the characters at `rows`."""
    allowed[rows, BEGIN::TAGS_PER_LABEL] = allowed[rows, SINGLE::TAGS_PER_LABEL] = False


def forbid_end(allowed: np.ndarray, rows: np.ndarray) -> None:
    """Rule out E and S in the mask `allowed` for the characters at `rows`."""
    allowed[rows, END::TAGS_PER_LABEL] = allowed[rows, SINGLE::TAGS_PER_LABEL] = False


@kernel
def _allow_off_whitespace(codes: np.ndarray, allowed: np.ndarray) -> None:
    """Allow every tag, except those that would start or end an entity on whitespace."""
    for i in range(len(codes)):
        for tag in range(allowed.shape[1]):
            allowed[i, tag] = True
        if codes[i] == SPACE or codes[i] == LINE_BREAK:
            for tag in range(1, allowed.shape[1]):
                allowed[i, tag] = tag % TAGS_PER_LABEL == INSIDE


@helper
def _role(i: int, start: int, end: int) -> int:
    if i == start:
        return SINGLE if end == start + 1 else BEGIN
    return END if i == end - 1 else INSIDE


@allocating_kernel
def force_spans(allowed: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Change the mask `allowed` so that every path has the `spans`, and return which were forced.

    :param spans: Rows (start, end, label index), taken in order. One is skipped if it overlaps a span that is
        already forced, or if the mask rules it out.
    """
    forced = np.ones(len(spans), np.bool_)
    for n in range(len(spans)):
        start, end, label = spans[n, 0], spans[n, 1], spans[n, 2]
        for i in range(start, end):
            forced[n] &= allowed[i, OUTSIDE] and allowed[i, _role(i, start, end)]
        if forced[n]:
            for i in range(start, end):
                for tag in range(allowed.shape[1]):
                    allowed[i, tag] = False
                for other in range(allowed.shape[1] // TAGS_PER_LABEL):
                    if label in (other, ANY_LABEL):
                        allowed[i, other * TAGS_PER_LABEL + _role(i, start, end)] = True
    return forced
