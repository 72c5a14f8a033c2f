"""Training a student on what teachers make of raw text."""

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

# Finishing on the gold data is short and gentle, so as not to undo what the raw text taught.
_FINISHING_EPOCHS = 3
_FINISHING_RATE = 0.2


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
    :param report: Told as each step starts.
    """
    config = make_config(preset, overrides)
    labels = {entity.label for record in gold[0] for entity in record.entities}
    pipelines = [load_pipeline(name) for name in teachers]
    # Named by what went into them, so that a changed run never goes on from another's work.
    labelling = _fingerprint(
        [nlp.meta for nlp in pipelines], ",".join(teachers), renames, sorted(labels), texts
    )
    taught = folder.path / f"taught-{labelling}.jsonl"
    work = folder.work / _fingerprint(labelling, config.to_str(interpolate=False), repr(gold))
    report(f"Labelling {len(texts):,} texts into {taught}")
    label_text([Teacher(nlp, renames, labels) for nlp in pipelines], texts, labels, taught)
    del pipelines

    report("Training on the labelled text and the gold data")
    mixed = train_on_records(
        work / "mixed", preset, {**overrides, **taught_corpus(taught)}, *gold, gpu_id=gpu_id
    )
    report("Finishing on the gold data")
    finishing = {
        **{
            name: value
            for name, value in overrides.items()
            if not name.startswith(("components", "initialize", "paths"))
        },
        "training.max_epochs": _FINISHING_EPOCHS,
        "training.optimizer.learn_rate": config["training"]["optimizer"]["learn_rate"] * _FINISHING_RATE,
    }
    source = str(work / "mixed" / BEST)
    finished = train_on_records(work / "gold", preset, finishing, *gold, source=source, gpu_id=gpu_id)
    folder.publish(work / ("gold" if finished >= mixed else "mixed") / BEST)


def taught_corpus(taught: Path) -> dict[str, Any]:
    """The override that adds the teachers' labels in the file `taught` to the training data."""
    reader = {"@readers": "spacy-bigcnn.TaughtCorpus.v1", "path": "${paths.train}", "taught": str(taught)}
    return {"corpora.train": reader}


def _fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:8]
