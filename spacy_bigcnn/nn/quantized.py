"""A wide BiGCNN, or a BERT, with 8-bit matrix products."""

import copy

import torch
from torch import Tensor, nn

from ..runtime.matmul import QuantizedLinear, quantized_linear
from .bert import BertEmbedding
from .encoders.bigcnn import BiGCNN
from .network import Network

_NARROWEST = 256  # Below this, converting costs what the products save.


def quantize(network: Network) -> Network:
    """A copy for tagging, which shares the weights that stay as they are; or `network`, if all do."""
    if network.device.type != "cpu" or not _parts(network):
        return network
    copied = copy.deepcopy(network, {id(parameter): parameter for parameter in network.parameters()})
    for module in [module for part in _parts(copied) for module in part.modules()]:
        for name, child in list(module.named_children()):
            if isinstance(child, nn.Linear):
                setattr(module, name, Int8Linear(child))
    return copied


def _parts(network: Network) -> list[nn.Module]:
    encoder = network.encoder
    is_wide = isinstance(encoder, BiGCNN) and encoder.output_width >= _NARROWEST * len(encoder.stacks)
    berts = [each for each in network.embeddings.values() if isinstance(each, BertEmbedding) and each.int8]
    return [encoder, *berts] if is_wide else [*berts]


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._layer, self._width = (
            QuantizedLinear.pack(*(p.numpy(force=True) for p in linear.parameters())),
            linear.out_features,
        )

    def forward(self, x: Tensor) -> Tensor:
        flat = x.float().flatten(0, -2)
        # The leading columns of a wider matrix are read where they lie.
        rows = flat.as_strided((len(flat), flat.stride(0)), (flat.stride(0), 1)).numpy()
        output = torch.from_numpy(quantized_linear(rows, x.shape[-1], self._layer))
        return output[:, : self._width].unflatten(0, x.shape[:-1])
