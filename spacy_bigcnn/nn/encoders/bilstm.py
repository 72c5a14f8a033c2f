import torch
from torch import Tensor, nn

from ..basics import run_lstm
from ..layout import Layout
from . import Encoder


class BiLSTM(Encoder):
    """Two one-way LSTMs a layer. With the padding always last, neither needs a packed sequence,
    which would cost torch its fused CPU kernel."""

    def __init__(self, *, input_width: int, width: int, depth: int = 1) -> None:
        super().__init__(input_width=input_width)
        inputs = [input_width, *[2 * width] * (depth - 1)]
        self.forwards = nn.ModuleList(nn.LSTM(size, width) for size in inputs)
        self.backwards = nn.ModuleList(nn.LSTM(size, width) for size in inputs)
        self.output_width = 2 * width

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        for lstms in zip(self.forwards, self.backwards):
            states = [
                layout.unpad(run_lstm(lstm, layout.pad(x, backward=backward)), backward=backward)
                for lstm, backward in zip(lstms, (False, True))
            ]
            x = torch.cat(states, dim=1)
        return x
