"""Ways to merge a layer's convolutions: the paper's, and the two of its ablation."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..basics import linear


class Gate(nn.Module):
    """No gate: the sum of the convolutions (eq. 7 and 10 with every gate open).

    :param width: Of the layer's input and output.
    :param n_kernels: How many convolutions it merges.
    """

    channels = 1  # convolution outputs needed for each unit of width

    def __init__(self, *, width: int, n_kernels: int) -> None:
        super().__init__()

    def forward(self, x: Tensor, convolved: list[Tensor]) -> Tensor:
        """(chars, width), a (chars, channels * width) for each kernel -> (chars, width)"""
        return sum(convolved, x)


class GatedLinearUnit(Gate):
    """Half of each convolution gates the other half (Dauphin et al. 2017)."""

    channels = 2

    def forward(self, x: Tensor, convolved: list[Tensor]) -> Tensor:
        """(chars, width), a (chars, 2 * width) for each kernel -> (chars, width)"""
        return sum((F.glu(h) for h in convolved), x)


class GatedConvolutionalUnit(Gate):
    """The convolution, update and reset gates (eq. 6-10).

    h' = Σ_k h_k ⊗ σ(W_k h_k + V_k x + b_k)
    h  = h' ⊗ σ(W_u h' + V_u x + b_u) + x ⊗ σ(W_r h' + V_r x + b_r)
    """

    def __init__(self, *, width: int, n_kernels: int) -> None:
        super().__init__(width=width, n_kernels=n_kernels)
        self.from_input = linear(width, (n_kernels + 2) * width)  # every V and b, in one product
        self.from_convolved = nn.ModuleList(linear(width, width, bias=False) for _ in range(n_kernels))
        self.from_mixed = linear(width, 2 * width, bias=False)  # W_u and W_r

    def forward(self, x: Tensor, convolved: list[Tensor]) -> Tensor:
        """(chars, width), a (chars, width) for each kernel -> (chars, width)"""
        width = x.shape[1]
        *kernel_gates, output_gates = self.from_input(x).split([*[width] * len(convolved), 2 * width], dim=1)
        first, *rest = (
            h * torch.sigmoid(w(h) + v) for h, w, v in zip(convolved, self.from_convolved, kernel_gates)
        )
        mixed = sum(rest, first)
        update, reset = torch.sigmoid(self.from_mixed(mixed) + output_gates).chunk(2, dim=1)
        return torch.addcmul(mixed * update, x, reset)
