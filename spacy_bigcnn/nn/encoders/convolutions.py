"""One-dimensional convolutions over packed texts, for BiGCNN and GRN."""

from collections.abc import Sequence

from torch import Tensor, nn

from ..basics import init_convolution
from ..layout import Layout


class Convolutions(nn.Module):
    """Convolutions of several sizes over one neighbourhood (BiGCNN, eq. 5).

    A kernel of size k reads the rows at the first k `shifts`, so the neighbours are gathered once
    and each kernel is one matrix product.

    :param width: Of each kernel's output.
    :param shifts: The positions to read, relative to a character.
    :param sizes: Of the kernels.
    """

    def __init__(self, *, input_width: int, width: int, shifts: Sequence[int], sizes: Sequence[int]) -> None:
        super().__init__()
        kernels = [nn.Linear(size * input_width, width) for size in sizes]
        for kernel in kernels:
            init_convolution(kernel)
        self.kernels = nn.ModuleList(kernels)
        self.reads = [size * input_width for size in sizes]
        self.shifts = tuple(shifts)

    def forward(self, x: Tensor, layout: Layout) -> list[Tensor]:
        """(chars, input_width) -> a (chars, width) for each kernel"""
        neighbours = layout.neighbours(x, self.shifts)
        return [kernel(neighbours[:, :read]) for kernel, read in zip(self.kernels, self.reads)]
