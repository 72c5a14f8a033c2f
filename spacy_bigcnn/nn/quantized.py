"""Dynamic int8 quantization of a wide BiGCNN or a BERT, for faster tagging on a CPU."""

import copy

import torch
from torch import Tensor, nn

from ..runtime.matmul import QuantizedLinear, quantized_linear
from .bert import BertEmbedding
from .encoders.bigcnn import BiGCNN
from .network import Network

_MIN_WIDTH = 256  # In a narrower stack, quantizing the inputs takes as long as the int8 products save.


def quantize(network: Network) -> Network:
    """A copy of `network` for tagging, with int8 linear layers where they are faster.

    The copy shares all other weights. If there is nothing to quantize, `network` itself is returned.
    """
    if network.device.type != "cpu" or not _quantizable_parts(network):
        return network
    copied = copy.deepcopy(network, {id(parameter): parameter for parameter in network.parameters()})
    for module in [module for part in _quantizable_parts(copied) for module in part.modules()]:
        for name, child in list(module.named_children()):
            if isinstance(child, nn.Linear):
                setattr(module, name, Int8Linear(child))
    return copied


def _quantizable_parts(network: Network) -> list[nn.Module]:
    encoder = network.encoder
    is_wide = isinstance(encoder, BiGCNN) and encoder.output_width >= _MIN_WIDTH * len(encoder.stacks)
    berts = [each for each in network.embeddings.values() if isinstance(each, BertEmbedding) and each.int8]
    return [encoder, *berts] if is_wide else [*berts]


class Int8Linear(nn.Module):
    """Stands in for the trained layer `linear`, with the runtime's int8 product. It has no gradient."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._layer, self._width = (
            QuantizedLinear.pack(*(p.numpy(force=True) for p in linear.parameters())),
            linear.out_features,
        )

    def forward(self, x: Tensor) -> Tensor:
        """(..., in_features) -> (..., out_features)"""
        flat = x.float().flatten(0, -2)
        # `x` may be the first columns of a wider matrix. Passing that matrix whole avoids a copy.
        rows = flat.as_strided((len(flat), flat.stride(0)), (flat.stride(0), 1)).numpy()
        output = torch.from_numpy(quantized_linear(rows, x.shape[-1], self._layer))
        return output[:, : self._width].unflatten(0, x.shape[:-1])
