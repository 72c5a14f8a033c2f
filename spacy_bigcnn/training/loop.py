"""spaCy's training loop, with what `spacy train` lacks: evaluation fitted to the corpus, a last
evaluation after the last step, output that survives a kill, and resuming."""

import math
import shutil
import sys
import time
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import IO, Any

from confection import ConfigValidationError
from spacy.language import Language
from spacy.training import Example, loop
from spacy.training.initialize import init_nlp
from spacy.util import registry, resolve_dot_names
from thinc.api import Config, fix_random_seed

from ..errors import InputError
from ..files import replace_folder, replacing
from ..pipeline.component import Recognizer, recognizers
from .checkpoint import Checkpoint, Progress
from .presets import config_error
from .reader import in_pieces
from .schedules import CharacterBatches

BEST = "model-best"

_FEWEST_STEPS = 1_000


def train(
    config: Config,
    output: Path,
    *,
    best: Path | None = None,
    gpu_id: int = -1,
    chosen: Collection[str] = (),
    deadline: float = math.inf,
    stdout: IO | None = None,
) -> Progress:
    """Train the pipeline that `config` describes, resuming from a checkpoint if there is one.

    :param output: The folder for the checkpoint.
    :param best: Where to keep the best model so far, if not in `output/model-best`.
    :param gpu_id: The GPU to train on, or -1 for the CPU.
    :param chosen: The dotted names of the settings that the user overrode, which are not fitted to the
        corpus.
    :param deadline: A `time.time()` at which to save a checkpoint and stop unfinished.
    :param stdout: Where the log goes, if not to standard output.
    """
    try:
        nlp = init_nlp(config, use_gpu=gpu_id)
    except ConfigValidationError as error:
        raise config_error(error) from None
    if not recognizers(nlp):
        raise InputError("The config has no bigcnn_ner pipe; train other pipelines with `spacy train`.")
    recognizer = recognizers(nlp)[0]
    settings = nlp.config.interpolate()
    _refuse_unused_settings(recognizer, settings, chosen)
    names = [settings["training"]["train_corpus"], settings["training"]["dev_corpus"]]
    train_corpus, dev_corpus = resolve_dot_names(settings, names)
    examples = list(in_pieces(nlp, train_corpus(nlp)))
    epoch_steps = _fit_schedule(nlp, examples, chosen)
    training = registry.resolve(nlp.config.interpolate()["training"])
    optimizer, frozen, eval_frequency = (
        training["optimizer"],
        training["frozen_components"],
        training["eval_frequency"],
    )
    evaluate = loop.create_evaluation_callback(nlp, dev_corpus, training["score_weights"])
    before_to_disk = loop.create_before_to_disk_callback(training["before_to_disk"])

    if training["seed"] is not None:
        fix_random_seed(training["seed"])
    recognizer.declare_requirements(nlp)  # `initialize` does this too, but spaCy skips it for a sourced pipe.
    checkpoint = Checkpoint(output, recognizer, optimizer)
    progress = checkpoint.restore()
    batches = loop.create_train_batches(
        nlp, lambda _: examples, training["batcher"], max(training["max_epochs"], 0)
    )
    updates = loop.train_while_improving(
        nlp,
        optimizer,
        islice(batches, progress.steps, training["max_steps"] or None),
        lambda: (0.0, {}),  # We evaluate below instead: spaCy's step count restarts on resuming.
        dropout=training["dropout"],
        accumulate_gradient=training["accumulate_gradient"],
        patience=0,
        max_steps=0,
        eval_frequency=eval_frequency,
        exclude=frozen,
        annotating_components=training["annotating_components"],
        before_update=training["before_update"],
    )
    log, close_log = training["logger"](nlp, stdout or sys.stdout, sys.stderr)
    started = time.monotonic() - progress.seconds
    losses: dict[str, float] = {}

    def evaluate_and_save(info: dict[str, Any]) -> None:
        with nlp.use_params(optimizer.averages):
            score, scores = evaluate()
            progress.seconds = time.monotonic() - started
            # Rounded, since shuffling makes the number of batches vary a little from epoch to epoch.
            epoch = max(round(progress.steps / epoch_steps), 1)
            info = {
                **info,
                "epoch": epoch - 1,
                "score": score,
                "other_scores": scores,
                "losses": dict(losses),
            }
            if progress.record(score, epoch=epoch):
                loop.update_meta(training, nlp, info)
                _save_atomically(before_to_disk(nlp), best or output / BEST)
        checkpoint.save(progress)
        log({**info, "step": progress.steps, "seconds": int(progress.seconds)})
        losses.clear()

    info: dict[str, Any] = {"step": progress.steps}  # For a run that was stopped after its very last step.
    try:
        for _, info, _ in updates:
            progress.steps += 1
            for name in list(info["losses"]):
                losses[name] = losses.get(name, 0.0) + info["losses"].pop(name)
            if progress.steps % eval_frequency:
                log(None)
            else:
                evaluate_and_save(info)
                if 0 < training["patience"] <= progress.steps - progress.best_step:
                    break
            if time.time() > deadline:
                progress.seconds = time.monotonic() - started
                checkpoint.save(progress)
                return progress
        if progress.steps % eval_frequency:
            evaluate_and_save(info)
    finally:
        close_log()
    progress.finished = True
    checkpoint.path.unlink(missing_ok=True)
    return progress


