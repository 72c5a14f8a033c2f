"""An encoder that relates every pair of characters in a text through a gate."""

import numpy as np
import torch
from torch import Tensor

from ..basics import linear
from ..layout import Layout
from . import Encoder
from .bigcnn import CENTRED
from .convolutions import Convolutions

_MAX_GATES = {"cpu": 2**22, "cuda": 2**27}  # gate values in memory at once


class GRN(Encoder):
    """The gated relation network of Chen et al. 2019.

    c_i = max_k tanh(conv_k(x)_i)
    p_i = tanh(mean_j σ(W [c_i; c_j] + b) ⊗ c_j)

    :param width: Of the context vectors c and of the output p.
    """

    def __init__(self, *, input_width: int, width: int) -> None:
        super().__init__(input_width=input_width)
        shifts, sizes = CENTRED
        self.convolutions = Convolutions(input_width=input_width, width=width, shifts=shifts, sizes=sizes)
        self.relation = linear(width, 2 * width)
        self.output_width = width

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        """(chars, input_width) -> (chars, width)"""
        context = torch.stack(self.convolutions(x, layout)).amax(dim=0).tanh()
        from_i, from_j = self.relation(context).chunk(2, dim=1)
        padded_context, padded_from_j = (layout.pad(each).transpose(0, 1) for each in (context, from_j))
        # A whole batch's gates, (chars, length, width), would take too much memory, so go in chunks.
        # Padding needs no mask: its context is zero, and adds nothing to the sum.
        ends = np.cumsum(layout.lengths)
        step = max(_MAX_GATES[x.device.type] // (layout.longest * context.shape[1]), 1)
        related = []
        for start in range(0, len(x), step):
            first, last = np.searchsorted(ends, [start, start + step - 1], side="right")
            length, text_ids = layout.lengths[first : last + 1].max(), layout.text[start : start + step]
            gates = torch.sigmoid(
                from_i[start : start + step, None] + padded_from_j[:, :length].index_select(0, text_ids)
            )
            related.append((gates * padded_context[:, :length].index_select(0, text_ids)).sum(dim=1))
        return (torch.cat(related) / (layout.before + layout.after + 1)[:, None]).tanh()
