import numpy as np
import torch
from torch import Tensor

from ..basics import linear
from ..layout import Layout
from . import Encoder
from .bigcnn import CENTRED
from .convolutions import Convolutions

_MOST_GATES = {"cpu": 2**22, "cuda": 2**27}  # computed at once


class GRN(Encoder):
    """The gated relation network of Chen et al. 2019.

    c_i = max_k tanh(conv_k(x)_i)
    p_i = tanh(mean_j σ(W [c_i; c_j] + b) ⊗ c_j)
    """

    def __init__(self, *, input_width: int, width: int) -> None:
        super().__init__(input_width=input_width)
        shifts, sizes = CENTRED
        self.convolutions = Convolutions(input_width=input_width, width=width, shifts=shifts, sizes=sizes)
        self.relation = linear(width, 2 * width)
        self.output_width = width

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        context = torch.stack(self.convolutions(x, layout)).amax(dim=0).tanh()
        own, other = self.relation(context).chunk(2, dim=1)
        texts, others = (layout.pad(each).transpose(0, 1) for each in (context, other))
        # The gates are (chars, length, width), too large for a whole batch. Padding has a context of zero.
        ends = np.cumsum(layout.lengths)
        step = max(_MOST_GATES[x.device.type] // (layout.longest * context.shape[1]), 1)
        related = []
        for start in range(0, len(x), step):
            first, last = np.searchsorted(ends, [start, start + step - 1], side="right")
            length, which = layout.lengths[first : last + 1].max(), layout.text[start : start + step]
            gates = torch.sigmoid(own[start : start + step, None] + others[:, :length].index_select(0, which))
            related.append((gates * texts[:, :length].index_select(0, which)).sum(dim=1))
        return (torch.cat(related) / (layout.before + layout.after + 1)[:, None]).tanh()
