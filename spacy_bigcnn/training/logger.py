"""The console output of a training run."""

import sys
from collections.abc import Callable
from typing import IO, Any

from spacy.language import Language
from tqdm import tqdm


class _Log:
    """A line for each evaluation, with every loss by itself: spaCy's console logger shows one a pipe."""

    def __init__(self, nlp: Language, stdout: IO, stderr: IO) -> None:
        self._stdout = stdout
        steps = nlp.config.interpolate()["training"]["eval_frequency"]
        self._bar = tqdm(
            total=steps, desc="Until the next evaluation", leave=False, disable=None, file=stderr
        )

    def step(self, info: dict[str, Any] | None) -> None:
        if info is None:
            self._bar.update()
            return
        losses = "  ".join(f"loss {name} {loss:9.1f}" for name, loss in info["losses"].items())
        self._bar.reset()
        self._bar.write(
            f"epoch {info['epoch'] + 1:3}  step {info['step']:6}  {info['seconds']:5} s  {losses}  "
            f"dev {100 * info['score']:5.2f}",
            file=self._stdout,
        )
        self._stdout.flush()

    def close(self) -> None:
        self._bar.close()


def _set_up(nlp: Language, stdout: IO = sys.stdout, stderr: IO = sys.stderr) -> tuple[Callable, Callable]:
    log = _Log(nlp, stdout, stderr)
    return log.step, log.close


def make_logger() -> Callable:
    """For `[training.logger]`: a progress bar, and a line for each evaluation with every loss."""
    return _set_up
