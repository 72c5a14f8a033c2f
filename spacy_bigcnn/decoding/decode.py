from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..crf.lattice import Lattice, Posterior
from ..tags import OUTSIDE, TAGS_PER_LABEL
from ..text.texts import ranges
from .constraints import bind, label_index
from .dictionary import Entry
from .nesting import InnerLevel, decode_inner

MIN_PREFERRED_PROBABILITY = 0.1
"""A preferred term is taken where the model gives its span, under any label, this probability."""

_SCORE_TOLERANCE = 1e-5  # Shared among the labels, it keeps scores well within 0.001 of the exact ones.


class ScoredEntity(NamedTuple):
    """Offsets are code points, end exclusive. `score` is the probability of this span with this label."""

    start: int
    end: int
    label: str
    score: float


class Prediction(NamedTuple):
    """What was found in one text."""

    entities: list[ScoredEntity]  # the outermost, in order
    inner: list[ScoredEntity]  # those inside them, level by level
    candidates: list[ScoredEntity]

    def all_entities(self) -> list[ScoredEntity]:
        """By start, and each before those inside it."""
        return (
            sorted(self.entities + self.inner, key=lambda e: (e.start, -e.end))
            if self.inner
            else self.entities
        )


def decode(
    lattice: Lattice,
    labels: Sequence[str],
    *,
    inner: Sequence[InnerLevel] = (),
    matches: tuple[np.ndarray, list[Entry]] | None = None,
    threshold: float = 0,
    candidates_above: float | None = None,
) -> list[Prediction]:
    """The entities of each text.

    :param inner: The levels inside the outermost, for a model that has any.
    :param matches: The dictionary's. They are written into the lattice's mask.
    :param threshold: Entities that score less are dropped.
    :param candidates_above: Also list every outermost span with more than this probability.
    """
    terms = _bind_terms(lattice, labels, *matches) if matches else {}
    reach = _blocked_reach(len(lattice.allowed), *matches) if matches else None
    spans = lattice.best_spans() if reach is None else _best_unblocked(lattice, reach)
    predictions = [Prediction([], [], []) for _ in range(len(lattice.offsets) - 1)]
    if not len(spans) and candidates_above is None:
        return predictions
    tolerance = _SCORE_TOLERANCE / len(labels)
    posterior = Posterior(lattice, tolerance)
    scores = posterior.of_spans(spans)
    for n, scored in _locate(spans, scores, lattice.offsets, labels, terms, threshold):
        predictions[n].entities.append(scored)
    if inner and len(spans):
        scores = np.array(
            [terms[start][1] if start in terms else p for start, p in zip(spans[:, 0].tolist(), scores)]
        )
        for found, own in decode_inner(inner, spans, scores, tolerance):
            kept = slice(None) if reach is None else found[:, 1] > reach[found[:, 0]]
            for n, scored in _locate(found[kept], own[kept], lattice.offsets, labels, {}, threshold):
                predictions[n].inner.append(scored)
    if candidates_above is not None:
        likely = posterior.spans_above(candidates_above)
        if reach is not None:
            likely = likely[~_is_blocked(likely, reach, lattice)]
        # Under a label that the model lacks, a term's probability is spread over the model's labels.
        likely = np.concatenate(
            [likely[~np.isin(likely[:, 0], [*terms])], spans[np.isin(spans[:, 0], [*terms])]]
        )
        likely = likely[np.argsort(likely[:, 0], kind="stable")]
        for n, scored in _locate(likely, posterior.of_spans(likely), lattice.offsets, labels, terms, 0):
            predictions[n].candidates.append(scored)
    return predictions


def _locate(
    spans: np.ndarray,
    scores: np.ndarray,
    offsets: np.ndarray,
    labels: Sequence[str],
    terms: dict[int, tuple[str, float]],
    threshold: float,
) -> list[tuple[int, ScoredEntity]]:
    """Each span's text, and the span with that text's offsets."""
    bounds, n, located = offsets.tolist(), 0, []
    for (start, end, index), score in zip(spans.tolist(), scores.tolist()):
        while start >= bounds[n + 1]:
            n += 1
        if score >= threshold or start in terms:
            label, score = terms.get(start) or (labels[index], score)
            located.append((n, ScoredEntity(start - bounds[n], end - bounds[n], label, score)))
    return located


def _bind_terms(
    lattice: Lattice, labels: Sequence[str], spans: np.ndarray, entries: list[Entry]
) -> dict[int, tuple[str, float]]:
    """Force the dictionary's entities. Returns their labels and scores, by start."""
    indexes = {entry: label_index(entry.label, labels) for entry in set(entries)}
    labelled = np.column_stack([spans, np.array([indexes[entry] for entry in entries], np.int64)])
    terms = {}
    for mode in ("always", "prefer"):
        which = np.array([n for n, entry in enumerate(entries) if entry.mode == mode], np.int64)
        if len(which):
            scores = _agreement(lattice, spans[which]) if mode == "prefer" else np.ones(len(which))
            which, scores = (
                which[scores >= MIN_PREFERRED_PROBABILITY],
                scores[scores >= MIN_PREFERRED_PROBABILITY],
            )
            bound = bind(lattice.allowed, labelled[which])
            for n, start, score in zip(*(a[bound].tolist() for a in (which, spans[which, 0], scores))):
                terms[start] = entries[n].label, score
    return terms


def _agreement(lattice: Lattice, spans: np.ndarray) -> np.ndarray:
    """The probability that each (start, end) is an entity, of any label."""
    posterior = Posterior(lattice)
    labels = range(lattice.allowed.shape[1] // TAGS_PER_LABEL)
    by_label = [posterior.of_spans(np.column_stack([spans, np.full(len(spans), label)])) for label in labels]
    return np.minimum(np.sum(by_label, axis=0), 1)


def _blocked_reach(n_chars: int, spans: np.ndarray, entries: list[Entry]) -> np.ndarray:
    """For each character, the furthest end of a blocked term that starts there or earlier."""
    blocked = spans[np.array([entry.mode == "block" for entry in entries], bool)]
    reach = np.zeros(n_chars, np.int64)
    np.maximum.at(reach, blocked[:, 0], blocked[:, 1])
    return np.maximum.accumulate(reach)


def _is_blocked(spans: np.ndarray, reach: np.ndarray, lattice: Lattice) -> np.ndarray:
    """Whether each span lies within a blocked term. One where O is ruled out was forced, and stays."""
    return (spans[:, 1] <= reach[spans[:, 0]]) & lattice.allowed[spans[:, 0], OUTSIDE]


def _best_unblocked(lattice: Lattice, reach: np.ndarray) -> np.ndarray:
    """Make each blocked entity plain text, and decode again, until there is none."""
    while len(hits := (best := lattice.best_spans())[_is_blocked(best, reach, lattice)]):
        lattice.allowed[ranges(hits[:, 0], hits[:, 1]), OUTSIDE + 1 :] = False
    return best
