from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np


def to_codes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.int32)


def to_text(codes: np.ndarray) -> str:
    return codes.astype(np.int32, copy=False).tobytes().decode("utf-32-le", "surrogatepass")


def to_offsets(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    offsets[1:] = lengths
    np.add.accumulate(offsets, out=offsets)
    return offsets


def ranges(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """`start, start + 1, ..., end - 1` for each pair, end to end."""
    offsets = to_offsets(ends - starts)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], ends - starts)


@dataclass(frozen=True, slots=True)
class Texts:
    """Strings as one array of code points. String `n` is `codes[offsets[n]:offsets[n + 1]]`."""

    codes: np.ndarray  # int32
    offsets: np.ndarray  # int64
    original: np.ndarray | None = None  # the codes before folding, if they were folded

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def unfolded(self) -> np.ndarray:
        return self.codes if self.original is None else self.original

    def strings(self) -> list[str]:
        text = to_text(self.codes)
        return [text[start:end] for start, end in pairwise(self.offsets.tolist())]

    def slices(self, starts: np.ndarray, ends: np.ndarray) -> "Texts":
        rows = ranges(starts, ends)
        return Texts(self.codes[rows], to_offsets(ends - starts), self.unfolded[rows])

    def select(self, which: np.ndarray) -> "Texts":
        return self.slices(self.offsets[:-1][which], self.offsets[1:][which])

    def __add__(self, other: "Texts") -> "Texts":
        lengths = np.concatenate([self.lengths, other.lengths])
        return Texts(np.concatenate([self.codes, other.codes]), to_offsets(lengths))
