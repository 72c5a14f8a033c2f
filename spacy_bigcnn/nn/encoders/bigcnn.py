from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..layout import Layout
from . import Encoder
from .convolutions import Convolutions
from .gates import Gate, GatedConvolutionalUnit, GatedLinearUnit

Reach = tuple[Sequence[int], Sequence[int]]  # the shifts that a stack reads, and its kernel sizes

FORWARD: Reach = ((0, -1, -2), (1, 2, 3))
BACKWARD: Reach = ((0, 1, 2), (1, 2, 3))
CENTRED: Reach = ((0, -1, 1, -2, 2), (1, 3, 5))
_GATES = {"gcu": GatedConvolutionalUnit, "glu": GatedLinearUnit, "none": Gate}


class GatedStack(nn.Module):
    """One direction: dilated convolutions and a gate, for each layer."""

    def __init__(self, *, width: int, reach: Reach, dilations: Sequence[int], gate: type[Gate]) -> None:
        super().__init__()
        shifts, sizes = reach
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
        for convolutions, gate in zip(self.convolutions, self.gates):
            x = gate(x, convolutions(x, layout))
        return x


class BiGCNN(Encoder):
    """Independent stacks side by side (eq. 11). Each is as wide as the input, because of eq. 10."""

    def __init__(self, *, input_width: int, directional: bool, gate: str, depth: int) -> None:
        super().__init__(input_width=input_width)
        reaches = (FORWARD, BACKWARD) if directional else (CENTRED,)
        dilations = [2**layer for layer in range(depth)]
        self.stacks = nn.ModuleList(
            GatedStack(width=input_width, reach=reach, dilations=dilations, gate=_GATES[gate])
            for reach in reaches
        )
        self.output_width = len(reaches) * input_width

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        return torch.cat([stack(x, layout) for stack in self.stacks], dim=1)
