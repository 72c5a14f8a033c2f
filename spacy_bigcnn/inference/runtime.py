from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from ..features.base import Feature
from ..features.texts import Texts, ranges
from ..nn.layout import Layout
from ..nn.network import Network
from . import quantized
from .compiled import CompiledNetwork
from .windows import Windows

BATCH_CHARACTERS = {"cpu": 2_048, "cuda": 32_768}  # On a CPU, what keeps the activations in cache.


def to_tensors(inputs: Mapping[str, Sequence[np.ndarray]], device: torch.device) -> dict[str, list[Tensor]]:
    return {
        name: [torch.from_numpy(array).to(device, non_blocking=True) for array in arrays]
        for name, arrays in inputs.items()
    }


class Runtime:
    """Computes emissions with the network's weights as they are now. Threads may share it."""

    def __init__(
        self,
        network: Network,
        features: Mapping[str, Feature],
        *,
        window: int,
        temperature: float,
        int8: bool,
    ) -> None:
        network.eval()
        self._network = quantized.quantize(network) if int8 else network
        self._features = features
        self._window = window
        self._temperature = temperature
        with torch.autocast("cpu", enabled=False):  # A teacher is called under autocast.
            self._compiled = CompiledNetwork(network) if int8 and CompiledNetwork.supports(network) else None
        self.moves = network.crf.moves().tempered(temperature)

    def emissions(self, texts: Texts) -> np.ndarray:
        windows = Windows.plan(texts, self._window)
        if len(windows.starts) == len(texts) == 1:
            emissions = _to_array(self._run(texts))
        else:
            emissions = np.empty((len(texts.codes), self._network.crf.num_tags), np.float32)
            batches = windows.batches(BATCH_CHARACTERS[self._network.device.type])
            results: Iterable = (self._run(batch.read(texts)) for batch in batches)
            if self._network.device.type == "cuda":
                results = list(results)  # Queued before any is fetched, so it works while features are made.
            for batch, result in zip(batches, results):
                emissions[ranges(batch.kept_starts, batch.kept_ends)] = _to_array(result)[batch.kept_rows()]
        if self._temperature != 1:
            emissions /= self._temperature
        return emissions

    def _run(self, texts: Texts) -> np.ndarray | Tensor:
        inputs = {name: feature(texts, training=False) for name, feature in self._features.items()}
        if self._compiled is not None:
            return self._compiled(inputs, texts.offsets)
        device = self._network.device
        with torch.inference_mode():
            return self._network(to_tensors(inputs, device), Layout(texts.lengths, device))[0].float()


def _to_array(result: np.ndarray | Tensor) -> np.ndarray:
    return result if isinstance(result, np.ndarray) else result.numpy(force=True)
