"""A wide BiGCNN with 8-bit matrix products."""

import copy

import torch
from torch import Tensor, nn

from ..nn.encoders.bigcnn import BiGCNN
from ..nn.network import Network
from .matmul import Affine, affine

_NARROWEST = 256  # Below this, converting costs what the products save.


def supports(network: Network) -> bool:
    return (
        network.device.type == "cpu"
        and isinstance(network.encoder, BiGCNN)
        and network.encoder.output_width >= _NARROWEST * len(network.encoder.stacks)
    )


def quantize(network: Network) -> Network:
    """A copy for tagging, which shares all but the encoder's weights."""
    copied = copy.deepcopy(network, {id(parameter): parameter for parameter in network.parameters()})
    for module in list(copied.encoder.modules()):
        for name, child in list(module.named_children()):
            if isinstance(child, nn.Linear):
                setattr(module, name, Int8Linear(child))
    return copied


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._layer, self._width = Affine.pack(linear.weight, linear.bias), linear.out_features

    def forward(self, x: Tensor) -> Tensor:
        # The leading columns of a wider matrix are read where they lie.
        rows = x.float().as_strided((len(x), x.stride(0)), (x.stride(0), 1)).numpy()
        return torch.from_numpy(affine(rows, x.shape[1], self._layer))[:, : self._width]
