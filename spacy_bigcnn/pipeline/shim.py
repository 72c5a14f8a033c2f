"""Holds the model for thinc. It imports torch only once the model is trained."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import srsly
from thinc.api import Optimizer, Shim, torch2xp, xp2torch

from .. import storage
from ..decoding.dictionary import Dictionary
from ..errors import InputError, MismatchedWeights, require_training_extra
from ..features.base import Resources
from ..model import Architecture, Model
from ..predictor import Predictor, batch_characters
from ..text.folding import Folding, standard_folding

if TYPE_CHECKING:
    from ..nn.trainable import Trainable


class TorchStepper(Optimizer):
    """An optimizer that steps all of a pipe's torch parameters at once. thinc's take an array at a time."""

    @abstractmethod
    def step(self, owner: "TaggerShim", *, scale: float) -> None:
        """Update the parameters of `owner`, after multiplying their gradients by `scale`."""


class TaggerShim(Shim):
    """The model in whichever form was last asked for: a predictor, or a trainable torch network.

    :param architecture: From the config.
    :param device: "cpu", or a torch device such as "cuda:0".
    :param default_start: The pipeline to start from where the config names none.
    """

    def __init__(self, architecture: Architecture, device: str, default_start: str | None = None) -> None:
        super().__init__(None)
        self.architecture, self.device, self.default_start = architecture, device, default_start
        self.labels: tuple[str, ...] = ()
        self.dictionary = Dictionary(self)
        self.epoch = self.epochs = 0
        self._predictor: Predictor | None = None
        self._trainable: Trainable | None = None
        self._n_samples = 0

    @property
    def predictor(self) -> Predictor:
        """Tags with the weights as they are now."""
        if self._predictor is None:
            if self._trainable is None:
                raise InputError(
                    "The `ner` pipe has no weights: train it, or call nlp.initialize() with examples."
                )
            self._predictor = Predictor(self._trainable.to_model(), self.device)
        return self._predictor

    @property
    def trainable(self) -> "Trainable":
        """The torch network. Whoever asks for it may change it, so the predictor is made again afterwards."""
        if self._trainable is None:
            self._trainable = _trainable_class().from_predictor(self.predictor)
        self._predictor = None
        return self._trainable

    @property
    def is_fitted(self) -> bool:
        """Whether the model has been initialised or loaded."""
        return self._predictor is not None or self._trainable is not None

    @property
    def folding(self) -> Folding:
        """The model's text normalisation or, until there is a model, the standard one."""
        holder = self._trainable or (self._predictor and self._predictor.model)
        return holder.folding if holder else standard_folding()

    @property
    def batch_characters(self) -> int:
        """Characters in a batch: enough to sort by length, in too few Docs to set off garbage collection."""
        return 4 * batch_characters(self.device)

    def fit(self, texts: Sequence[str], resources: Resources, start: Model | None) -> None:
        """Replace the model with an untrained one. The arguments are those of `Trainable.fit`."""
        if not self.labels:
            raise InputError("The training data has no entities, so there are no labels to learn.")
        self._trainable = _trainable_class().fit(
            self.architecture, self.labels, texts, resources, start=start, device=self.device
        )
        self._predictor = None

    def set_labels(self, labels: Sequence[str]) -> None:
        """Rename the present labels to the first entries of `labels`, in order, and add the rest as new."""
        known, self.labels = len(self.labels), tuple(labels)
        if self._trainable:
            self.trainable.set_labels(labels)
        elif self._predictor:
            renamed = replace(self._predictor.model, labels=self.labels[:known])
            self._predictor = Predictor(renamed.with_labels(labels[known:]), self.device)

    def set_temperature(self, temperature: float) -> None:
        """Divide scores by `temperature`, to calibrate the probabilities, until training goes on."""
        if temperature != self.predictor.model.temperature:
            self._predictor = Predictor(replace(self.predictor.model, temperature=temperature), self.device)

    def __call__(self, inputs: Sequence, is_train: bool, drop: float = 0) -> tuple[Any, Callable[..., Any]]:
        """thinc's forward pass: returns the output and a callback for the backward pass.

        :param inputs: Texts, which give predictions, or with `is_train` samples, which give losses by name.
        :param drop: The dropout rate in training.
        """
        if not is_train:
            return self.predictor.predict(inputs, dictionary=self.dictionary), lambda _: None
        losses = self.trainable.loss(inputs, drop=drop)

        def backprop(_: Any = None) -> None:
            first, *rest = losses.values()
            sum(rest, first).backward()
            self._n_samples += len(inputs)

        return losses, backprop

    def finish_update(self, optimizer: Optimizer) -> None:
        """Have `optimizer` take a step on the mean gradient of the samples seen since the last one."""
        if not self._n_samples:
            return
        if isinstance(optimizer, TorchStepper):
            optimizer.step(self, scale=1 / self._n_samples)
        else:
            for name, parameter in self.trainable.parameters().items():
                if parameter.grad is not None:
                    gradient = torch2xp(parameter.grad / self._n_samples)
                    updated, _ = optimizer((self.id, name), torch2xp(parameter.data), gradient)  # type: ignore[arg-type]
                    parameter.data.copy_(xp2torch(updated, device=parameter.device))
        self.trainable.network.zero_grad()
        self._n_samples = 0

    @contextmanager
    def use_params(self, params: dict) -> Iterator[None]:
        """Within the block, tag and save with this model's entries in `params`, the optimizer's averages."""
        own = {name: value for (owner, name), value in params.items() if owner == self.id}
        if own:
            self._predictor = Predictor(self.trainable.to_model(own), self.device)
        try:
            yield
        finally:
            if own:
                self._predictor = None

    def to_device(self, device_type: str, device_id: int) -> None:
        """Move to thinc's "cpu", or to its "gpu" number `device_id`."""
        self.device = f"cuda:{device_id}" if device_type == "gpu" else "cpu"
        if self._trainable:
            self.trainable.network.to(self.device)
        elif self._predictor:
            self._predictor = Predictor(self._predictor.model, self.device)

    def dump(self, *, half: bool = False) -> dict[str, bytes]:
        """The saved files' contents by name. `half` stores the weights in 16 bits."""
        model = self.predictor.model if self.is_fitted else None
        return storage.dump(storage.Saved(self.labels, model, self.dictionary.to_bytes()), half=half)

    def restore(self, read: Callable[[str], bytes], *, origin: str) -> None:
        """Load the files that `read` gives by name. `origin` is the place to name in errors."""
        try:
            saved = storage.restore(self.architecture, read, origin=origin)
            self._predictor = Predictor(saved.model, self.device) if saved.model else None
        except MismatchedWeights as error:
            raise InputError(f"{origin} was not saved from the model that the config describes.") from error
        self.labels, self._trainable = saved.labels, None
        self.dictionary.from_bytes(saved.dictionary)

    def to_bytes(self) -> bytes:
        """All the saved files in one."""
        return srsly.msgpack_dumps(self.dump())

    def from_bytes(self, data: bytes) -> "TaggerShim":
        """Load what `to_bytes` gave."""
        self.restore(srsly.msgpack_loads(data).__getitem__, origin="ner")
        return self


def _trainable_class() -> type["Trainable"]:
    require_training_extra("Training")
    from ..nn.trainable import Trainable

    return Trainable
