"""A wide BiGCNN with 8-bit matrix products, for CPUs that have instructions for them.

Each character's activations get a scale of their own, so no result depends on the batch.
"""

import copy

import numpy as np
import torch
from torch import Tensor, nn

from ..jit import kernel
from ..nn.encoders.bigcnn import BiGCNN
from ..nn.network import Network

_NARROWEST = 256  # Below this, converting costs what the products save.


def supports(network: Network) -> bool:
    return (
        network.device.type == "cpu"
        and isinstance(network.encoder, BiGCNN)
        and network.encoder.output_width >= _NARROWEST * len(network.encoder.stacks)
        and bool(torch.cpu.get_capabilities().get("avx512_vnni"))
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
        weight, self._scales = _to_int8(linear.weight.numpy(force=True), linear.in_features)
        self._weight = torch.from_numpy(weight).T.contiguous()
        self._bias = np.zeros_like(self._scales) if linear.bias is None else linear.bias.numpy(force=True)

    def forward(self, x: Tensor) -> Tensor:
        # The leading columns of a wider matrix are read where they lie.
        rows = x.float().as_strided((len(x), x.stride(0)), (x.stride(0), 1)).numpy()
        quantized, scales = _to_int8(rows, x.shape[1])
        sums = torch._int_mm(torch.from_numpy(quantized), self._weight)
        return torch.from_numpy(_from_int32(sums.numpy(), scales, self._scales, self._bias))


@kernel
def _to_int8(x: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    quantized, scales = np.empty((len(x), width), np.int8), np.empty(len(x), np.float32)
    bits = x.view(np.int32)
    for i in range(len(x)):
        # Without their signs, floats are ordered as their bits are, and an integer maximum is vectorised.
        peak = np.int32(0)
        for j in range(width):
            peak = max(peak, np.int32(bits[i, j] & 0x7FFFFFFF))
        scales[i] = max(np.int32(peak).view(np.float32), np.float32(1e-20)) / np.float32(127)
        factor = np.float32(1) / scales[i]
        for j in range(width):
            quantized[i, j] = np.int8(np.rint(x[i, j] * factor))
    return quantized, scales


@kernel
def _from_int32(sums: np.ndarray, row_scales: np.ndarray, scales: np.ndarray, bias: np.ndarray) -> np.ndarray:
    out = np.empty(sums.shape, np.float32)
    for i in range(len(sums)):
        for j in range(len(scales)):
            out[i, j] = np.float32(sums[i, j]) * row_scales[i] * scales[j] + bias[j]
    return out
