"""Moves between packed characters and the padded or shifted views that encoders need."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from .basics import to_device


class Layout:
    """Where each text lies among the rows of a packed `(chars, width)` tensor.

    :param lengths: (texts,), in characters. No text may be empty.
    :param device: That of the tensors to be laid out.
    """

    def __init__(self, lengths: np.ndarray, device: torch.device) -> None:
        self.lengths = lengths
        self.longest = int(lengths.max())
        text = np.repeat(np.arange(len(lengths)), lengths)
        before = np.arange(len(text)) - (np.cumsum(lengths) - lengths)[text]
        indices = to_device(np.stack([text, before, lengths[text] - 1 - before]), device)
        # For each row: its text, and how many characters of that text lie before and after it.
        self.text, self.before, self.after = indices

    def twice(self) -> "Layout":
        """The layout of this batch followed by a copy of itself."""
        return Layout(np.tile(self.lengths, 2), self.text.device)

    def neighbours(self, x: Tensor, shifts: Sequence[int]) -> Tensor:
        """(chars, width) -> (chars, len(shifts) * width)

        Row `i` of the result joins the rows `i + shift` of `x`, with zeros for those outside its text.
        """
        shift = to_device(np.array(shifts), x.device)
        inside = (-self.before[:, None] <= shift) & (shift <= self.after[:, None])
        rows = torch.arange(len(x), device=x.device)[:, None] + shift
        return F.pad(x, (0, 0, 0, 1)).index_select(0, rows.where(inside, len(x)).flatten()).view(len(x), -1)

    def pad(self, x: Tensor, *, backward: bool = False) -> Tensor:
        """(chars, width) -> (longest, texts, width), each text reversed if `backward`."""
        padded = x.new_zeros(self.longest * len(self.lengths), x.shape[1])
        return padded.index_copy(0, self._slots(backward), x).view(self.longest, len(self.lengths), -1)

    def unpad(self, padded: Tensor, *, backward: bool = False) -> Tensor:
        """(longest, texts, width) -> (chars, width), undoing `pad` with the same `backward`."""
        return padded.flatten(0, 1).index_select(0, self._slots(backward))

    @cached_property
    def is_padding(self) -> Tensor:
        """(texts, longest), true beyond the end of each text."""
        return ~self.pad(torch.ones_like(self.text, dtype=torch.bool)[:, None])[:, :, 0].T

    def _slots(self, backward: bool) -> Tensor:
        """(chars,): each character's row in the flattened padded tensor."""
        return (self.after if backward else self.before) * len(self.lengths) + self.text
