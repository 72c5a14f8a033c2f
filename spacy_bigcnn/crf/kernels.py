"""Viterbi and forward-backward over packed texts, restricted to `allowed[character, tag]`.

Text `n` owns rows `offsets[n]:offsets[n + 1]`. A span is a row (start, end, label index), with
start and end counted over the whole batch. `emissions`, `allowed` and `offsets` are the fields of a
`Lattice`, and `tables` and `extremes` those of its `Transitions`, whose last state is the `boundary`.

Inside an entity, a tag has two successors. Only between entities may any closing tag (O, E, S) step
to any opening tag (O, B, S), which would make the cost quadratic in the labels. But at any one
character nearly all opening tags score so far below the best that no transition can make up for it, and
those are pruned. Viterbi stays exact, and forward-backward is exact to a stated tolerance.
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
    """The `n`th tag that may follow a closing one: O, then each label's B and S."""
    return 2 * n - (n & 1)


@helper
def _inside_tag(tag: int) -> int:
    """The I of the label whose B or I is `tag`. That label's E is the next tag."""
    return tag + (tag & 1)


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
    """Fill `path` (chars,) with the tags of the highest-scoring allowed path through each text.

    :param best: (longest text, tags), scratch space for the best score from each tag to the text's end.
    """
    n_tags = boundary = emissions.shape[1]
    for n in range(len(offsets) - 1):
        start, length = offsets[n], offsets[n + 1] - offsets[n]
        for i in range(length - 1, -1, -1):
            if i == length - 1:
                for tag in range(n_tags):
                    best[i, tag] = tables[SCORES_INTO, boundary, tag]
            else:
                _viterbi_step(best, i, tables, extremes)
            for tag in range(n_tags):
                best[i, tag] = (
                    best[i, tag] + emissions[start + i, tag] if allowed[start + i, tag] else -np.inf
                )
        previous = boundary
        for i in range(length):
            best_score, choice = -np.inf, OUTSIDE
            for tag in range(n_tags):
                if tables[SCORES, previous, tag] + best[i, tag] > best_score:
                    best_score, choice = tables[SCORES, previous, tag] + best[i, tag], tag
            path[start + i] = previous = choice


@helper
def _viterbi_step(best: np.ndarray, i: int, tables: np.ndarray, extremes: np.ndarray) -> None:
    """Set `best[i]` to each tag's best transition plus `best[i + 1]`. The caller adds the emissions."""
    n_tags, lower_bound = best.shape[1], -np.inf
    for n in range(n_tags // 2 + 1):
        lower_bound = _max(lower_bound, best[i + 1, _opening_tag(n)] + extremes[0, _opening_tag(n)])
    for tag in range(n_tags):
        best[i, tag] = -np.inf
    for n in range(n_tags // 2 + 1):
        opening = _opening_tag(n)
        suffix = best[i + 1, opening]
        if suffix + extremes[1, opening] >= lower_bound:
            for tag in range(n_tags):
                best[i, tag] = _max(best[i, tag], tables[SCORES_INTO, opening, tag] + suffix)
    for base in range(0, n_tags - 1, TAGS_PER_LABEL):
        for tag in range(base + BEGIN, base + END):
            via_inside = tables[SCORES, tag, base + INSIDE] + best[i + 1, base + INSIDE]
            best[i, tag] = _max(via_inside, tables[SCORES, tag, base + END] + best[i + 1, base + END])


@helper
def _max(a: float, b: float) -> float:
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
    exp_extremes: np.ndarray,
    tolerance: float,
    messages: np.ndarray,
) -> float:
    """Fill `messages` (chars, tags), and return the log-partition summed over texts.

    `messages[i, tag]` is, up to a factor for each `i`, the weight of all ways to finish the text
    from `tag` at `i`. Hence P(next tag | tag) is proportional to `weights[tag] * messages[i + 1]`,
    and every marginal follows from one pass left to right.

    :param exp_extremes: The exponentials of `Transitions.extremes`.
    :param tolerance: An opening tag is skipped where it adds less than this share to every sum.
    """
    n_tags = boundary = emissions.shape[1]
    log_partition = 0.0
    for n in range(len(offsets) - 1):
        start, end = offsets[n], offsets[n + 1]
        for i in range(end - 1, start - 1, -1):
            if i == end - 1:
                for tag in range(n_tags):
                    messages[i, tag] = tables[WEIGHTS_INTO, boundary, tag]
            else:
                _backward_step(messages, i, tables, exp_extremes, tolerance)
            peak, total = -np.inf, 0.0
            for tag in range(n_tags):
                peak = _max(peak, emissions[i, tag] if allowed[i, tag] else -np.inf)
            for tag in range(n_tags):
                weight = _exp(_max(emissions[i, tag] - peak, _LOWEST_SCORE))
                messages[i, tag] = messages[i, tag] * weight if allowed[i, tag] else 0.0
            for tag in range(n_tags):
                total += messages[i, tag]
            scale = 1 / total
            for tag in range(n_tags):
                messages[i, tag] = _max(messages[i, tag] * scale, _LOWEST_MESSAGE * (messages[i, tag] > 0))
            log_partition += peak + np.log(total)
        if start < end:
            log_partition += np.log(_suffix_weight(messages, tables, start, boundary))
    return log_partition


@helper
def _backward_step(
    messages: np.ndarray, i: int, tables: np.ndarray, exp_extremes: np.ndarray, tolerance: float
) -> None:
    """Set `messages[i]` to each tag's sum of transition weights times `messages[i + 1]`."""
    n_tags, lower_bound = messages.shape[1], 0.0
    for n in range(n_tags // 2 + 1):
        lower_bound = _max(lower_bound, messages[i + 1, _opening_tag(n)] * exp_extremes[0, _opening_tag(n)])
    for tag in range(n_tags):
        messages[i, tag] = 0.0
    for n in range(n_tags // 2 + 1):
        opening = _opening_tag(n)
        suffix = messages[i + 1, opening]
        if suffix * exp_extremes[1, opening] > tolerance * lower_bound:
            for tag in range(n_tags):
                messages[i, tag] += tables[WEIGHTS_INTO, opening, tag] * suffix
    for base in range(0, n_tags - 1, TAGS_PER_LABEL):
        for tag in range(base + BEGIN, base + END):
            messages[i, tag] = _within_entity(messages, tables, i + 1, tag)


@helper
def _exp(x: float) -> float:
    """e ** x for `x` from -300 to 0, accurate to ten digits above -20. Unlike libm's, it vectorises."""
    y = x / 1024  # Small enough for a short series, whose value is then squared ten times.
    y = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y * (1 / 720))))))
    for _ in range(10):
        y *= y
    return y


