"""The output folder of `train` or `distill`: its lock, its model, and the run that is under way."""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from thinc.api import Config

from ..corpus import Record, write_docbin
from ..errors import InputError
from ..files import replace_folder, replacing
from .loop import BEST, train_once
from .presets import make_config


class OutputFolder:
    """The folder at `path` that a run trains into.

    The result is `best`, its `model-best`. All that an unfinished run needs is in `work`, which is deleted
    when the run ends.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.best, self.work = path, path / BEST, path / ".run"
        self._settings = self.work / "settings.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out. The system frees the lock when the process ends, however it ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise InputError(f"Another run is training into {self.path}; give another --output.") from None
        with lock:
            yield

    def check(self, inputs: Iterable[Path | None], *, overwrite: bool) -> None:
        """Refuse to replace a model without `overwrite`, or a folder that holds one of the `inputs`."""
        if self.best.exists() and not overwrite:
            unfinished = ", --resume to go on with it" if self._settings.exists() else ""
            raise InputError(
                f"{self.best} exists. Give another --output{unfinished}, or --overwrite to replace it."
            )
        for path in filter(None, inputs):
            for folder in (self.best, self.work):
                if path.resolve().is_relative_to(folder.resolve()):
                    raise InputError(f"{path} is inside {folder}, which training replaces; move it.")

    def start(
        self,
        config: Config,
        train: Sequence[Record],
        dev: Sequence[Record],
        *,
        chosen: Iterable[str],
        arguments: Mapping[str, Any],
    ) -> None:
        """Store a new run's `config` and its `train` and `dev` records, in place of any unfinished run.

        :param chosen: The dotted names of the settings that the user overrode.
        :param arguments: The command's arguments, as JSON values, for `check_resumable` to compare with.
        """
        shutil.rmtree(self.work, ignore_errors=True)
        write_docbin(train, self.work / "train.spacy")
        write_docbin(dev, self.work / "dev.spacy")
        config.to_disk(self.work / "config.cfg", interpolate=False)
        settings = {"chosen": list(chosen), "arguments": arguments, "has_earlier_model": self.best.exists()}
        with replacing(self._settings) as path:
            path.write_text(json.dumps(settings), "utf-8")

    def check_resumable(self, arguments: Mapping[str, Any]) -> None:
        """Refuse any of the `arguments` that the unfinished run was not started with."""
        if not self._settings.exists():
            raise InputError(f"{self.path} holds no unfinished run to resume.")
        started_with = self._stored()["arguments"]
        for name, value in arguments.items():
            if name not in started_with or value != started_with[name]:
                raise InputError(
                    f"{name} is not what the run in {self.path} was started with. "
                    "Resume it as it was, or start again with --overwrite in place of --resume."
                )

    @property
    def best_so_far(self) -> Path:
        """Where training saves each better model: in `work` if that spares an earlier run's, else `best`."""
        return self.work / BEST if self._stored()["has_earlier_model"] else self.best

    def finish(self, *, gpu_id: int) -> None:
        """Train the stored run to its end on GPU `gpu_id`, or the CPU for -1, and publish its best model."""
        config = Config().from_disk(self.work / "config.cfg", interpolate=False)
        config["paths"].update({split: str(self.work / f"{split}.spacy") for split in ("train", "dev")})
        best = self.best_so_far
        train_once(config, self.work, best=best, gpu_id=gpu_id, chosen=self._stored()["chosen"])
        self.publish(best)

    def publish(self, model: Path) -> None:
        """Move the pipeline folder `model` to `best`, and delete the run's working files."""
        if model != self.best and model.exists():
            replace_folder(self.best, model)
        shutil.rmtree(self.work)

    def _stored(self) -> dict[str, Any]:
        return json.loads(self._settings.read_text("utf-8"))


def train_on_records(
    folder: Path,
    preset: str,
    overrides: Mapping[str, Any],
    train: Sequence[Record],
    dev: Sequence[Record],
    *,
    source: str | None = None,
    gpu_id: int = -1,
) -> float:
    """One stage of a longer workflow: train into `folder` unless that is done, and return the best dev score.

    :param preset: With `overrides` and `source`, as `make_config` takes them.
    :param gpu_id: The GPU to train on, or -1 for the CPU.
    """
    paths = {f"paths.{split}": str(folder / f"{split}.spacy") for split in ("train", "dev")}
    for path, records in zip(paths.values(), (train, dev)):
        write_docbin(records, path)
    return train_once(
        make_config(preset, {**overrides, **paths}, source=source), folder, gpu_id=gpu_id, chosen=overrides
    )
