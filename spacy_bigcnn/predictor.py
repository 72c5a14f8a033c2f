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
from .errors import require_training_extra
from .model import Model
from .runtime.compiled import CompiledNetwork
from .samples import Sample
from .text.folding import LINE_BREAK
from .text.texts import Texts, ranges
from .text.windows import Windows


class Emitter(Protocol):
    """A network, however it is computed."""

    def __call__(self, batches: Iterable[Texts]) -> Iterable[np.ndarray]:
        """The emissions (chars, tags) of each batch of folded texts, which come longest first."""


def batch_characters(device: str) -> int:
    """How much text the network takes at once. On a CPU, this keeps its activations in cache."""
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
        scores = (model.weights[f"crf.{name}transitions"] for name in ("start_", "", "end_"))
        self._transitions = Transitions.from_parameters(*scores).tempered(model.temperature)

    def predict(
        self,
        texts: Sequence[str],
        constraints: Mapping[int, Constraints] | None = None,
        *,
        dictionary: Dictionary | None = None,
        threshold: float = 0,
        candidates_above: float | None = None,
    ) -> list[Prediction]:
        """The entities of each text.

        :param constraints: By index in `texts`. Their entities come back among the predicted ones.
        :param dictionary: Terms that are always, preferably or never entities.
        :param threshold: Entities that score less are dropped.
        :param candidates_above: Also list every span with more than this probability.
        """
        folded = self.model.folding(texts)
        return decode(
            self.lattice(folded, constraints),
            self.model.labels,
            matches=dictionary.matches(folded) if dictionary else None,
            threshold=threshold,
            candidates_above=candidates_above,
        )

    def lattice(self, texts: Texts, constraints: Mapping[int, Constraints] | None = None) -> Lattice:
        """The scores of all tag paths through the folded `texts` that the `constraints` allow."""
        allowed = build_mask(texts, self.model.labels, constraints or {})
        return Lattice(self.emissions(texts), allowed, texts.offsets, self._transitions)

    def emissions(self, texts: Texts) -> np.ndarray:
        """(chars, tags): the network's score for each tag at each character of the folded `texts`."""
        size = self.model.architecture.window
        if len(texts) == 1 and 0 < len(texts.codes) <= size and LINE_BREAK not in texts.codes:
            (emissions,) = self._emit([texts])
        else:
            windows = Windows.plan(texts, size)
            emissions = np.empty((len(texts.codes), len(self.model.weights["output.bias"])), np.float32)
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
