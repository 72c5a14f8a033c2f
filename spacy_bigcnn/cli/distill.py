import hashlib
import json
from pathlib import Path
from typing import Annotated, Any

import typer

from ..corpus import write_docbin
from ..errors import InputError
from ..textfiles import read_text
from .convert import AssumeOption, EncodingOption, FormatOption, parse_labels, parse_renames
from .tag import GpuOption
from .train import (
    DevOption,
    OutputOption,
    OverwriteOption,
    PresetOption,
    SeedOption,
    VectorsOption,
    collect_overrides,
    print_result,
    read_split,
)

# Finishing on the gold data is short and gentle, so as not to undo what the raw text taught.
_FINISHING_EPOCHS = 3
_FINISHING_RATE = 0.2


def distill(
    context: typer.Context,
    teacher: Annotated[
        str, typer.Argument(help="Any spaCy pipeline; several, with commas, are an ensemble.")
    ],
    source: Annotated[
        Path, typer.Argument(metavar="TRAIN", help="Gold data, in any format that convert reads.")
    ],
    text: Annotated[list[Path], typer.Option(metavar="RAW", help="UTF-8 text to label. May be repeated.")],
    output: OutputOption,
    dev: DevOption = None,
    preset: PresetOption = "fast",
    vectors: VectorsOption = None,
    label_map: Annotated[
        list[str] | None, typer.Option(help="The teachers' labels to TRAIN's: PERSON=PER,GPE=LOC.")
    ] = None,
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    assume: AssumeOption = None,
    seed: SeedOption = 0,
    gpu_id: GpuOption = -1,
    overwrite: OverwriteOption = False,
) -> None:
    """Train a student on raw text that teachers label, then on gold data. Run it again to go on."""
    from ..pipeline import training
    from ..pipeline.loading import load_pipeline, use_gpu
    from ..pipeline.presets import make_config
    from ..pipeline.run import OutputFolder
    from ..pipeline.teaching import Teacher, label_text, split_raw_text

    use_gpu(gpu_id)
    folder = OutputFolder(output)
    context.with_resource(folder.locked())
    folder.check([source, dev, *text], overwrite=overwrite)
    renames = parse_renames(label_map, "--label-map")
    overrides = collect_overrides(context, seed=seed, vectors=vectors)
    config = make_config(preset, overrides)  # Fails, if it will, before any labelling.
    train_records, dev_records = read_split(
        source, dev, seed=seed, format=format, encoding=encoding, assume=parse_labels(assume)
    )
    labels = {entity.label for record in train_records for entity in record.entities}
    texts = split_raw_text(
        "\n".join(map(read_text, text)), leave_out=[r.text for r in train_records + dev_records]
    )
    if not texts:
        raise InputError("The raw text has no sentence that is not in the training or dev data.")
    pipelines = [load_pipeline(name) for name in teacher.split(",")]

    # Named by what went into them, so that a changed run never goes on from another's work.
    labelling = _fingerprint([nlp.meta for nlp in pipelines], teacher, renames, sorted(labels), texts)
    taught = output / f"taught-{labelling}.jsonl"
    work = folder.work / _fingerprint(
        labelling, config.to_str(interpolate=False), repr([train_records, dev_records])
    )
    teachers = [Teacher(nlp, renames, labels) for nlp in pipelines]
    write_docbin(train_records, work / "train.spacy")
    write_docbin(dev_records, work / "dev.spacy")
    typer.echo(f"Labelling {len(texts):,} texts into {taught}")
    label_text(teachers, texts, labels, taught)
    del pipelines, teachers

    corpora = {"paths.train": str(work / "train.spacy"), "paths.dev": str(work / "dev.spacy")}
    overrides |= corpora
    reader = {
        "@readers": "spacy-bigcnn.TaughtCorpus.v1",
        "path": overrides["paths.train"],
        "taught": str(taught),
    }
    mixed = make_config(preset, {**overrides, "corpora.train": reader})
    finishing = {
        "training.max_epochs": _FINISHING_EPOCHS,
        "training.optimizer.learn_rate": mixed["training"]["optimizer"]["learn_rate"] * _FINISHING_RATE,
    }
    recipe = {
        key: value
        for key, value in overrides.items()
        if not key.startswith(("components", "initialize", "paths"))
    }
    typer.echo("Training on the labelled text and the gold data")
    first = training.train_once(mixed, work / "mixed", gpu_id=gpu_id, chosen=overrides)
    typer.echo("Finishing on the gold data")
    gold = make_config(preset, recipe | corpora | finishing, source=str(work / "mixed" / training.BEST))
    second = training.train_once(gold, work / "gold", gpu_id=gpu_id, chosen=recipe | finishing)
    folder.publish(work / ("gold" if second >= first else "mixed") / training.BEST)
    print_result(folder.best)


def _fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:8]
