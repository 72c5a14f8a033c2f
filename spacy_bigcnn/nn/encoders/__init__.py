"""Encoders. Each maps `(chars, input_width)` and a Layout to `(chars, output_width)`."""

from torch import Tensor, nn

from ..layout import Layout


class Encoder(nn.Module):
    """The base class, and by itself the encoder that does nothing (BERT with the CRF alone)."""

    def __init__(self, *, input_width: int) -> None:
        super().__init__()
        self.output_width = input_width

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        return x
