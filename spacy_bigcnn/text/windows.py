"""How a text is cut up for the encoder, in training and in tagging alike.

Each line is read by itself. A line longer than the window is read a sentence at a time, and a
sentence longer than the window in overlapping parts. The CRF always sees the whole text, so an
entity may cross any cut.
"""

from typing import NamedTuple

import numpy as np

from ..jit import helper, kernel
from ..samples import Sample
from .folding import LINE_BREAK, Folding
from .texts import Texts, ranges, to_offsets

MARGIN = 32  # characters of context on each side of a cut inside a sentence

_SENTENCE_ENDS = tuple(map(ord, "。!?"))
_CLOSING_MARKS = _SENTENCE_ENDS + tuple(map(ord, "”’)》 "))


class Windows(NamedTuple):
    """The stretches of a batch that the encoder reads separately, as positions in `Texts.codes`.

    The encoder reads `starts:ends`, and its output is used for `kept_starts:kept_ends`. The kept parts
    cover each character once; the rest is context. Each field is (windows,).
    """

    starts: np.ndarray
    ends: np.ndarray
    kept_starts: np.ndarray
    kept_ends: np.ndarray

    @classmethod
    def plan(cls, texts: Texts, size: int) -> "Windows":
        """Cut `texts` into windows that keep at most `size` characters each, with up to `MARGIN` around."""
        windows = np.empty((4, len(texts.codes)), np.int64)
        return cls(*windows[:, : _plan(texts.codes, texts.offsets, size, windows)])

    def select(self, indices: np.ndarray) -> "Windows":
        """The windows at `indices`."""
        return Windows(*(column[indices] for column in self))

    def read(self, texts: Texts) -> Texts:
        """The characters of each window of `texts`, context included, as a text of its own."""
        return texts.slices(self.starts, self.ends)

    def kept_rows(self) -> np.ndarray:
        """The rows to keep of the encoder's output for `read`, which leaves out the context."""
        shift = to_offsets(self.ends - self.starts)[:-1] - self.starts
        return ranges(self.kept_starts + shift, self.kept_ends + shift)

    def batches(self, n_chars: int) -> list["Windows"]:
        """Groups of about `n_chars` characters, longest windows first, so that little is padded."""
        lengths = self.ends - self.starts
        order = np.argsort(-lengths, kind="stable")
        cuts = np.flatnonzero(np.diff((np.cumsum(lengths[order]) - 1) // n_chars)) + 1
        return [self.select(group) for group in np.split(order, cuts) if len(group)]


def split_sample(sample: Sample, folding: Folding, size: int) -> list[Sample]:
    """Split a long `sample` where the encoder's windows would cut it anyway.

    :param folding: The model's, since sentence ends are found in the folded text.
    :param size: The encoder's window. A sample of up to twice this length stays whole.
    """
    if len(sample.text) <= 2 * size:
        return [sample]
    folded = folding([sample.text])
    starts = Windows.plan(folded, size).kept_starts
    # A line break stays with the line before it, so that the model learns what to do at one.
    return sample.split(starts[folded.codes[starts] != LINE_BREAK])


@kernel
def _plan(codes: np.ndarray, offsets: np.ndarray, size: int, windows: np.ndarray) -> int:
    """Fill the columns of `windows`, whose rows are the fields of `Windows`, and return their number."""
    count = 0
    for n in range(len(offsets) - 1):
        start = offsets[n]
        while start < offsets[n + 1]:
            line_end = start + 1
            while line_end < offsets[n + 1] and codes[start] != LINE_BREAK and codes[line_end] != LINE_BREAK:
                line_end += 1
            whole = line_end - start <= size
            while start < line_end:
                end = line_end if whole else _sentence_end(codes, start, line_end)
                for kept in range(start, end, size):
                    windows[0, count], windows[1, count] = (
                        max(start, kept - MARGIN),
                        min(end, kept + size + MARGIN),
                    )
                    windows[2, count], windows[3, count] = kept, min(end, kept + size)
                    count += 1
                start = end
    return count


@helper
def _sentence_end(codes: np.ndarray, i: int, limit: int) -> int:
    """Where the sentence at `i` ends, after any closing quotes and brackets; at most `limit`."""
    while i < limit and codes[i] not in _SENTENCE_ENDS:
        i += 1
    while i < limit and codes[i] in _CLOSING_MARKS:
        i += 1
    return i
