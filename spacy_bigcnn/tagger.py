import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .crf.lattice import Lattice, Posterior
from .errors import InputError
from .features.base import Feature, Resources
from .features.folding import Folding, standard_folding
from .features.texts import Texts
from .inference.calibration import fit_temperature
from .inference.constraints import Given, build_mask
from .inference.decoding import Prediction, decode
from .inference.dictionary import Dictionary
from .inference.runtime import BATCH_CHARACTERS, Runtime, to_tensors
from .inference.windows import Windows, split_sample
from .nn.contrastive import ContrastiveLoss
from .nn.embeddings import Embedding
from .nn.encoders import Encoder
from .nn.inheriting import inherit
from .nn.layout import Layout
from .nn.network import Network
from .samples import Sample
from .tags import count_tags

_NOT_FITTED = "The `ner` pipe has no weights: train it, or call nlp.initialize() with examples."


@dataclass(eq=False)
class Tagger:
    """Labels, features and a network. The fields come from the config; `fit` or loading supplies the rest."""

    features: dict[str, Feature]
    encoder: Callable[..., Encoder]
    losses: dict[str, Callable[..., ContrastiveLoss]] = field(default_factory=dict)
    width: int | None = None
    window: int = 256
    mixed_precision: bool = False
    int8: bool = True
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))

    def __post_init__(self) -> None:
        self.labels: list[str] = []
        self.temperature = 1.0
        self.dictionary = Dictionary(self.labels)
        self.predecessor: Tagger | None = None
        self._network: Network | None = None
        self._runtime: Runtime | None = None

    @property
    def is_fitted(self) -> bool:
        return self._network is not None

    @property
    def network(self) -> Network:
        if self._network is None:
            raise InputError(_NOT_FITTED)
        return self._network

    @property
    def folding(self) -> Folding:
        if self.dictionary.folding is None:
            raise InputError(_NOT_FITTED)
        return self.dictionary.folding

    @property
    def batch_characters(self) -> int:
        """Enough text at once to sort by length, and few enough Docs not to wake the garbage collector."""
        return 4 * BATCH_CHARACTERS[self.device.type]

    def assemble(self, folding: Folding, embeddings: Mapping[str, Embedding]) -> None:
        self.dictionary.folding = folding
        self._network = Network(
            embeddings=embeddings,
            projections={name: f.projection for name, f in self.features.items() if f.projection},
            width=self.width,
            encoder=self.encoder,
            losses=self.losses,
            n_tags=count_tags(len(self.labels)),
        ).to(self.device)
        self.weights_changed()

    def fit(self, texts: Sequence[str], resources: Resources, *, start: "Tagger | None" = None) -> None:
        """Fit the features and draw weights, or take both from `start`, apart from its labels."""
        if not self.labels:
            raise InputError("The training data has no entities, so there are no labels to learn.")
        folding = start.folding if start else standard_folding()
        folded = folding(texts)
        windows = Windows.plan(folded, self.window).read(folded)
        embeddings = {}
        for name, feature in self.features.items():
            if start and name in self.inherited_features(start):
                feature.inherit(start.features[name], windows)
                embeddings[name] = feature.embedding()
            else:
                embeddings[name] = feature.fit(windows, folding, resources)
        self.assemble(folding, embeddings)
        if start:
            inherit(self.network, start.network)

    def inherited_features(self, start: "Tagger | None") -> set[str]:
        """The names of the features that `start` supplies."""
        theirs = start.features if start else {}
        return {name for name, feature in self.features.items() if type(theirs.get(name)) is type(feature)}

    def resources_needed(self, start: "Tagger | None" = None) -> set[str]:
        inherited = self.inherited_features(start)
        return {need for name, f in self.features.items() if name not in inherited for need in f.resources}

    def split(self, sample: Sample) -> list[Sample]:
        """A long sample in pieces that can be batched like sentences."""
        return split_sample(sample, self.folding if self.is_fitted else standard_folding(), self.window)

    def rename_labels(self, renames: Mapping[str, str]) -> None:
        self.labels[:] = [renames.get(label, label) for label in self.labels]
        self.dictionary.rename_labels(renames)
        if self.predecessor:
            self.predecessor.labels = list(self.labels)

    def add_labels(self, labels: Iterable[str]) -> None:
        if new := sorted(set(labels) - set(self.labels)):
            self.labels += new
            if self.is_fitted:
                self.network.grow(count_tags(len(self.labels)))
                self.weights_changed()
            if self.predecessor:
                self.predecessor.add_labels(new)

    def remember_weights(self) -> None:
        """Keep a copy, which from now on supplies the labels that a sample was not annotated for."""
        predecessor = copy.copy(self)
        predecessor.labels, predecessor._network = list(self.labels), copy.deepcopy(self.network)
        predecessor.temperature, predecessor.predecessor = 1.0, None
        self.predecessor = predecessor

    def weights_changed(self) -> None:
        self._runtime = None

    def to(self, device: torch.device) -> None:
        self.device = device
        if self.is_fitted:
            self.network.to(device)
            self.weights_changed()

    def autocast(self) -> torch.autocast:
        """bfloat16 for matrix products, if the config allows it and the hardware has it."""
        return torch.autocast(
            self.device.type, torch.bfloat16, self.mixed_precision and _has_bfloat16(self.device)
        )

    def loss(self, samples: Sequence[Sample], *, drop: float = 0) -> dict[str, Tensor]:
        """The CRF's loss and each extra one, summed over the samples."""
        self.weights_changed()
        texts = self.folding([sample.text for sample in samples])
        windows = Windows.plan(texts, self.window)
        read = windows.read(texts)
        inputs = {name: feature(read, training=True) for name, feature in self.features.items()}
        with self.autocast():
            emissions, losses = self.network.train()(
                to_tensors(inputs, self.device),
                Layout(read.lengths, self.device),
                drop=drop,
                codes=torch.from_numpy(read.codes).to(self.device) if self.losses else None,
            )
        if len(read.codes) > len(texts.codes):
            emissions = emissions[torch.from_numpy(windows.kept_rows()).to(self.device)]
        allowed = np.concatenate([sample.allowed(self.labels) for sample in samples])
        teacher = self._teacher(samples, texts, allowed)
        return {"crf": self.network.crf.loss(emissions, allowed, texts.offsets, teacher), **losses}

    def _teacher(self, samples: Sequence[Sample], texts: Texts, allowed: np.ndarray) -> np.ndarray | None:
        partial = [sample.annotated is not None and self.predecessor is not None for sample in samples]
        if not any(partial) and all(sample.soft is None for sample in samples):
            return None
        teacher = np.concatenate([sample.tag_probabilities(self.labels) for sample in samples])
        if self.predecessor and any(partial):
            rows = np.repeat(partial, texts.lengths)
            teacher[rows] = Posterior(self.predecessor.lattice(texts)._replace(allowed=allowed)).tags[rows]
        return teacher

    def lattice(self, texts: Texts, given: Mapping[int, Given] | None = None) -> Lattice:
        runtime = self._runtime
        if runtime is None:
            runtime = Runtime(
                self.network, self.features, window=self.window, temperature=self.temperature, int8=self.int8
            )
            self._runtime = runtime
        allowed = build_mask(texts, self.labels, given or {})
        return Lattice(runtime.emissions(texts), allowed, texts.offsets, runtime.moves)

    def predict(
        self,
        texts: Sequence[str],
        given: Mapping[int, Given] | None = None,
        *,
        threshold: float = 0,
        candidates_above: float | None = None,
    ) -> list[Prediction]:
        """`given` is by index in `texts`; its entities come back among the predicted ones."""
        folded = self.folding(texts)
        return decode(
            self.lattice(folded, given),
            self.labels,
            matches=self.dictionary.matches(folded) if self.dictionary else None,
            threshold=threshold,
            candidates_above=candidates_above,
        )

    def calibrate(self, samples: Sequence[Sample]) -> None:
        """Fit the temperature of the scores on fully annotated, held-out samples."""
        self.temperature = 1.0
        self.weights_changed()
        texts = self.folding([sample.text for sample in samples])
        gold = {
            (offset + start, offset + end, self.labels.index(label))
            for offset, sample in zip(texts.offsets.tolist(), samples)
            for start, end, label in sample.entities
            if label in self.labels
        }
        self.temperature = fit_temperature(self.lattice(texts), gold)
        self.weights_changed()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_runtime": None}


def _has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16 itself. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
