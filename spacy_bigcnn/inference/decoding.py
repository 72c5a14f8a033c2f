from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..crf.lattice import Lattice, Posterior
from ..tags import BEGIN, END, OUTSIDE, SINGLE, TAGS_PER_LABEL
from .constraints import bind, forbid_end, forbid_start, label_index
from .dictionary import Entry

HALF_AGREES = 0.1
"""A preferred term is taken where the model gives its span, under any label, this probability."""

Scored = tuple[int, int, str, float]  # start, end, label, probability


class Prediction(NamedTuple):
    entities: list[Scored]
    candidates: list[Scored]


def decode(
    lattice: Lattice,
    labels: Sequence[str],
    *,
    matches: tuple[np.ndarray, list[Entry]] | None = None,
    threshold: float = 0,
    candidates_above: float | None = None,
) -> list[Prediction]:
    """The entities of each text. Dictionary `matches` are written into the lattice's mask."""
    terms = _bind_terms(lattice, labels, *matches) if matches else {}
    spans = lattice.best_spans()
    if matches:
        spans = _avoid_blocked(lattice, spans, *matches)
    predictions = [Prediction([], []) for _ in range(len(lattice.offsets) - 1)]
    if not len(spans) and candidates_above is None:
        return predictions
    posterior = Posterior(lattice)
    for n, scored in _locate(spans, posterior, lattice.offsets, labels, terms, threshold):
        predictions[n].entities.append(scored)
    if candidates_above is not None:
        # Under a label that the model lacks, a term's probability is spread over the model's labels.
        likely = posterior.spans_above(candidates_above)
        likely = np.concatenate(
            [likely[~np.isin(likely[:, 0], [*terms])], spans[np.isin(spans[:, 0], [*terms])]]
        )
        likely = likely[np.argsort(likely[:, 0], kind="stable")]
        for n, scored in _locate(likely, posterior, lattice.offsets, labels, terms, 0):
            predictions[n].candidates.append(scored)
    return predictions


def _locate(
    spans: np.ndarray,
    posterior: Posterior,
    offsets: np.ndarray,
    labels: Sequence[str],
    terms: dict[int, tuple[str, float]],
    threshold: float,
) -> list[tuple[int, Scored]]:
    """Each span's text, and the span with that text's offsets."""
    bounds, n, located = offsets.tolist(), 0, []
    for (start, end, index), score in zip(spans.tolist(), posterior.of_spans(spans).tolist()):
        while start >= bounds[n + 1]:
            n += 1
        if score >= threshold or start in terms:
            label, score = terms.get(start) or (labels[index], score)
            located.append((n, (start - bounds[n], end - bounds[n], label, score)))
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
            which, scores = which[scores >= HALF_AGREES], scores[scores >= HALF_AGREES]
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


def _avoid_blocked(lattice: Lattice, best: np.ndarray, spans: np.ndarray, entries: list[Entry]) -> np.ndarray:
    """Decode again until no entity is a blocked term.

    A mask cannot rule out a pair of edges, only one of them: keep the edge that the term's longer
    or shorter readings have more use for.
    """
    blocked = {(start, end) for (start, end), entry in zip(spans.tolist(), entries) if entry.mode == "block"}
    # A span where O is ruled out was set by an earlier pipe, and stays.
    while blocked and (
        hits := [s[:2] for s in best.tolist() if (*s[:2],) in blocked and lattice.allowed[s[0], OUTSIDE]]
    ):
        starts, ends = np.array(hits).T
        tags = Posterior(lattice).tags
        opens = tags[starts, BEGIN::TAGS_PER_LABEL].sum(axis=1)
        closes = tags[ends - 1, END::TAGS_PER_LABEL].sum(axis=1)
        single = ends - starts == 1
        lattice.allowed[starts[single], SINGLE::TAGS_PER_LABEL] = False
        forbid_start(lattice.allowed, starts[~single & (opens <= closes)])
        forbid_end(lattice.allowed, ends[~single & (opens > closes)] - 1)
        best = lattice.best_spans()
    return best
