"""Encoders. Each maps `(chars, input_width)` and a Layout to `(chars, output_width)`."""

from torch import Tensor, nn

from ..layout import Layout


class Encoder(nn.Module):
    """The base class, and by itself the encoder that does nothing (BERT with the CRF alone).

    :param input_width: Of the embeddings. A subclass sets `output_width` if its output's differs.
    """

    def __init__(self, *, input_width: int) -> None:
        super().__init__()
        self.output_width = input_width

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        """(chars, input_width) -> (chars, output_width). `layout` tells which rows form each text."""
        return x
