"""Layer initialisation, dropout and device helpers that the torch modules share."""

from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F


def linear(input_width: int, width: int, *, bias: bool = True) -> nn.Linear:
    """A layer with Kaiming-uniform weights and zero bias (BiGCNN, §3.2)."""
    layer = nn.Linear(input_width, width, bias=bias)
    nn.init.kaiming_uniform_(layer.weight, nonlinearity="linear")
    if bias:
        nn.init.zeros_(layer.bias)
    return layer


def init_convolution(layer: nn.Linear | nn.Conv2d, *, keep: float = 0.5) -> None:
    """Draw the weights from N(0, 4 keep / fan_in) (Gehring et al. 2017), and zero the bias.

    :param keep: 1 - the dropout rate of the layer's input.
    """
    nn.init.normal_(layer.weight, std=(4 * keep / layer.weight[0].numel()) ** 0.5)
    assert layer.bias is not None
    nn.init.zeros_(layer.bias)


def dropout(x: Tensor, rate: float) -> Tensor:
    """Zero a share `rate` of `x` and scale up the rest, as `F.dropout` does, but faster on a CPU."""
    if not rate or x.is_cuda:
        return F.dropout(x, rate)
    # Random numbers are the slow part on a CPU, so each 64-bit one is cut up to serve four elements.
    draws = torch.empty((x.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
    kept = draws.view(torch.int16)[: x.numel()].view(x.shape) >= round((rate - 0.5) * 2**16)
    return x * kept.to(x.dtype).mul_(1 / (1 - rate))


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """`array` as a tensor on `device`, without waiting for the work that a GPU has queued."""
    return torch.from_numpy(array).to(device, non_blocking=True)


def autocast(device: torch.device | str, *, enabled: bool) -> torch.autocast:
    """A context in which matrix products on `device` use bfloat16, if `enabled` and the hardware has it."""
    kind = torch.device(device).type
    return torch.autocast(kind, torch.bfloat16, enabled and _has_bfloat16(kind))


@cache
def _has_bfloat16(kind: str) -> bool:
    """Whether the hardware computes in bfloat16 itself. Emulated, it is slower than float32."""
    if kind == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def run_lstm(lstm: nn.Module, x: Tensor) -> Tensor:
    """The states of `lstm` over `x`.

    Under autocast cuDNN would compute in float16 whatever was asked for, and without loss scaling
    small gradients would vanish. So on a GPU it runs in float32.
    """
    if not x.is_cuda:
        return lstm(x)[0]
    with torch.autocast("cuda", enabled=False):
        return lstm(x.float())[0]
