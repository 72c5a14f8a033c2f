"""Viterbi and forward-backward over packed texts, restricted to `allowed[character, tag]`.

Text `n` owns rows `offsets[n]:offsets[n + 1]`. A span is a row (start, end, label index), with
start and end counted over the whole batch.

Inside an entity, a tag has two successors. Only between entities may any closing tag (O, E, S) step
to any opening tag (O, B, S), which would make the cost quadratic in the labels. But at any one
character nearly all opening tags are far behind the best, by more than a transition can make up, and
those are skipped. Viterbi stays exact, and forward-backward is exact to a stated tolerance.
"""

import numpy as np

from ..jit import allocating_kernel, helper, kernel
from ..tags import BEGIN, END, INSIDE, OUTSIDE, SINGLE, TAGS_PER_LABEL
from .transitions import SCORES, SCORES_INTO, WEIGHTS, WEIGHTS_INTO

# Floors that keep an allowed path from underflowing to "impossible", however unlikely it is.
_LOWEST_SCORE = -300.0
_LOWEST_MESSAGE = 1e-150


@helper
def _opening_tag(n: int) -> int:
    """O, then each label's B and S."""
    return 2 * n - (n & 1)


@kernel
def viterbi(
    emissions: np.ndarray,
    allowed: np.ndarray,
    offsets: np.ndarray,
    tables: np.ndarray,
    extremes: np.ndarray,
    best: np.ndarray,
    path: np.ndarray,
) -> None:
    """Fill `path` with the best allowed tag of every character.

    :param best: (longest text, tags), to work in. It gets the score of the best way to finish a text.
    """
    edge = emissions.shape[1]
    for n in range(len(offsets) - 1):
        start, length = offsets[n], offsets[n + 1] - offsets[n]
        for i in range(length - 1, -1, -1):
            if i == length - 1:
                for tag in range(edge):
                    best[i, tag] = tables[SCORES_INTO, edge, tag]
            else:
                _best_step(best, i, tables, extremes)
            for tag in range(edge):
                best[i, tag] = (
                    best[i, tag] + emissions[start + i, tag] if allowed[start + i, tag] else -np.inf
                )
        previous = edge
        for i in range(length):
            top, choice = -np.inf, OUTSIDE
            for tag in range(edge):
                if tables[SCORES, previous, tag] + best[i, tag] > top:
                    top, choice = tables[SCORES, previous, tag] + best[i, tag], tag
            path[start + i] = previous = choice


