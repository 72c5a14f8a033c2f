import json
from pathlib import Path
from typing import Annotated, Any

import typer

from ..corpus import Record, check_split, hold_out, read_corpus, require_entities, write_docbin
from ..errors import InputError
from ..evaluation.scores import format_scores
from .convert import EncodingOption, FormatOption, OnlyOption, parse_labels
from .tag import GpuOption

PresetOption = Annotated[
    str,
    typer.Option(help="fast, accurate, bigcnn, mcl, bigcnn_bert, mcl_bert, or a config file of your own."),
]
DevOption = Annotated[
    Path | None, typer.Option(help="To choose the best model by. Default: a tenth of TRAIN.")
]
VectorsOption = Annotated[str | None, typer.Option(help="A spaCy pipeline or a word2vec file.")]
SeedOption = Annotated[int, typer.Option(help="The same seed gives the same model.")]
ResumeOption = Annotated[bool, typer.Option("--resume", help="Go on with the interrupted run in DIR.")]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace the model in DIR.")]
OutputOption = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Gets DIR/model-best.")]

_DEV_SHARE = 0.1
_MOST_DEV_RECORDS = 2_000
_RUN = "run"  # The folder, inside DIR, of the converted corpora and the settings.


def train(
    context: typer.Context,
    source: Annotated[
        Path, typer.Argument(metavar="TRAIN", help="Annotation in any format that convert reads.")
    ],
    output: OutputOption,
    dev: DevOption = None,
    preset: PresetOption = "fast",
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="MODEL", help="Go on from this pipeline, keeping its labels."),
    ] = None,
    vectors: VectorsOption = None,
    char_vectors: Annotated[str | None, typer.Option(help="The same, or a Hugging Face model.")] = None,
    lexicon: Annotated[
        str | None, typer.Option(help="A word list, or pkuseg. Default: the vectors'.")
    ] = None,
    segmenter: Annotated[str | None, typer.Option(help="A spaCy pipeline with a pkuseg model.")] = None,
    font: Annotated[str | None, typer.Option(help="A font file with Chinese glyphs.")] = None,
    bert: Annotated[str | None, typer.Option(help="A Hugging Face encoder, by name or path.")] = None,
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    only: OnlyOption = None,
    seed: SeedOption = 0,
    gpu_id: GpuOption = -1,
    resume: ResumeOption = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Train a pipeline. Further options override the config: --training.max_epochs 10."""
    from ..pipeline.loading import use_gpu
    from ..pipeline.presets import make_config

    use_gpu(gpu_id)
    if not resume:
        check_output(output, overwrite=overwrite)
        resources = {
            "vectors": vectors,
            "char_vectors": char_vectors,
            "lexicon": lexicon,
            "segmenter": segmenter,
            "font": font,
            "bert": bert,
        }
        overrides: dict[str, Any] = {
            f"paths.{name}": value for name, value in resources.items() if value is not None
        }
        if start and overrides:
            raise InputError("--from keeps that model's features, so it takes no vectors or other resources.")
        overrides |= {"system.seed": seed, **parse_overrides(context.args)}
        make_config(preset, overrides, source=start)  # Fails, if it will, before the corpus is read.
        reading = {"format": format, "encoding": encoding, "only": parse_labels(only)}
        train_records, dev_records = read_split(source, dev, seed=seed, start=start, **reading)
        prepare_run(output, train_records, dev_records, preset=preset, overrides=overrides, source=start)
    finish_run(output, gpu_id=gpu_id)


def parse_overrides(arguments: list[str]) -> dict[str, Any]:
    from spacy.cli._util import parse_config_overrides

    return parse_config_overrides(list(arguments))


def check_output(output: Path, *, overwrite: bool) -> None:
    from ..pipeline.checkpoint import CHECKPOINT
    from ..pipeline.training import BEST

    if (output / BEST).exists() and not overwrite:
        unfinished = ", --resume to go on with it" if (output / CHECKPOINT).exists() else ""
        raise InputError(
            f"{output / BEST} exists. Give another --output{unfinished}, or --overwrite to replace it."
        )


def read_split(
    source: Path, dev: Path | None, *, seed: int, start: str | None = None, **reading: Any
) -> tuple[list[Record], list[Record]]:
    from ..pipeline.resources import load_tagger

    corpus = read_corpus(source, **reading)
    typer.echo(f"Training data: {corpus.summary()}")
    require_entities(corpus.records, source)
    if dev is None:
        share = min(_DEV_SHARE, _MOST_DEV_RECORDS / len(corpus.records))
        train_records, dev_records = hold_out(corpus.records, share, seed)
        typer.echo(f"Held out {len(dev_records):,} records to choose the best model by.")
    else:
        dev_corpus = read_corpus(dev, **reading)
        typer.echo(f"Dev data: {dev_corpus.summary()}")
        train_records, dev_records = corpus.records, dev_corpus.records
    for warning in check_split(
        train_records, dev_records, known_labels=load_tagger(start).labels if start else ()
    ):
        typer.echo(f"Warning: {warning}", err=True)
    return train_records, dev_records


def prepare_run(
    output: Path, train_records: list[Record], dev_records: list[Record], **settings: Any
) -> None:
    """Store all that `finish_run` needs. An earlier model stays until the new run has one."""
    from ..pipeline.checkpoint import CHECKPOINT

    (output / _RUN).mkdir(parents=True, exist_ok=True)
    (output / CHECKPOINT).unlink(missing_ok=True)
    write_docbin(train_records, output / _RUN / "train.spacy")
    write_docbin(dev_records, output / _RUN / "dev.spacy")
    (output / _RUN / "settings.json").write_text(json.dumps(settings), "utf-8")


def finish_run(output: Path, *, gpu_id: int) -> None:
    from ..pipeline import training
    from ..pipeline.presets import make_config

    stored = output / _RUN / "settings.json"
    if not stored.exists():
        raise InputError(f"{output} holds no unfinished run to resume.")
    settings = json.loads(stored.read_text("utf-8"))
    corpora = {f"paths.{name}": str(output / _RUN / f"{name}.spacy") for name in ("train", "dev")}
    config = make_config(settings["preset"], settings["overrides"] | corpora, source=settings["source"])
    best = output / training.BEST
    try:
        training.train(config, output, gpu_id=gpu_id, chosen=settings["overrides"])
    except KeyboardInterrupt:
        saved = f"The best model so far is in {best}. " if best.exists() else ""
        typer.echo(f"\nInterrupted. {saved}Add --resume to go on.", err=True)
        raise typer.Exit(130) from None
    stored.unlink()
    print_result(best)


def print_result(best: Path) -> None:
    scores = json.loads((best / "meta.json").read_text("utf-8"))["performance"]
    typer.echo(f"\nOn the dev set:\n{format_scores(scores)}")
    typer.echo(f"\nLoad it with:  nlp = spacy.load({json.dumps(best.as_posix(), ensure_ascii=False)})")