def train_once(config: Config, output: Path, **settings: Any) -> float:
    """Call `train` with these arguments, unless `output` holds a finished run. Returns the best dev score."""
    finished = output / "finished"
    if not finished.exists():
        progress = train(config, output, **settings)
        with replacing(finished) as path:
            path.write_text(str(max(score for *_, score in progress.history)))
    return float(finished.read_text())


def _refuse_unused_settings(recognizer: Recognizer, config: Config, chosen: Collection[str]) -> None:
    """Refuse a resource that no feature reads, and BERT's rate without BERT."""
    needed = recognizer.shim.architecture.resources_needed()
    resources = config["initialize"]["components"].get(recognizer.name, {})
    unused = [
        setting
        for name in resources.keys() - needed - {"start", "labels"}
        for setting in (f"paths.{name}", f"initialize.components.{recognizer.name}.{name}")
        if resources[name]
    ]
    unused += [] if "bert" in needed else ["training.optimizer.bert_learn_rate"]
    if refused := set(unused).intersection(chosen):
        raise InputError(
            f"--{min(refused).removeprefix('paths.')} would have no effect on this model's features."
        )


def _fit_schedule(nlp: Language, examples: list[Example], chosen: Collection[str]) -> int:
    """Evaluate once an epoch, keeping the patience in evaluations; give a tiny corpus more epochs.

    Returns the steps of an epoch.
    """
    training = nlp.config.interpolate()["training"]
    batcher = registry.resolve({"batcher": training["batcher"]})["batcher"]
    steps = sum(1 for _ in batcher(examples))
    fitted = {}
    if "training.eval_frequency" not in chosen:
        repeats = 1
        may_lengthen = training["max_epochs"] > 0 and "training.max_epochs" not in chosen
        if may_lengthen and isinstance(batcher, CharacterBatches):
            repeats = math.ceil(_FEWEST_STEPS / (steps * training["max_epochs"]))
        fitted = {
            "max_epochs": training["max_epochs"] * repeats,
            "eval_frequency": steps * repeats,
            "patience": steps * repeats * math.ceil(training["patience"] / training["eval_frequency"]),
        }
    nlp.config["training"].update(
        {key: value for key, value in fitted.items() if f"training.{key}" not in chosen}
    )
    return steps


def _save_atomically(nlp: Language, path: Path) -> None:
    """Save `nlp` beside `path` and then move it there, so that `path` never holds half a pipeline."""
    new = path.with_name(f".{path.name}.new")
    shutil.rmtree(new, ignore_errors=True)
    try:
        nlp.to_disk(new)
        replace_folder(path, new)
    finally:
        shutil.rmtree(new, ignore_errors=True)
