"""`spacy-bigcnn train`, and the options and steps that `distill` shares with it."""

import hashlib
import json
from pathlib import Path
from typing import Annotated, Any

import typer

from ..corpus import Record, annotation_files, check_split, hold_out, read_corpus, require_entities
from ..errors import InputError, require_training_extra
from ..evaluation.scores import format_scores
from ..samples import Sample
from .convert import (
    AssumeOption,
    EncodingOption,
    FieldsOption,
    FormatOption,
    OnlyOption,
    TagNamesOption,
    parse_labels,
    reading_options,
)
from .tag import GpuOption

PresetOption = Annotated[
    str,
    typer.Option(help="fast, accurate, bert, bigcnn, mcl, bigcnn_bert, mcl_bert, or a config file."),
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
_PIECE_CHARACTERS = 128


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
    assume: AssumeOption = None,
    tag_names: TagNamesOption = None,
    fields: FieldsOption = None,
    only: OnlyOption = None,
    seed: SeedOption = 0,
    gpu_id: GpuOption = -1,
    resume: ResumeOption = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Train a pipeline. Further options override the config: --training.max_epochs 10."""
    require_training_extra("Training")
    from ..pipeline.loading import use_gpu
    from ..training.presets import make_config, preset_path
    from ..training.run import OutputFolder

    use_gpu(gpu_id)
    resources = {
        "vectors": vectors,
        "char_vectors": char_vectors,
        "lexicon": lexicon,
        "segmenter": segmenter,
        "font": font,
        "bert": bert,
    }
    overrides = collect_overrides(context, seed=seed, **resources)
    reading = {
        "format": format,
        "encoding": encoding,
        **reading_options(assume, tag_names, fields),
        "only": parse_labels(only),
    }
    # --resume compares these with the first run's. Files are compared by content, so they may have moved.
    arguments = {
        "TRAIN": _digest(source),
        "--dev": dev and _digest(dev),
        "--preset": _digest(preset_path(preset)),
        "--from": start,
        **{f"--{name}": value for name, value in (reading | overrides).items()},
    }
    folder = OutputFolder(output)
    with folder.locked():
        if resume:
            left_out = {f"--{name}" for name in ("dev", "preset", *reading) if not _is_given(context, name)}
            left_out |= set() if start else {"--from"}
            folder.check_resumable({name: value for name, value in arguments.items() if name not in left_out})
        else:
            folder.check([source, dev, *_paths(preset, *resources.values())], overwrite=overwrite)
            config = make_config(preset, overrides, source=start)
            split = read_split(source, dev, seed=overrides.get("system.seed", 0), start=start, **reading)
            folder.start(config, *split, chosen=overrides, arguments={"--system.seed": 0} | arguments)
        try:
            folder.finish(gpu_id=gpu_id)
        except KeyboardInterrupt:
            saved = (
                f"The best model so far is in {folder.best_so_far}. " if folder.best_so_far.exists() else ""
            )
            typer.echo(f"\nInterrupted. {saved}Add --resume to go on.", err=True)
            raise typer.Exit(130) from None
    print_result(folder.best)


def collect_overrides(context: typer.Context, *, seed: int, **resources: str | None) -> dict[str, Any]:
    """The settings that the command line gives, by dotted name or through an option that stands for one."""
    from spacy.cli._util import parse_config_overrides

    overrides = parse_config_overrides(list(context.args))
    if named := overrides.keys() & {"paths.train", "paths.dev", "corpora.train.path", "corpora.dev.path"}:
        raise InputError(f"--{min(named)} would have no effect: name the data with TRAIN and --dev.")
    options: dict[str, Any] = {
        f"paths.{name}": value for name, value in resources.items() if value is not None
    }
    options |= {"system.seed": seed} if _is_given(context, "seed") else {}
    for name, value in options.items():
        if overrides.setdefault(name, value) != value:
            raise InputError(
                f"--{name} and --{name.split('.')[1].replace('_', '-')} differ; give one of them."
            )
    return overrides


def _is_given(context: typer.Context, parameter: str) -> bool:
    source = context.get_parameter_source(parameter)
    return source is not None and source.name != "DEFAULT"


def _paths(*names: str | None) -> list[Path]:
    return [Path(name) for name in names if name]


def _digest(path: Path) -> str:
    """A hash of the content of an annotation file, or of those under a folder."""
    digest = hashlib.sha256()
    for file in annotation_files(path):
        digest.update(file.read_bytes())
    return digest.hexdigest()


def read_split(
    source: Path, dev: Path | None, *, seed: int, start: str | None = None, **reading: Any
) -> tuple[list[Record], list[Record]]:
    """Read the training and dev records, and print their summaries and any warnings.

    :param dev: If None, a part of `source` is held out, chosen by `seed`.
    :param start: The pipeline that training starts from. Its labels may be in the dev data alone.
    :param reading: Options for `read_corpus`.
    """
    from ..pipeline.component import load_recognizer

    corpus = read_corpus(source, **reading)
    typer.echo(f"Training data: {corpus.summary()}")
    require_entities(corpus.records, source)
    if dev is None:
        # A tenth of a few documents is none of them, or far too much of the text.
        records = corpus.records if len(corpus.records) >= 2 / _DEV_SHARE else _in_pieces(corpus.records)
        train_records, dev_records = hold_out(
            records, min(_DEV_SHARE, _MOST_DEV_RECORDS / len(records)), seed
        )
        unit = "records" if len(records) == len(corpus.records) else "parts of records"
        typer.echo(f"Held out {len(dev_records):,} {unit} to choose the best model by.")
    else:
        dev_corpus = read_corpus(dev, **reading)
        typer.echo(f"Dev data: {dev_corpus.summary()}")
        train_records, dev_records = corpus.records, dev_corpus.records
    for warning in check_split(
        train_records, dev_records, known_labels=load_recognizer(start).labels if start else ()
    ):
        typer.echo(f"Warning: {warning}", err=True)
    return train_records, dev_records


def _in_pieces(records: list[Record]) -> list[Record]:
    from ..text.folding import standard_folding
    from ..text.windows import split_sample

    # One short text has to be cut finer, or nothing could be held out of it.
    size = _PIECE_CHARACTERS if len(records) > 1 else min(_PIECE_CHARACTERS, len(records[0].text) // 8 + 1)
    return [
        Record(
            piece.text,
            tuple(sorted([*piece.entities, *piece.inner])),
            record.annotated,
            record.place,
            tuple(piece.unknown),
        )
        for record in records
        for piece in split_sample(
            Sample.of(record.text, record.entities, record.unknown), standard_folding(), size
        )
    ]


def print_result(best: Path) -> None:
    """Print the dev scores of the pipeline saved in `best`, and how to load it."""
    scores = json.loads((best / "meta.json").read_text("utf-8"))["performance"]
    typer.echo(f"\nOn the dev set:\n{format_scores(scores)}")
    typer.echo(f"\nLoad it with:  nlp = spacy.load({json.dumps(best.as_posix(), ensure_ascii=False)})")
