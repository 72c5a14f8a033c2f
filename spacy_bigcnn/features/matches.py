"""What the lexicon features do with a Trie's rows (start, end, id)."""

import numpy as np

from ..jit import helper, kernel

N_SETS = 4  # a character begins a word, is in its middle, ends it, or is the single-character word


def drop_matches(matches: np.ndarray, rate: float, rng: np.random.Generator | None) -> np.ndarray:
    """In training, which gives `rng`, drop a share of the longer words, as if the lexicon lacked them."""
    if not rate or rng is None:
        return matches
    return matches[(rng.random(len(matches)) >= rate) | (matches[:, 1] - matches[:, 0] == 1)]


def outermost(matches: np.ndarray) -> np.ndarray:
    """The matches that lie inside no other."""
    matches = matches[np.lexsort((-matches[:, 1], matches[:, 0]))]
    reach = np.maximum.accumulate(matches[:, 1])
    return matches[np.diff(reach, prepend=0) > 0]


def spread(matches: np.ndarray, n_chars: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An entry for each character of each match, sorted into four sets a character.

    Returns each entry's match, each entry's set, and the offsets of the `4 * n_chars` sets.
    """
    offsets = np.zeros(N_SETS * n_chars + 2, np.int64)
    which, sets = np.empty((2, _count_entries(matches, offsets)), np.int64)
    _place_entries(matches, offsets, which, sets)
    return which, sets, offsets[:-1]


@kernel
def _count_entries(matches: np.ndarray, offsets: np.ndarray) -> int:
    """Leaves where each set starts in `offsets[1:]`, and returns the total."""
    for n in range(len(matches)):
        for i in range(matches[n, 0], matches[n, 1]):
            offsets[N_SETS * i + _set(i, matches[n, 0], matches[n, 1]) + 2] += 1
    for cell in range(2, len(offsets)):
        offsets[cell] += offsets[cell - 1]
    return offsets[-1]


@kernel
def _place_entries(matches: np.ndarray, offsets: np.ndarray, which: np.ndarray, sets: np.ndarray) -> None:
    for n in range(len(matches)):
        for i in range(matches[n, 0], matches[n, 1]):
            place = _set(i, matches[n, 0], matches[n, 1])
            entry = offsets[N_SETS * i + place + 1]
            which[entry], sets[entry] = n, place
            offsets[N_SETS * i + place + 1] += 1


@helper
def _set(i: int, start: int, end: int) -> int:
    if i == start:
        return 3 if end == start + 1 else 0
    return 2 if i == end - 1 else 1
