"""Viterbi decoding of a batch under the user's dictionary, with a probability for each entity."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..crf.lattice import Lattice, Posterior
from ..tags import OUTSIDE, TAGS_PER_LABEL
from ..text.texts import ranges
from .constraints import force_spans, label_index
from .dictionary import Entry, Matches, furthest_ends
from .nesting import InnerLevel, decode_inner

MIN_PREFERRED_PROBABILITY = 0.1
"""A preferred term is taken where the model gives its span, under any label, this probability."""

# How unlikely a tag must be to be pruned. With many labels the errors add up, so the second is divided among
# them. Both keep scores within 0.001 of the exact ones.
_TOLERANCE, _TOTAL_TOLERANCE = 1e-5, 5e-4


class ScoredEntity(NamedTuple):
    """A predicted entity, in code points, end exclusive. `score` is the probability of span and label."""

    start: int
    end: int
    label: str
    score: float


class Prediction(NamedTuple):
    """What was found in one text.

    :param entities: The outermost entities, in order.
    :param inner: Those inside them, level by level.
    :param candidates: The likely outermost spans, which may overlap, if they were asked for.
    """

    entities: list[ScoredEntity]
    inner: list[ScoredEntity]
    candidates: list[ScoredEntity]

    def all_entities(self) -> list[ScoredEntity]:
        """The entities of every level, ordered by start, and each before those inside it."""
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
    matches: Matches | None = None,
    threshold: float = 0,
    candidates_above: float | None = None,
) -> list[Prediction]:
    """The entities of each text.

    :param lattice: The outermost level's scores for a batch of texts.
    :param labels: The model's, in the order of their tags.
    :param inner: The levels inside the outermost, for a model that has any.
    :param matches: From `Dictionary.matches`. They are written into the lattice's mask.
    :param threshold: Entities that score less are dropped.
    :param candidates_above: Also list every outermost span with more than this probability.
    """
    terms = _force_terms(lattice, labels, *matches) if matches else {}
    reach = _blocked_reach(len(lattice.allowed), *matches) if matches else None
    spans = lattice.best_spans() if reach is None else _best_unblocked(lattice, reach)
    predictions = [Prediction([], [], []) for _ in range(len(lattice.offsets) - 1)]
    if not len(spans) and candidates_above is None:
        return predictions
    tolerance = min(_TOLERANCE, _TOTAL_TOLERANCE / len(labels))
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
        # List each forced term once. If the model lacks its label, it would appear under several others.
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
    """Turn spans with offsets into the batch into pairs (index of the text, entity in that text).

    A dictionary term takes its label and score from `terms`, and is kept whatever the `threshold`.
    """
    bounds, n, located = offsets.tolist(), 0, []
    for (start, end, index), score in zip(spans.tolist(), scores.tolist()):
        while start >= bounds[n + 1]:
            n += 1
        if score >= threshold or start in terms:
            label, score = terms.get(start) or (labels[index], score)
            located.append((n, ScoredEntity(start - bounds[n], end - bounds[n], label, score)))
    return located


def _force_terms(
    lattice: Lattice, labels: Sequence[str], spans: np.ndarray, entries: list[Entry]
) -> dict[int, tuple[str, float]]:
    """Force the dictionary's entities. Returns their labels and scores, by start."""
    indexes = {entry: label_index(entry.label, labels) for entry in set(entries)}
    labelled = np.column_stack([spans, np.array([indexes[entry] for entry in entries], np.int64)])
    terms = {}
    for mode in ("always", "prefer"):
        which = np.array([n for n, entry in enumerate(entries) if entry.mode == mode], np.int64)
        if len(which):
            scores = _entity_probability(lattice, spans[which]) if mode == "prefer" else np.ones(len(which))
            which, scores = (
                which[scores >= MIN_PREFERRED_PROBABILITY],
                scores[scores >= MIN_PREFERRED_PROBABILITY],
            )
            forced = force_spans(lattice.allowed, labelled[which])
            for n, start, score in zip(*(a[forced].tolist() for a in (which, spans[which, 0], scores))):
                terms[start] = entries[n].label, score
    return terms


def _entity_probability(lattice: Lattice, spans: np.ndarray) -> np.ndarray:
    """The probability that each (start, end) is an entity, of any label."""
    posterior = Posterior(lattice)
    labels = range(lattice.allowed.shape[1] // TAGS_PER_LABEL)
    by_label = [posterior.of_spans(np.column_stack([spans, np.full(len(spans), label)])) for label in labels]
    return np.minimum(np.sum(by_label, axis=0), 1)


def _blocked_reach(n_chars: int, spans: np.ndarray, entries: list[Entry]) -> np.ndarray:
    """For each character, the furthest end of a blocked term that starts there or earlier."""
    return furthest_ends(n_chars, spans[np.array([entry.mode == "block" for entry in entries], bool)])


def _is_blocked(spans: np.ndarray, reach: np.ndarray, lattice: Lattice) -> np.ndarray:
    """Whether each span lies within a blocked term. Forced spans, where O is ruled out, are exempt."""
    return (spans[:, 1] <= reach[spans[:, 0]]) & lattice.allowed[spans[:, 0], OUTSIDE]


def _best_unblocked(lattice: Lattice, reach: np.ndarray) -> np.ndarray:
    """Make each blocked entity plain text, and decode again, until there is none."""
    while len(hits := (best := lattice.best_spans())[_is_blocked(best, reach, lattice)]):
        lattice.allowed[ranges(hits[:, 0], hits[:, 1]), OUTSIDE + 1 :] = False
    return best