@helper
def _best_step(best: np.ndarray, i: int, tables: np.ndarray, extremes: np.ndarray) -> None:
    """For each tag at `i`, the score of the best way on from there."""
    edge, assured = best.shape[1], -np.inf
    for n in range(edge // 2 + 1):
        assured = _larger(assured, best[i + 1, _opening_tag(n)] + extremes[0, _opening_tag(n)])
    for tag in range(edge):
        best[i, tag] = -np.inf
    for n in range(edge // 2 + 1):
        opening = _opening_tag(n)
        onward = best[i + 1, opening]
        if onward + extremes[1, opening] >= assured:
            for tag in range(edge):
                best[i, tag] = _larger(best[i, tag], tables[SCORES_INTO, opening, tag] + onward)
    for base in range(0, edge - 1, TAGS_PER_LABEL):
        for tag in range(base + BEGIN, base + END):
            going_on = tables[SCORES, tag, base + INSIDE] + best[i + 1, base + INSIDE]
            best[i, tag] = _larger(going_on, tables[SCORES, tag, base + END] + best[i + 1, base + END])


@helper
def _larger(a: float, b: float) -> float:
    """Unlike numba's `max`, which looks out for NaN, this is one vector instruction."""
    return a if a > b else b


@kernel
def path_spans(path: np.ndarray, spans: np.ndarray) -> int:
    """Write the entities of `path` to the first rows of `spans`, and return how many they are."""
    count = 0
    for i in range(len(path)):
        if path[i]:
            label = (path[i] - 1) // TAGS_PER_LABEL
            role = path[i] - label * TAGS_PER_LABEL
            if role == BEGIN or role == SINGLE:  # noqa: SIM109 (`in` takes numba longer to compile)
                spans[count, 0] = i
            if role >= END:
                spans[count, 1], spans[count, 2] = i + 1, label
                count += 1
    return count


@kernel
def backward(
    emissions: np.ndarray,
    allowed: np.ndarray,
    offsets: np.ndarray,
    tables: np.ndarray,
    reach: np.ndarray,
    tolerance: float,
    messages: np.ndarray,
) -> float:
    """Fill `messages` (chars, tags), and return the log-partition summed over texts.

    `messages[i, tag]` is, up to a factor for each `i`, the weight of all ways to finish the text
    from `tag` at `i`. Hence P(next tag | tag) is proportional to `weights[tag] * messages[i + 1]`,
    and every marginal follows from one pass left to right.

    :param reach: The exponentials of the transitions' extremes.
    :param tolerance: An opening tag is skipped where it adds less than this share to every sum.
    """
    edge, log_partition = emissions.shape[1], 0.0
    for n in range(len(offsets) - 1):
        start, end = offsets[n], offsets[n + 1]
        for i in range(end - 1, start - 1, -1):
            if i == end - 1:
                for tag in range(edge):
                    messages[i, tag] = tables[WEIGHTS_INTO, edge, tag]
            else:
                _sum_step(messages, i, tables, reach, tolerance)
            peak, total = -np.inf, 0.0
            for tag in range(edge):
                peak = _larger(peak, emissions[i, tag] if allowed[i, tag] else -np.inf)
            for tag in range(edge):
                weight = _exp(_larger(emissions[i, tag] - peak, _LOWEST_SCORE))
                messages[i, tag] = messages[i, tag] * weight if allowed[i, tag] else 0.0
            for tag in range(edge):
                total += messages[i, tag]
            scale = 1 / total
            for tag in range(edge):
                messages[i, tag] = _larger(messages[i, tag] * scale, _LOWEST_MESSAGE * (messages[i, tag] > 0))
            log_partition += peak + np.log(total)
        if start < end:
            log_partition += np.log(_onward(messages, tables, start, edge))
    return log_partition


@helper
def _sum_step(messages: np.ndarray, i: int, tables: np.ndarray, reach: np.ndarray, tolerance: float) -> None:
    """For each tag at `i`, the weight of all ways on from there."""
    edge, assured = messages.shape[1], 0.0
    for n in range(edge // 2 + 1):
        assured = _larger(assured, messages[i + 1, _opening_tag(n)] * reach[0, _opening_tag(n)])
    for tag in range(edge):
        messages[i, tag] = 0.0
    for n in range(edge // 2 + 1):
        opening = _opening_tag(n)
        onward = messages[i + 1, opening]
        if onward * reach[1, opening] > tolerance * assured:
            for tag in range(edge):
                messages[i, tag] += tables[WEIGHTS_INTO, opening, tag] * onward
    for base in range(0, edge - 1, TAGS_PER_LABEL):
        for tag in range(base + BEGIN, base + END):
            messages[i, tag] = _within_entity(messages, tables, i + 1, tag)


@helper
def _exp(x: float) -> float:
    """For `x` from -300 to 0, and to ten digits above -20. Unlike libm's, it can be vectorised."""
    y = x / 1024  # Small enough for a short series, whose value is then squared ten times.
    y = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y * (1 / 720))))))
    for _ in range(10):
        y *= y
    return y


@helper
def _within_entity(messages: np.ndarray, tables: np.ndarray, i: int, previous: int) -> float:
    """`_onward` for a B or an I, which only its own label's I or E may follow."""
    inside = previous + (previous & 1)
    going_on = tables[WEIGHTS, previous, inside] * messages[i, inside]
    return going_on + tables[WEIGHTS, previous, inside + 1] * messages[i, inside + 1]


