"""Tagging in torch, for the networks and devices that the compiled runtime does not cover."""

import os
from collections.abc import Iterable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ..model import Model
from ..text.texts import Texts
from .network import Network
from .quantized import quantize

# A forked child inherits torch's thread pool without its threads, and would wait on them for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))


class TorchNetwork:
    """Computes a `Predictor`'s emissions with torch.

    :param model: A trained model. On a CPU, its weights are shared rather than copied.
    :param device: The torch device to compute on.
    """

    def __init__(self, model: Model, device: str) -> None:
        network = Network.from_model(model, device).eval()
        self._network = quantize(network) if model.architecture.int8 else network
        self._features = model.architecture.features

    def __call__(self, batches: Iterable[Texts]) -> Iterable[np.ndarray]:
        """The emissions (chars, tags) of each batch of folded texts."""
        results: Iterable[Tensor] = map(self._run, batches)
        if self._network.device.type == "cuda":
            # Queue every batch before fetching any, so that the GPU works while the CPU makes features.
            results = list(results)
        return (result.numpy(force=True) for result in results)

    @torch.inference_mode()
    def _run(self, texts: Texts) -> Tensor:
        inputs = {name: feature(texts) for name, feature in self._features.items()}
        return self._network(inputs, texts.lengths)[0].float()
