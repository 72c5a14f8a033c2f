"""Saving a training run's state, so that it can be resumed."""

import io
from dataclasses import asdict, dataclass, field
from pathlib import Path
from pickle import UnpicklingError

import torch
from thinc.api import Optimizer

from ..errors import InputError
from ..files import replacing
from ..pipeline.component import Recognizer
from .optimizer import TorchOptimizer

CHECKPOINT = "checkpoint.pt"


@dataclass
class Progress:
    """How far a training run has come.

    :param steps: Updates so far.
    :param seconds: Training time so far, across resumptions.
    :param best_step: The step that patience is counted from: that of the best evaluation.
    :param finished: Whether the run came to its end, as opposed to stopping at a deadline.
    :param history: The (epoch, seconds, dev score) of each evaluation.
    """

    steps: int = 0
    seconds: float = 0.0
    best_step: int = 0
    finished: bool = False
    history: list[tuple[int, float, float]] = field(default_factory=list)

    def record(self, score: float, *, epoch: int) -> bool:
        """Add the dev `score` of `epoch` to the history, and return whether it is the best so far."""
        is_best = all(score > earlier for *_, earlier in self.history)
        self.history.append((epoch, self.seconds, score))
        # A model that finds nothing yet has not stalled, so patience does not run out on it.
        if is_best or max(earlier for *_, earlier in self.history) == 0:
            self.best_step = self.steps
        return is_best


class Checkpoint:
    """A file with all that changes in training, so that a resumed run ends as an unbroken one would.

    :param folder: Where the file goes.
    :param recognizer: The pipe that is being trained.
    :param optimizer: Its optimizer, which must be a `TorchOptimizer`.
    """

    def __init__(self, folder: Path, recognizer: Recognizer, optimizer: Optimizer) -> None:
        if not isinstance(optimizer, TorchOptimizer):
            raise InputError(
                "`spacy-bigcnn train` needs spacy-bigcnn.Optimizer.v1; use `spacy train` for others."
            )
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / CHECKPOINT
        self._recognizer, self._optimizer = recognizer, optimizer

    def save(self, progress: Progress) -> None:
        """Write `progress`, the labels, the weights, and the optimizer's and random generators' states."""
        ner = self._recognizer
        state = {
            "progress": asdict(progress),
            "labels": ner.labels,
            "trained_labels": ner.shim.trainable.trained_labels,
            "depth": len(ner.shim.trainable.network.inner),
            "weights": {name: parameter.data for name, parameter in ner.shim.trainable.parameters().items()},
            "optimizer": self._optimizer.state(ner.shim),
            "random": torch.get_rng_state(),
            "cuda_random": None if ner.shim.device == "cpu" else torch.cuda.get_rng_state(ner.shim.device),
        }
        content = io.BytesIO()  # Writing to a file itself, torch reports a full disk as an internal error.
        torch.save(state, content)
        with replacing(self.path) as path:
            path.write_bytes(content.getbuffer())

    def restore(self) -> Progress:
        """Put the saved state back and return its progress, or a fresh `Progress` if there is no file."""
        if not self.path.exists():
            return Progress()
        try:
            state = torch.load(self.path, map_location="cpu", weights_only=True)
        except (RuntimeError, UnpicklingError, EOFError, OSError):
            raise InputError(f"{self.path} is damaged, so this run cannot be resumed.") from None
        ner = self._recognizer
        for label in state["labels"]:
            ner.add_label(label)
        ner.shim.trainable.trained_labels = state["trained_labels"]
        ner.shim.trainable.network.deepen(state["depth"])
        ner.shim.trainable.network.load_state_dict(state["weights"], strict=False)
        self._optimizer.load(ner.shim, state["optimizer"])
        torch.set_rng_state(state["random"])
        if state["cuda_random"] is not None and ner.shim.device != "cpu":
            torch.cuda.set_rng_state(state["cuda_random"], ner.shim.device)
        return Progress(**state["progress"])
