"""Viterbi and forward-backward over packed texts, restricted to `allowed[character, tag]`.

Text `n` owns rows `offsets[n]:offsets[n + 1]`. A span is a row (start, end, label index), with
start and end counted over the whole batch.
"""

from typing import NamedTuple

import numpy as np

from ..jit import kernel
from ..tags import BEGIN, END, INSIDE, SINGLE, TAGS_PER_LABEL, legal_transitions

# Floors that keep an allowed path from underflowing to "impossible", however unlikely it is.
_LOWEST_SCORE = -300.0
_LOWEST_MESSAGE = 1e-150
_NEGLIGIBLE = 1e-12


class Transitions(NamedTuple):
    """Transitions among the tags and one more state, the last, which stands for a text's edges."""

    scores: np.ndarray  # (from, to); -inf where illegal
    weights: np.ndarray  # exp(scores)
    successors: np.ndarray  # for each state, the tags that may follow it, then filler
    degrees: np.ndarray  # how many of those are not filler

    @classmethod
    def from_scores(cls, scores: np.ndarray) -> "Transitions":
        scores = scores.astype(np.float64)
        legal = np.isfinite(scores[:, :-1])
        successors = np.argsort(~legal, axis=1, kind="stable").astype(np.uint32)
        return cls(scores, np.exp(scores), successors, legal.sum(axis=1))

    @classmethod
    def from_parameters(cls, start: np.ndarray, pairs: np.ndarray, end: np.ndarray) -> "Transitions":
        """From the scores of each first tag, each pair (from, to) and each last tag, legal or not."""
        first, following, last = legal_transitions(len(start))
        scores = np.full((len(start) + 1, len(start) + 1), -np.inf)
        scores[-1, :-1], scores[:-1, -1] = np.where(first, start, -np.inf), np.where(last, end, -np.inf)
        scores[:-1, :-1] = np.where(following, pairs, -np.inf)
        return cls.from_scores(scores)

    def tempered(self, temperature: float) -> "Transitions":
        return self.from_scores(self.scores / temperature)


@kernel
def viterbi(
    emissions: np.ndarray, allowed: np.ndarray, offsets: np.ndarray, transitions: Transitions
) -> np.ndarray:
    """The best allowed tag of every character."""
    scores, _, successors, degrees = transitions
    n_chars, edge = emissions.shape
    path = np.zeros(n_chars, np.int64)
    following = np.empty((n_chars, edge), np.uint16)
    best = np.empty((2, edge))
    for n in range(len(offsets) - 1):
        start, end = offsets[n], offsets[n + 1]
        for i in range(end - 1, start - 1, -1):
            here, ahead = i & 1, ~i & 1
            for tag in range(edge):
                top, choice = -np.inf, np.uint32(0)
                if allowed[i, tag] and i == end - 1:
                    top = scores[tag, edge]
                elif allowed[i, tag]:
                    for k in range(degrees[tag]):
                        successor = successors[tag, k]
                        score = scores[tag, successor] + best[ahead, successor]
                        if score > top:
                            top, choice = score, successor
                best[here, tag] = top + emissions[i, tag]
                following[i, tag] = choice
        if start < end:
            top = -np.inf
            for tag in range(edge):
                if scores[edge, tag] + best[start & 1, tag] > top:
                    top, path[start] = scores[edge, tag] + best[start & 1, tag], tag
            for i in range(start + 1, end):
                path[i] = following[i - 1, path[i - 1]]
    return path


@kernel
def path_spans(path: np.ndarray) -> np.ndarray:
    spans = np.empty((len(path), 3), np.int64)
    count = 0
    for i in range(len(path)):
        if path[i]:
            label = (path[i] - 1) // TAGS_PER_LABEL
            role = path[i] - label * TAGS_PER_LABEL
            if role in (BEGIN, SINGLE):
                spans[count, 0] = i
            if role in (END, SINGLE):
                spans[count, 1], spans[count, 2] = i + 1, label
                count += 1
    return spans[:count]


