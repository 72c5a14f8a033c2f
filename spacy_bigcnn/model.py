"""A model as plain data: what the config says, and what training has made of it."""

import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field, replace

import numpy as np

from .features.base import Feature
from .specs import ModuleSpec
from .tags import TAGS_PER_LABEL, count_tags
from .text.folding import Folding

Weights = Mapping[str, np.ndarray]

# The weights that have an entry for each tag, at each level of nesting, with the axes that run over the tags.
_TAG_AXES = {
    "output.weight": (0,),
    "output.bias": (0,),
    "parent_bias": (0, 1),
    "crf.start_transitions": (0,),
    "crf.transitions": (0, 1),
    "crf.end_transitions": (0,),
}
# A new label starts out all but impossible, so that adding it changes no prediction.
_NEW_TAG_BIAS = -10.0


@dataclass(frozen=True)
class Architecture:
    """The `[components.ner.model]` block of a config.

    :param features: What the network reads about each character, by name.
    :param encoder: What puts the features' embeddings in context.
    :param losses: Contrastive losses to train with beside the CRF's, by name.
    :param width: Of the encoder's input. None stands for the embeddings' total width.
    :param window: The most characters that the encoder reads at once, not counting context around a cut.
    :param mixed_precision: Train in bfloat16 where the hardware has it.
    :param int8: On a CPU, tag with 8-bit matrix products where the runtime has them.
    """

    features: Mapping[str, Feature]
    encoder: ModuleSpec
    losses: Mapping[str, ModuleSpec] = field(default_factory=dict)
    width: int | None = None
    window: int = 256
    mixed_precision: bool = False
    int8: bool = True

    def inherited_features(self, start: "Model | None") -> set[str]:
        """The names of the features that the model `start` has too, with the same class, and passes on."""
        theirs = start.architecture.features if start else {}
        return {name for name, feature in self.features.items() if type(theirs.get(name)) is type(feature)}

    def resources_needed(self, start: "Model | None" = None) -> set[str]:
        """The settings of `[initialize.components.ner]` that features not inherited from `start` read."""
        inherited = self.inherited_features(start)
        return {need for name, f in self.features.items() if name not in inherited for need in f.resources}

    def with_new_features(self) -> "Architecture":
        """A copy to fit or load features into, so that models made from this one stay as they are."""
        return replace(self, features={name: replace(f) for name, f in self.features.items()})


@dataclass(frozen=True)
class FrozenNetwork:
    """An earlier state of a model's network, which goes on tagging the labels not trained since.

    :param label_indexes: Which of the model's labels it answers for.
    :param weights: The network's as they were. They may have tags for only the first of the labels.
    :param temperature: What its scores were calibrated with.
    """

    label_indexes: frozenset[int]
    weights: Weights
    temperature: float


@dataclass(frozen=True)
class Model:
    """All that a saved pipeline holds, but for the user's dictionary. It never changes.

    :param architecture: With its features fitted.
    :param labels: In the order of their tags.
    :param folding: What the text goes through before the features read it.
    :param weights: The network's, by the names of its torch parameters.
    :param temperature: What all scores are divided by, to calibrate the probabilities.
    :param frozen: Networks that answer for some labels in place of `weights`, so that training on other
        labels cannot damage those. They read the same features.
    """

    architecture: Architecture
    labels: tuple[str, ...]
    folding: Folding
    weights: Weights
    temperature: float = 1.0
    frozen: tuple[FrozenNetwork, ...] = ()

    @property
    def heads(self) -> list[str]:
        """The prefix of the weights' names for each level of nesting, outermost first."""
        depth = sum(name.endswith(".parent_bias") for name in self.weights)
        return ["", *(f"inner.{n}." for n in range(depth))]

    def frozen_models(self) -> list["Model"]:
        """Each of the `frozen` networks as a model of its own, with the labels that it has tags for."""
        return [
            replace(
                self,
                labels=self.labels[: len(network.weights["output.bias"]) // TAGS_PER_LABEL],
                weights=network.weights,
                temperature=network.temperature,
                frozen=(),
            )
            for network in self.frozen
        ]

    def freeze(self, label_indexes: Set[int]) -> tuple[FrozenNetwork, ...]:
        """The networks that answer for the labels at `label_indexes` now, each with its share of those."""
        # Labels that were added but never trained have no output weights yet. Their tags are cut off, since
        # they would take a little probability from the others.
        n_tags = len(np.trim_zeros(self.weights["output.weight"].any(axis=1), "b"))
        weights = {
            name: weight[
                tuple(slice(n_tags if axis in tag_axes(name) else None) for axis in range(weight.ndim))
            ]
            for name, weight in self.weights.items()
        }
        trained = frozenset(range(n_tags // TAGS_PER_LABEL))
        latest = (trained & label_indexes).difference(*(network.label_indexes for network in self.frozen))
        networks = [replace(each, label_indexes=each.label_indexes & label_indexes) for each in self.frozen]
        networks.append(FrozenNetwork(latest, weights, self.temperature))
        return tuple(network for network in networks if network.label_indexes)

    def with_labels(self, new: Iterable[str]) -> "Model":
        """A copy with the `new` labels added, which it does not predict until it is trained."""
        labels = (*self.labels, *new)
        return replace(self, labels=labels, weights={**self.weights, **grow_tags(self.weights, len(labels))})


def tag_axes(name: str) -> tuple[int, ...]:
    """The axes of the weight `name` that have an entry for each tag; none for most weights."""
    return _TAG_AXES.get(re.sub(r"^inner\.\d+\.", "", name), ())


def grow_tags(weights: Weights, n_labels: int) -> dict[str, np.ndarray]:
    """Pad the `weights` that have `tag_axes` to the tags of `n_labels` labels, and return only those."""
    added = count_tags(n_labels) - len(weights["output.bias"])
    return {
        name: np.pad(
            weight,
            [(0, added * (axis in tag_axes(name))) for axis in range(weight.ndim)],
            constant_values=_NEW_TAG_BIAS if name.endswith("output.bias") else 0,
        )
        for name, weight in weights.items()
        if tag_axes(name)
    }
