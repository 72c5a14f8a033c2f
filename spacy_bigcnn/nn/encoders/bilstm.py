"""The recurrent encoder. `runtime/lstm.py` computes the same without torch."""

import torch
from torch import Tensor, nn

from ..basics import run_lstm
from ..layout import Layout
from . import Encoder


class BiLSTM(Encoder):
    """A bidirectional LSTM of `depth` layers, with `width` units in each direction.

    Each direction is a one-way LSTM, and the backward one reads reversed texts. Padding then always comes
    last, so no `PackedSequence` is needed, which would keep torch from using its fused CPU kernel.
    """

    def __init__(self, *, input_width: int, width: int, depth: int = 1) -> None:
        super().__init__(input_width=input_width)
        inputs = [input_width, *[2 * width] * (depth - 1)]
        self.forwards = nn.ModuleList(nn.LSTM(size, width) for size in inputs)
        self.backwards = nn.ModuleList(nn.LSTM(size, width) for size in inputs)
        self.output_width = 2 * width

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        """(chars, input_width) -> (chars, 2 * width)"""
        for lstms in zip(self.forwards, self.backwards):
            states = [
                layout.unpad(run_lstm(lstm, layout.pad(x, backward=backward)), backward=backward)
                for lstm, backward in zip(lstms, (False, True))
            ]
            x = torch.cat(states, dim=1)
        return x
