"""A batch of strings packed into one array of code points, which compiled kernels can read."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np


def to_codes(text: str) -> np.ndarray:
    """The int32 code points of `text`, read-only. Lone surrogates are kept."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.int32)


def to_text(codes: np.ndarray) -> str:
    """The inverse of `to_codes`."""
    return codes.astype(np.int32, copy=False).tobytes().decode("utf-32-le", "surrogatepass")


def to_offsets(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """(n,) -> (n + 1,): where each item of these `lengths` starts when packed, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    offsets[1:] = lengths
    np.add.accumulate(offsets, out=offsets)
    return offsets


def ranges(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """`range(start, end)` for each pair of `starts` and `ends`, concatenated."""
    offsets = to_offsets(ends - starts)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], ends - starts)


@dataclass(frozen=True, slots=True)
class Texts:
    """Strings as one array of code points. String `n` is `codes[offsets[n]:offsets[n + 1]]`.

    :param codes: (chars,) int32.
    :param offsets: (texts + 1,) int64.
    :param original: (chars,), the code points before folding, if they were folded.
    """

    codes: np.ndarray
    offsets: np.ndarray
    original: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        """(texts,), in characters."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def unfolded(self) -> np.ndarray:
        """(chars,), the code points as the user wrote them."""
        return self.codes if self.original is None else self.original

    def strings(self) -> list[str]:
        """Each text as a `str`."""
        text = to_text(self.codes)
        return [text[start:end] for start, end in pairwise(self.offsets.tolist())]

    def slices(self, starts: np.ndarray, ends: np.ndarray) -> "Texts":
        """A text for each pair of `starts` and `ends`, which are positions in `codes`."""
        rows = ranges(starts, ends)
        return Texts(self.codes[rows], to_offsets(ends - starts), self.unfolded[rows])

    def select(self, indices: np.ndarray) -> "Texts":
        """The texts at `indices`, which may also be a boolean mask."""
        return self.slices(self.offsets[:-1][indices], self.offsets[1:][indices])

    def __add__(self, other: "Texts") -> "Texts":
        lengths = np.concatenate([self.lengths, other.lengths])
        return Texts(np.concatenate([self.codes, other.codes]), to_offsets(lengths))