@kernel
def backward(
    emissions: np.ndarray, allowed: np.ndarray, offsets: np.ndarray, transitions: Transitions
) -> tuple[np.ndarray, float]:
    """The messages, and the log-partition summed over texts.

    `messages[i, tag]` is, up to a factor for each `i`, the weight of all ways to finish the text
    from `tag` at `i`. Hence P(next tag | tag) is proportional to `weights[tag] * messages[i + 1]`,
    and every marginal follows from one pass left to right.
    """
    _, weights, successors, degrees = transitions
    n_chars, edge = emissions.shape
    messages = np.zeros((n_chars, edge))
    log_partition = 0.0
    for n in range(len(offsets) - 1):
        start, end = offsets[n], offsets[n + 1]
        for i in range(end - 1, start - 1, -1):
            peak, total = -np.inf, 0.0
            for tag in range(edge):
                if allowed[i, tag]:
                    peak = max(peak, emissions[i, tag])
            for tag in range(edge):
                if allowed[i, tag]:
                    onward = weights[tag, edge]
                    if i < end - 1:
                        onward = 0.0
                        for k in range(degrees[tag]):
                            onward += weights[tag, successors[tag, k]] * messages[i + 1, successors[tag, k]]
                    messages[i, tag] = onward * np.exp(max(emissions[i, tag] - peak, _LOWEST_SCORE))
                    total += messages[i, tag]
            scale = 1 / total
            for tag in range(edge):
                if messages[i, tag] > 0:
                    messages[i, tag] = max(messages[i, tag] * scale, _LOWEST_MESSAGE)
            log_partition += peak + np.log(total)
        if start < end:
            log_partition += np.log(_onward(messages, weights, start, edge))
    return messages, log_partition


@kernel
def _onward(messages: np.ndarray, weights: np.ndarray, i: int, previous: int) -> float:
    total = 0.0
    for tag in range(messages.shape[1]):
        total += weights[previous, tag] * messages[i, tag]
    return total


@kernel
def forward(
    messages: np.ndarray, offsets: np.ndarray, transitions: Transitions
) -> tuple[np.ndarray, np.ndarray]:
    """The probability of each tag at each character, and the expected count of each move."""
    _, weights, successors, degrees = transitions
    n_chars, edge = messages.shape
    marginals = np.zeros((n_chars, edge), np.float32)
    counts = np.zeros((edge + 1, edge + 1))
    reached = np.zeros((2, edge + 1))
    for n in range(len(offsets) - 1):
        start, end = offsets[n], offsets[n + 1]
        for state in range(edge + 1):
            reached[~start & 1, state] = state == edge
        for i in range(start, end):
            here, behind = i & 1, ~i & 1
            for state in range(edge + 1):
                reached[here, state] = 0.0
            for state in range(edge + 1):
                if reached[behind, state] > _NEGLIGIBLE:
                    total = 0.0
                    for k in range(degrees[state]):
                        total += weights[state, successors[state, k]] * messages[i, successors[state, k]]
                    share = reached[behind, state] / total
                    for k in range(degrees[state]):
                        tag = successors[state, k]
                        flow = share * weights[state, tag] * messages[i, tag]
                        reached[here, tag] += flow
                        counts[state, tag] += flow
            for state in range(edge):
                marginals[i, state] = reached[here, state]
                if i == end - 1:
                    counts[state, edge] += reached[here, state]
    return marginals, counts


@kernel
def _step(messages: np.ndarray, weights: np.ndarray, i: int, previous: int, tag: int) -> float:
    """P(`tag` at `i` | `previous` just before)."""
    flow = weights[previous, tag] * messages[i, tag]
    return flow / _onward(messages, weights, i, previous) if flow > 0 else 0.0


@kernel
def span_marginals(
    messages: np.ndarray, marginals: np.ndarray, weights: np.ndarray, spans: np.ndarray
) -> np.ndarray:
    probabilities = np.empty(len(spans))
    for n in range(len(spans)):
        start, end, base = spans[n, 0], spans[n, 1], spans[n, 2] * TAGS_PER_LABEL
        previous = base + (SINGLE if end == start + 1 else BEGIN)
        probability = np.float64(marginals[start, previous])
        for i in range(start + 1, end):
            tag = base + (END if i == end - 1 else INSIDE)
            probability *= _step(messages, weights, i, previous, tag)
            previous = tag
        probabilities[n] = min(probability, 1.0)
    return probabilities


@kernel
def likely_spans(
    messages: np.ndarray, marginals: np.ndarray, weights: np.ndarray, floor: float
) -> list[tuple[int, int, int]]:
    """Every span whose probability is above `floor`, by start."""
    spans = []
    for start in range(len(messages)):
        for label in range(messages.shape[1] // TAGS_PER_LABEL):
            base = label * TAGS_PER_LABEL
            if marginals[start, base + SINGLE] > floor:
                spans.append((start, start + 1, label))
            i, previous, still_open = start + 1, base + BEGIN, np.float64(marginals[start, base + BEGIN])
            while still_open > floor:
                if still_open * _step(messages, weights, i, previous, base + END) > floor:
                    spans.append((start, i + 1, label))
                still_open *= _step(messages, weights, i, previous, base + INSIDE)
                i, previous = i + 1, base + INSIDE
    return spans
