"""The bidirectional gated convolutional encoder of the BiGCNN paper, and its ablations."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..layout import Layout
from . import Encoder
from .convolutions import Convolutions
from .gates import Gate, GatedConvolutionalUnit, GatedLinearUnit

# The relative positions that a layer reads before dilation, and its kernel sizes.
ReceptiveField = tuple[Sequence[int], Sequence[int]]

FORWARD: ReceptiveField = ((0, -1, -2), (1, 2, 3))
BACKWARD: ReceptiveField = ((0, 1, 2), (1, 2, 3))
CENTRED: ReceptiveField = ((0, -1, 1, -2, 2), (1, 3, 5))
_GATES = {"gcu": GatedConvolutionalUnit, "glu": GatedLinearUnit, "none": Gate}


class GatedStack(nn.Module):
    """One direction: dilated convolutions and a gate, for each layer.

    :param width: Of the input, of every layer and of the output.
    :param field: `FORWARD`, `BACKWARD` or `CENTRED`.
    :param dilations: One for each layer.
    :param gate: The class that merges a layer's convolutions with its input.
    """

    def __init__(
        self, *, width: int, field: ReceptiveField, dilations: Sequence[int], gate: type[Gate]
    ) -> None:
        super().__init__()
        shifts, sizes = field
        self.convolutions = nn.ModuleList(
            Convolutions(
                input_width=width,
                width=gate.channels * width,
                shifts=[shift * dilation for shift in shifts],
                sizes=sizes,
            )
            for dilation in dilations
        )
        self.gates = nn.ModuleList(gate(width=width, n_kernels=len(sizes)) for _ in dilations)

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        """(chars, width) -> (chars, width)"""
        for convolutions, gate in zip(self.convolutions, self.gates):
            x = gate(x, convolutions(x, layout))
        return x


class BiGCNN(Encoder):
    """Independent stacks of gated convolutions, with their outputs concatenated (eq. 11).

    :param input_width: Also each stack's width, since eq. 10 adds a layer's input to its output.
    :param directional: One stack that looks left and one that looks right, rather than a single centred one.
    :param gate: "gcu" for the paper's unit, "glu" or "none"; see `gates.py`.
    :param depth: Layers in each stack. The dilation doubles with each.
    """

    def __init__(self, *, input_width: int, directional: bool, gate: str, depth: int) -> None:
        super().__init__(input_width=input_width)
        fields = (FORWARD, BACKWARD) if directional else (CENTRED,)
        dilations = [2**layer for layer in range(depth)]
        self.stacks = nn.ModuleList(
            GatedStack(width=input_width, field=field, dilations=dilations, gate=_GATES[gate])
            for field in fields
        )
        self.output_width = len(fields) * input_width

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        """(chars, input_width) -> (chars, stacks * input_width)"""
        return torch.cat([stack(x, layout) for stack in self.stacks], dim=1)