@helper
def _within_entity(messages: np.ndarray, tables: np.ndarray, i: int, previous: int) -> float:
    """As `_suffix_weight`, but after a B or an I, which only its own label's I or E may follow."""
    inside = _inside_tag(previous)
    via_inside = tables[WEIGHTS, previous, inside] * messages[i, inside]
    return via_inside + tables[WEIGHTS, previous, inside + 1] * messages[i, inside + 1]


@helper
def _suffix_weight(messages: np.ndarray, tables: np.ndarray, i: int, previous: int) -> float:
    """The weight of all ways to finish the text from `i`, after the boundary or a closing tag."""
    # Only O, B and S may follow a closing tag. Two sums, since each addition has to wait for the last one.
    begins, singles = tables[WEIGHTS, previous, OUTSIDE] * messages[i, OUTSIDE], 0.0
    for base in range(0, messages.shape[1] - 1, TAGS_PER_LABEL):
        begins += tables[WEIGHTS, previous, base + BEGIN] * messages[i, base + BEGIN]
        singles += tables[WEIGHTS, previous, base + SINGLE] * messages[i, base + SINGLE]
    return begins + singles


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

    :param messages: (chars, tags), from `backward`. `marginals` has the same shape.
    :param tolerance: A tag with less probability than this is pruned: no path goes on from it.
    :param counts: (states, states), to add each transition's expected count to; or empty, for none.
    """
    n_tags = boundary = messages.shape[1]
    for n in range(len(offsets) - 1):
        start, end = offsets[n], offsets[n + 1]
        for i in range(start, end):
            # Renormalise over the tags that are not pruned, or a long text would keep losing probability.
            kept_mass = 1.0 if i == start else 0.0
            for state in range(0 if i == start else n_tags):
                kept_mass += marginals[i - 1, state] if marginals[i - 1, state] > tolerance else 0.0
            # The previous state is the boundary at a text's start, and any tag elsewhere.
            for state in range(boundary if i == start else 0, n_tags + (i == start)):
                mass = 1.0 if i == start else marginals[i - 1, state]
                if mass > tolerance:
                    # Unsigned, or numba's check for negative indices would stop the loops being vectorised.
                    first, stop = np.uint64(0), np.uint64(n_tags)
                    if i > start and BEGIN <= state % TAGS_PER_LABEL <= INSIDE:
                        first, stop = np.uint64(_inside_tag(state)), np.uint64(_inside_tag(state) + 2)
                        share = mass / (kept_mass * _within_entity(messages, tables, i, state))
                    else:
                        share = mass / (kept_mass * _suffix_weight(messages, tables, i, state))
                    for tag in range(first, stop):
                        marginals[i, tag] += share * tables[WEIGHTS, state, tag] * messages[i, tag]
                    for tag in range(first, stop if len(counts) else first):
                        counts[state, tag] += share * tables[WEIGHTS, state, tag] * messages[i, tag]
        for tag in range(n_tags if len(counts) and start < end else 0):
            counts[tag, boundary] += marginals[end - 1, tag]


@helper
def _next_tag_probability(messages: np.ndarray, tables: np.ndarray, i: int, previous: int, tag: int) -> float:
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
    """Fill `probabilities` (spans,) with the probability that each of the `spans` is an entity.

    :param messages: From `backward`.
    :param marginals: From `forward`.
    """
    for n in range(len(spans)):
        start, end, base = spans[n, 0], spans[n, 1], spans[n, 2] * TAGS_PER_LABEL
        previous = base + (SINGLE if end == start + 1 else BEGIN)
        probability = marginals[start, previous]
        for i in range(start + 1, end):
            tag = base + (END if i == end - 1 else INSIDE)
            probability *= _next_tag_probability(messages, tables, i, previous, tag)
            previous = tag
        probabilities[n] = probability if probability < 1 else 1.0


@allocating_kernel
def likely_spans(
    messages: np.ndarray, marginals: np.ndarray, tables: np.ndarray, threshold: float
) -> list[tuple[int, int, int]]:
    """Every span whose probability is above `threshold`, by start.

    :param messages: From `backward`.
    :param marginals: From `forward`.
    """
    spans = []
    for start in range(len(messages)):
        for label in range(messages.shape[1] // TAGS_PER_LABEL):
            base = label * TAGS_PER_LABEL
            if marginals[start, base + SINGLE] > threshold:
                spans.append((start, start + 1, label))
            i, previous, still_open = start + 1, base + BEGIN, marginals[start, base + BEGIN]
            while still_open > threshold:
                if still_open * _next_tag_probability(messages, tables, i, previous, base + END) > threshold:
                    spans.append((start, i + 1, label))
                still_open *= _next_tag_probability(messages, tables, i, previous, base + INSIDE)
                i, previous = i + 1, base + INSIDE
    return spans