@helper
def _onward(messages: np.ndarray, tables: np.ndarray, i: int, previous: int) -> float:
    """The weight of all ways to finish the text from `i`, after the state `previous`."""
    total = 0.0
    for tag in range(messages.shape[1]):
        total += tables[WEIGHTS, previous, tag] * messages[i, tag]
    return total


@kernel
def forward(
    messages: np.ndarray,
    offsets: np.ndarray,
    tables: np.ndarray,
    tolerance: float,
    marginals: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add each tag's probability at each character to `marginals`, which holds zeros.

    :param tolerance: Paths are not followed on from a tag that has less probability than this.
    :param counts: (states, states), to add each transition's expected count to; or empty, for none.
    """
    edge = messages.shape[1]
    for n in range(len(offsets) - 1):
        start, end = offsets[n], offsets[n + 1]
        for i in range(start, end):
            # What is not followed is shared among the rest, or the loss would add up along a long text.
            followed = 1.0 if i == start else 0.0
            for state in range(0 if i == start else edge):
                followed += marginals[i - 1, state] if marginals[i - 1, state] > tolerance else 0.0
            for state in range(edge if i == start else 0, edge + (i == start)):
                reached = 1.0 if i == start else marginals[i - 1, state]
                if reached > tolerance:
                    share = reached / (followed * _onward(messages, tables, i, state))
                    for tag in range(edge):
                        marginals[i, tag] += share * tables[WEIGHTS, state, tag] * messages[i, tag]
                    for tag in range(edge if len(counts) else 0):
                        counts[state, tag] += share * tables[WEIGHTS, state, tag] * messages[i, tag]
        for tag in range(edge if len(counts) and start < end else 0):
            counts[tag, edge] += marginals[end - 1, tag]


@helper
def _step(messages: np.ndarray, tables: np.ndarray, i: int, previous: int, tag: int) -> float:
    """P(`tag` at `i` | the B or I `previous` just before)."""
    flow = tables[WEIGHTS, previous, tag] * messages[i, tag]
    return flow / _within_entity(messages, tables, i, previous) if flow > 0 else 0.0


@kernel
def span_marginals(
    messages: np.ndarray,
    marginals: np.ndarray,
    tables: np.ndarray,
    spans: np.ndarray,
    probabilities: np.ndarray,
) -> None:
    """Fill `probabilities` with that of each of the `spans`."""
    for n in range(len(spans)):
        start, end, base = spans[n, 0], spans[n, 1], spans[n, 2] * TAGS_PER_LABEL
        previous = base + (SINGLE if end == start + 1 else BEGIN)
        probability = marginals[start, previous]
        for i in range(start + 1, end):
            tag = base + (END if i == end - 1 else INSIDE)
            probability *= _step(messages, tables, i, previous, tag)
            previous = tag
        probabilities[n] = probability if probability < 1 else 1.0


@allocating_kernel
def likely_spans(
    messages: np.ndarray, marginals: np.ndarray, tables: np.ndarray, floor: float
) -> list[tuple[int, int, int]]:
    """Every span whose probability is above `floor`, by start."""
    spans = []
    for start in range(len(messages)):
        for label in range(messages.shape[1] // TAGS_PER_LABEL):
            base = label * TAGS_PER_LABEL
            if marginals[start, base + SINGLE] > floor:
                spans.append((start, start + 1, label))
            i, previous, still_open = start + 1, base + BEGIN, marginals[start, base + BEGIN]
            while still_open > floor:
                if still_open * _step(messages, tables, i, previous, base + END) > floor:
                    spans.append((start, i + 1, label))
                still_open *= _step(messages, tables, i, previous, base + INSIDE)
                i, previous = i + 1, base + INSIDE
    return spans
