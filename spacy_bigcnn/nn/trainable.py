"""The model that learns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from ..crf.lattice import Posterior
from ..features.base import Resources
from ..model import Architecture, FrozenNetwork, Model
from ..predictor import Predictor
from ..samples import Sample
from ..text.folding import Folding, standard_folding
from ..text.texts import Texts
from ..text.windows import Windows
from .basics import autocast, to_device
from .glyphs import GlyphEmbedding
from .inheriting import inherit
from .nesting import InnerHead
from .network import Network


class Trainable:
    """A torch network with its labels and features. `to_model` gives what it has learned so far.

    :param architecture: With its features fitted.
    :param labels: In the order of their tags.
    :param folding: What the text goes through before the features read it.
    :param device: The torch device to train on.
    """

    def __init__(
        self, architecture: Architecture, labels: Sequence[str], folding: Folding, device: str
    ) -> None:
        self.architecture, self.labels, self.folding = architecture, tuple(labels), folding
        self.network = Network(architecture, len(labels)).to(device)
        self._temperature = 1.0
        self._old_predictor: Predictor | None = None
        self._resumed: Model | None = None
        self.trained_labels: set[int] = set()
        """The indexes of the labels that any sample so far was annotated for."""

    @classmethod
    def fit(
        cls,
        architecture: Architecture,
        labels: Sequence[str],
        texts: Sequence[str],
        resources: Resources,
        *,
        start: Model | None,
        device: str,
    ) -> "Trainable":
        """An untrained model, with its features fitted to the training `texts`.

        :param resources: Pretrained vectors and the like, for the features.
        :param start: A trained model to start from. It gives the features that have the same names, and
            all weights but those that depend on the labels.
        """
        architecture = architecture.with_new_features()
        folding = start.folding if start else standard_folding()
        folded = folding(texts)
        windows = Windows.plan(folded, architecture.window).read(folded)
        inherited = architecture.inherited_features(start)
        weights: dict[str, np.ndarray] = {}
        for name, feature in architecture.features.items():
            if start and name in inherited:
                feature.inherit(start.architecture.features[name], windows)
            else:
                initial = feature.fit(windows, folding, resources, _numpy_generator())
                weights |= {f"embeddings.{name}.{key}": array for key, array in initial.items()}
        trainable = cls(architecture, labels, folding, "cpu")
        network = trainable.network
        network.set_weights(weights)
        for name, embedding in network.embeddings.items():
            if isinstance(embedding, GlyphEmbedding) and name not in inherited:
                embedding.standardize(*map(torch.from_numpy, architecture.features[name](windows)))
        if start:
            inherit(network, Network.from_model(start, "cpu"))
        network.to(device)
        return trainable

    @classmethod
    def from_predictor(cls, predictor: Predictor) -> "Trainable":
        """Resume training from the model of `predictor`.

        Where a sample is annotated for only some labels, `predictor` gives soft targets for the others.
        Labels that no sample is annotated for stay with a frozen copy of the network that tags them now.
        """
        model = predictor.model
        trainable = cls(model.architecture, model.labels, model.folding, predictor.device)
        trainable.network.deepen(len(model.heads) - 1)
        trainable.network.set_weights(model.weights)
        trainable._temperature = model.temperature
        trainable._old_predictor, trainable._resumed = predictor, model
        return trainable

    def to_model(self, replacements: Mapping[str, Any] | None = None) -> Model:
        """A model with a copy of the current weights.

        :param replacements: Values to use in place of some weights, by name, such as their running averages.
        """
        weights = dict(self._fixed_weights)
        for name, parameter in self.parameters().items():
            weights[name] = _copy(
                torch.as_tensor((replacements or {}).get(name, parameter)).view_as(parameter)
            )
        return Model(self.architecture, self.labels, self.folding, weights, self._temperature, self._frozen())

    def _frozen(self) -> tuple[FrozenNetwork, ...]:
        if self._resumed is None:
            return ()
        if not self.trained_labels:
            return self._resumed.frozen
        return self._resumed.freeze(set(range(len(self._resumed.labels))) - self.trained_labels)

    @cached_property
    def _fixed_weights(self) -> dict[str, np.ndarray]:
        """Copied only once, since a table that is not trained may be large."""
        return {name: _copy(p) for name, p in self.network.named_parameters() if not p.requires_grad}

    def parameters(self) -> dict[str, nn.Parameter]:
        """The weights that are trained, by name."""
        return {name: p for name, p in self.network.named_parameters() if p.requires_grad}

    def set_labels(self, labels: Sequence[str]) -> None:
        """Rename the current labels to the first of `labels`, in order, and add tags for the rest."""
        if len(labels) > len(self.labels):
            self.network.grow(len(labels))
        self.labels = tuple(labels)

    def loss(self, samples: Sequence[Sample], *, drop: float = 0) -> dict[str, Tensor]:
        """The CRF's loss and each contrastive one, summed over the `samples`, at the dropout rate `drop`."""
        self.network.deepen(max(sample.depth for sample in samples))
        self.trained_labels.update(
            n
            for n, label in enumerate(self.labels)
            if any(sample.annotated is None or label in sample.annotated for sample in samples)
        )
        texts = self.folding([sample.text for sample in samples])
        windows = Windows.plan(texts, self.architecture.window)
        windowed, rng = windows.read(texts), _numpy_generator()
        inputs = {name: feature(windowed, rng) for name, feature in self.architecture.features.items()}
        if not self.network.training:
            self.network.train()
        with autocast(self.network.device, enabled=self.architecture.mixed_precision):
            emissions, losses = self.network(inputs, windowed.lengths, drop=drop, codes=windowed.codes)
        if len(windowed.codes) > len(texts.codes):  # Windows overlap, so some characters were read twice.
            emissions = emissions[to_device(windows.kept_rows(), self.network.device)]
        allowed = np.concatenate([sample.allowed(self.labels) for sample in samples])
        teacher = self._teacher(samples, texts, allowed)
        outer, *inner = emissions.split(allowed.shape[1], dim=1)
        losses = {"crf": self.network.crf.loss(outer, allowed, texts.offsets, teacher), **losses}
        if inner_losses := list(self._inner_losses(inner, list(zip(texts.offsets.tolist(), samples)))):
            losses["inner"] = torch.stack(inner_losses).sum()
        return losses

    def _inner_losses(
        self, emissions: Sequence[Tensor], placed: list[tuple[int, Sample]]
    ) -> Iterator[Tensor]:
        """Each level's loss. `placed` holds each sample with its offset in the batch."""
        for head, level_emissions in zip(self.network.inner, emissions):
            contents = [(offset, *pair) for offset, sample in placed for pair in sample.contents()]
            if not contents:
                return
            parents = [
                (offset + e.start, offset + e.end, self.labels.index(e.label)) for offset, e, _ in contents
            ]
            placed = [(offset + parent.start, sample) for offset, parent, sample in contents]
            yield cast(InnerHead, head).loss(
                level_emissions, np.array(parents), [sample for _, sample in placed], self.labels
            )

    def _teacher(self, samples: Sequence[Sample], texts: Texts, allowed: np.ndarray) -> np.ndarray | None:
        """(chars, tags): soft targets, with zeros for the samples that have none."""
        partial = [sample.annotated is not None and self._old_predictor is not None for sample in samples]
        if not any(partial) and all(sample.soft is None for sample in samples):
            return None
        teacher = np.concatenate([sample.tag_probabilities(self.labels) for sample in samples])
        if self._old_predictor and any(partial):
            old = self._old_predictor.model
            if len(old.labels) < len(self.labels) or old.temperature != 1:
                grown = replace(old.with_labels(self.labels[len(old.labels) :]), temperature=1.0)
                self._old_predictor = Predictor(grown, self._old_predictor.device)
            rows = np.repeat(partial, texts.lengths)
            teacher[rows] = Posterior(self._old_predictor.lattice(texts)._replace(allowed=allowed)).tags[rows]
        return teacher


def _copy(weight: Tensor) -> np.ndarray:
    """A numpy copy. A view would dangle once torch moves the tensor to shared memory for another process."""
    return weight.detach().to("cpu", copy=True).numpy()


def _numpy_generator() -> np.random.Generator:
    """Seeded from torch's generator, so that a checkpoint has only that one to save."""
    return np.random.default_rng(int(torch.randint(2**62, ())))
