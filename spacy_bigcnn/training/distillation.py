"""Knowledge distillation: training a student on raw text that teacher pipelines have labelled."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..corpus import Record
from ..pipeline.loading import load_pipeline
from .loop import BEST
from .presets import make_config
from .run import OutputFolder, train_on_records
from .teaching import Teacher, label_text

# Fine-tuning on the gold data is short and at a low rate, so as not to undo what the raw text taught.
_FINE_TUNING_EPOCHS = 3
_FINE_TUNING_RATE_FACTOR = 0.2


def distill(
    folder: OutputFolder,
    teachers: Sequence[str],
    texts: Sequence[str],
    gold: tuple[Sequence[Record], Sequence[Record]],
    *,
    renames: Mapping[str, str],
    preset: str,
    overrides: Mapping[str, Any],
    gpu_id: int,
    report: Callable[[str], None],
) -> None:
    """Label `texts`, train on them and the gold data, then on the gold data alone, and keep the better model.

    :param folder: Gets the model. Work that an earlier call left there is not done again.
    :param teachers: Pipelines' paths or names.
    :param gold: The training and dev records.
    :param renames: The teachers' labels to the gold data's.
    :param preset: The student's config, with `overrides` by dotted name.
    :param gpu_id: The GPU to train on, or -1 for the CPU.
    :param report: Called with a message as each stage starts.
    """
    config = make_config(preset, overrides)
    labels = {entity.label for record in gold[0] for entity in record.entities}
    pipelines = [load_pipeline(name) for name in teachers]
    # File names hold a hash of the inputs, so that a run with other inputs never reuses these files.
    labelling = _fingerprint(
        [nlp.meta for nlp in pipelines], ",".join(teachers), renames, sorted(labels), texts
    )
    taught = folder.path / f"taught-{labelling}.jsonl"
    work = folder.work / _fingerprint(labelling, config.to_str(interpolate=False), repr(gold))
    report(f"Labelling {len(texts):,} texts into {taught}")
    label_text([Teacher(nlp, renames, labels) for nlp in pipelines], texts, labels, taught)
    del pipelines

    report("Training on the labelled text and the gold data")
    mixed_score = train_on_records(
        work / "mixed", preset, {**overrides, **taught_corpus(taught)}, *gold, gpu_id=gpu_id
    )
    report("Finishing on the gold data")
    fine_tuning = {
        **{
            name: value
            for name, value in overrides.items()
            if not name.startswith(("components", "initialize", "paths"))
        },
        "training.max_epochs": _FINE_TUNING_EPOCHS,
        "training.optimizer.learn_rate": config["training"]["optimizer"]["learn_rate"]
        * _FINE_TUNING_RATE_FACTOR,
    }
    source = str(work / "mixed" / BEST)
    fine_tuned_score = train_on_records(
        work / "gold", preset, fine_tuning, *gold, source=source, gpu_id=gpu_id
    )
    folder.publish(work / ("gold" if fine_tuned_score >= mixed_score else "mixed") / BEST)


def taught_corpus(taught: Path) -> dict[str, Any]:
    """The override that adds the teachers' labels in the file `taught` to the training data."""
    reader = {"@readers": "spacy-bigcnn.TaughtCorpus.v1", "path": "${paths.train}", "taught": str(taught)}
    return {"corpora.train": reader}


def _fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:8]
