"""From texts to entities with a trained model."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from .crf.lattice import Lattice
from .crf.transitions import Transitions
from .decoding.calibration import fit_temperature
from .decoding.constraints import Constraints, build_mask
from .decoding.decode import Prediction, decode
from .decoding.dictionary import Dictionary
from .decoding.merging import merge
from .decoding.nesting import InnerLevel
from .decoding.patterns import add_patterns
from .decoding.sections import predict_in_sections, section_length
from .errors import require_training_extra
from .model import Model
from .runtime.compiled import CompiledNetwork
from .samples import Sample
from .tags import count_tags
from .text.folding import LINE_BREAK
from .text.texts import Texts, ranges
from .text.windows import Windows


class Emitter(Protocol):
    """Computes the network's emission scores, with the compiled runtime or with torch."""

    def __call__(self, batches: Iterable[Texts]) -> Iterable[np.ndarray]:
        """The emissions (chars, tags) of each batch of folded texts, which come longest first."""


def batch_characters(device: str) -> int:
    """How many characters the network takes at once on `device`. On a CPU, the activations fit in cache."""
    return 2_048 if device == "cpu" else 32_768


class Predictor:
    """Tags with one model, and never changes, so threads may share it.

    :param model: A trained model.
    :param device: "cpu", or a torch device such as "cuda:0". Torch is imported only if the
        compiled runtime does not cover the model on that device.
    """

    def __init__(self, model: Model, device: str = "cpu") -> None:
        self.model, self.device = model, device
        self._emit: Emitter
        if device == "cpu" and CompiledNetwork.supports(model.architecture):
            self._emit = CompiledNetwork(model)
        else:
            require_training_extra("This model, or a GPU,")
            from .nn.inference import TorchNetwork

            self._emit = TorchNetwork(model, device)
        self._n_tags = count_tags(len(model.labels))
        self._transitions, *inner = (self._load_transitions(head) for head in model.heads)
        biases = (model.weights[f"{head}parent_bias"].astype(np.float32) for head in model.heads[1:])
        self._inner = [(bias / model.temperature, transitions) for bias, transitions in zip(biases, inner)]
        self._frozen = [
            (Predictor(earlier, device), {model.labels[n] for n in network.label_indexes})
            for earlier, network in zip(model.frozen_models(), model.frozen)
        ]

    def _load_transitions(self, head: str) -> Transitions:
        scores = (self.model.weights[f"{head}crf.{name}transitions"] for name in ("start_", "", "end_"))
        return Transitions.from_parameters(*scores).tempered(self.model.temperature)

    @property
    def is_nested(self) -> bool:
        """Whether it finds entities inside entities."""
        return bool(self._inner)

    def predict(
        self,
        texts: Sequence[str],
        constraints: Mapping[int, Constraints] | None = None,
        *,
        dictionary: Dictionary | None = None,
        patterns: bool = False,
        threshold: float = 0,
        candidates_above: float | None = None,
    ) -> list[Prediction]:
        """The entities of each text.

        :param constraints: By index in `texts`. Their entities come back among the predicted ones.
        :param dictionary: Terms that are always, preferably or never entities.
        :param patterns: Also find PHONE, EMAIL, URL and ID_NUMBER, by their form.
        :param threshold: Entities that score less are dropped.
        :param candidates_above: Also list every span with more than this probability.
        """
        constraints, length = constraints or {}, section_length(self._n_tags)

        def predict_batch(texts: Sequence[str], constraints: Mapping[int, Constraints]) -> list[Prediction]:
            folded = self.model.folding(texts)
            matches = dictionary.matches(folded) if dictionary else None
            matches = add_patterns(folded, matches) if patterns else matches

            def decode_with(predictor: Predictor) -> list[Prediction]:
                lattice, inner = predictor._lattices(folded, constraints)
                return decode(
                    lattice,
                    predictor.model.labels,
                    inner=inner,
                    matches=matches,
                    threshold=threshold,
                    candidates_above=candidates_above,
                )

            if not self._frozen:
                return decode_with(self)
            frozen = [(decode_with(predictor), labels) for predictor, labels in self._frozen]
            return [
                merge(latest, [(predictions[n], labels) for predictions, labels in frozen])
                for n, latest in enumerate(decode_with(self))
            ]

        if max(map(len, texts), default=0) <= length:
            return predict_batch(texts, constraints)
        short = predict_batch(
            [text if len(text) <= length else "" for text in texts],
            {n: each for n, each in constraints.items() if len(texts[n]) <= length},
        )
        return [
            predict_in_sections(
                lambda section, own: predict_batch([section], {0: own})[0],
                text,
                constraints.get(n, Constraints()),
                length=length,
                window=self.model.architecture.window,
            )
            if len(text) > length
            else short[n]
            for n, text in enumerate(texts)
        ]

    def lattice(self, texts: Texts) -> Lattice:
        """The scores of all outermost tag paths through the folded `texts`."""
        return self._lattices(texts, {})[0]

    def _lattices(
        self, texts: Texts, constraints: Mapping[int, Constraints]
    ) -> tuple[Lattice, list[InnerLevel]]:
        emissions, levels = self.emissions(texts), []
        if self._inner:
            emissions, *inner = map(np.ascontiguousarray, np.hsplit(emissions, 1 + len(self._inner)))
            # Earlier pipes' entities constrain only the outermost level, but token edges constrain all.
            allowed = build_mask(
                texts, self.model.labels, {n: each._replace(entities=()) for n, each in constraints.items()}
            )
            levels = [InnerLevel(own, *head, allowed) for own, head in zip(inner, self._inner)]
        allowed = build_mask(texts, self.model.labels, constraints)
        return Lattice(emissions, allowed, texts.offsets, self._transitions), levels

    def emissions(self, texts: Texts) -> np.ndarray:
        """The network's score for each character of the folded `texts` and each tag, level by level."""
        size = self.model.architecture.window
        if len(texts) == 1 and 0 < len(texts.codes) <= size and LINE_BREAK not in texts.codes:
            (emissions,) = self._emit([texts])
        else:
            windows = Windows.plan(texts, size)
            emissions = np.empty((len(texts.codes), self._n_tags * (1 + len(self._inner))), np.float32)
            batches = windows.batches(batch_characters(self.device))
            for batch, result in zip(batches, self._emit(batch.read(texts) for batch in batches)):
                emissions[ranges(batch.kept_starts, batch.kept_ends)] = result[batch.kept_rows()]
        if self.model.temperature != 1:
            emissions /= self.model.temperature
        return emissions

    def best_temperature(self, samples: Sequence[Sample]) -> float:
        """The temperature that calibrates the scores on fully annotated, held-out `samples`."""
        texts, labels = self.model.folding([sample.text for sample in samples]), self.model.labels
        gold = {
            (offset + start, offset + end, labels.index(label))
            for offset, sample in zip(texts.offsets.tolist(), samples)
            for start, end, label in sample.entities
            if label in labels
        }
        return fit_temperature(self.lattice(texts).tempered(1 / self.model.temperature), gold)

    def __reduce__(self) -> tuple[Any, ...]:
        return Predictor, (self.model, self.device)
