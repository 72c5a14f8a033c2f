"""A Transformer encoder trained from scratch, as a baseline. Pretrained ones are in `nn/bert.py`."""

import torch
from torch import Tensor, nn

from ..layout import Layout
from . import Encoder


class Transformer(Encoder):
    """Self-attention over sinusoidal positions (Vaswani et al. 2017).

    Layer normalisation comes before each sublayer, which trains stably without the learning-rate warm-up
    that BiGCNN's recipe lacks.

    :param depth: How many layers.
    :param heads: How many attention heads. It must divide `input_width`.
    """

    def __init__(self, *, input_width: int, depth: int, heads: int) -> None:
        super().__init__(input_width=input_width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(input_width, heads, dim_feedforward=2 * input_width, norm_first=True)
            for _ in range(depth)
        )

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        """(chars, input_width) -> (chars, input_width)"""
        width = x.shape[1]
        angles = layout.before[:, None] / 10_000 ** (torch.arange(0, width, 2, device=x.device) / width)
        positions = torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)[:, :width]
        padded = layout.pad(x + positions)
        for layer in self.layers:
            padded = layer(padded, src_key_padding_mask=layout.is_padding)
        return layout.unpad(padded)
