"""What the lexicon features do with a Trie's rows (start, end, id)."""

import numpy as np

from ..jit import helper, kernel

N_SETS = 4  # B, M, E, S: a character begins a word, is in its middle, ends it, or is the whole word


def drop_matches(matches: np.ndarray, rate: float, rng: np.random.Generator | None) -> np.ndarray:
    """Word dropout: leave out a share `rate` of the `matches`, as if the lexicon lacked those words.

    Single characters are always kept. Without `rng`, which only training gives, nothing is dropped.
    """
    if not rate or rng is None:
        return matches
    return matches[(rng.random(len(matches)) >= rate) | (matches[:, 1] - matches[:, 0] == 1)]


def outermost(matches: np.ndarray) -> np.ndarray:
    """The matches that lie inside no other."""
    matches = matches[np.lexsort((-matches[:, 1], matches[:, 0]))]
    furthest_end = np.maximum.accumulate(matches[:, 1])
    return matches[np.diff(furthest_end, prepend=0) > 0]


def assign_to_sets(matches: np.ndarray, n_chars: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Put each of the `matches` in the B, M, E or S set of every character that it covers.

    An entry is one match in one set, and entries are sorted by character and then by set. Returns each
    entry's index in `matches`, each entry's set (0 to 3), and the offsets (4 * n_chars + 1,) of the sets.

    :param n_chars: In the whole batch.
    """
    offsets = np.zeros(N_SETS * n_chars + 2, np.int64)
    match_indices, sets = np.empty((2, _count_entries(matches, offsets)), np.int64)
    _place_entries(matches, offsets, match_indices, sets)
    return match_indices, sets, offsets[:-1]


@kernel
def _count_entries(matches: np.ndarray, offsets: np.ndarray) -> int:
    """A counting sort's first pass: leave each set's start in `offsets[1:]`, and return the total."""
    for n in range(len(matches)):
        for i in range(matches[n, 0], matches[n, 1]):
            offsets[N_SETS * i + _bmes_set(i, matches[n, 0], matches[n, 1]) + 2] += 1
    for k in range(2, len(offsets)):
        offsets[k] += offsets[k - 1]
    return offsets[-1]


@kernel
def _place_entries(
    matches: np.ndarray, offsets: np.ndarray, match_indices: np.ndarray, sets: np.ndarray
) -> None:
    """The second pass. It advances each start to its set's end, so that `offsets[:-1]` bounds the sets."""
    for n in range(len(matches)):
        for i in range(matches[n, 0], matches[n, 1]):
            set_index = _bmes_set(i, matches[n, 0], matches[n, 1])
            entry = offsets[N_SETS * i + set_index + 1]
            match_indices[entry], sets[entry] = n, set_index
            offsets[N_SETS * i + set_index + 1] += 1


@helper
def _bmes_set(i: int, start: int, end: int) -> int:
    if i == start:
        return 3 if end == start + 1 else 0
    return 2 if i == end - 1 else 1
