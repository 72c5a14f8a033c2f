import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import srsly
import torch
from thinc.api import Optimizer, Shim, torch2xp, xp2torch

from .. import storage
from ..tagger import Tagger
from .optimizer import TorchOptimizer

# A forked child inherits torch's thread pool without its threads, and would wait on them for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))


class TaggerShim(Shim):
    """Shows thinc a Tagger. Activations and gradients stay in torch."""

    def __init__(self, tagger: Tagger) -> None:
        super().__init__(tagger)
        self.epoch = self.epochs = 0
        self._n_samples = 0

    @property
    def tagger(self) -> Tagger:
        return self._model

    def __call__(self, inputs: Sequence, is_train: bool, drop: float = 0) -> tuple[Any, Callable[..., Any]]:
        """Texts to predictions or, in training, samples to their losses."""
        if not is_train:
            return self.tagger.predict(inputs), lambda _: None
        losses = self.tagger.loss(inputs, drop=drop)

        def backprop(_: Any = None) -> None:
            torch.stack(list(losses.values())).sum().backward()
            self._n_samples += len(inputs)

        return losses, backprop

    def finish_update(self, optimizer: Optimizer) -> None:
        """Step on the mean loss of the samples seen since the last step."""
        if not self._n_samples:
            return
        parameters = self.parameters()
        if isinstance(optimizer, TorchOptimizer):
            optimizer.step(
                self.id, parameters, scale=1 / self._n_samples, epoch=self.epoch, epochs=self.epochs
            )
        else:
            for name, parameter in parameters.items():
                if parameter.grad is not None:
                    gradient = torch2xp(parameter.grad / self._n_samples)
                    updated, _ = optimizer((self.id, name), torch2xp(parameter.data), gradient)  # type: ignore[arg-type]
                    parameter.data = xp2torch(updated, device=parameter.device)
        for parameter in parameters.values():
            parameter.grad = None
        self._n_samples = 0
        self.tagger.weights_changed()

    def parameters(self) -> dict[str, torch.nn.Parameter]:
        return {name: p for name, p in self.tagger.network.named_parameters() if p.requires_grad}

    @contextmanager
    def use_params(self, params: dict) -> Iterator[None]:
        own = self.parameters() if self.tagger.is_fitted else {}
        swapped = {p: (p.data, params[self.id, name]) for name, p in own.items() if (self.id, name) in params}
        for parameter, (_, other) in swapped.items():
            parameter.data = torch.as_tensor(other, device=parameter.device).view_as(parameter)
        self.tagger.weights_changed()
        try:
            yield
        finally:
            for parameter, (original, _) in swapped.items():
                parameter.data = original
            self.tagger.weights_changed()

    def to_device(self, device_type: str, device_id: int) -> None:
        self.tagger.to(torch.device("cuda", device_id) if device_type == "gpu" else torch.device("cpu"))

    def to_bytes(self) -> bytes:
        return srsly.msgpack_dumps(storage.dump(self.tagger))

    def from_bytes(self, data: bytes) -> "TaggerShim":
        storage.restore(self.tagger, srsly.msgpack_loads(data).__getitem__, origin="ner")
        return self
