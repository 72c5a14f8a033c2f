import torch
from torch import Tensor

from ..basics import linear
from ..layout import Layout
from . import Encoder
from .bigcnn import CENTRED
from .convolutions import Convolutions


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
        lengths = layout.lengths.tolist()
        related = []
        # A text at a time: the (length, length, width) gates of a padded batch would not fit in memory.
        for text, relation in zip(context.split(lengths), self.relation(context).split(lengths)):
            own, other = relation.chunk(2, dim=1)
            related.append((torch.sigmoid(own[:, None] + other) * text).mean(dim=1))
        return torch.cat(related).tanh()
