"""`spacy-bigcnn distill`: train a small model on what larger ones find in raw text."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError, require_training_extra
from ..textfiles import read_text
from .convert import (
    AssumeOption,
    EncodingOption,
    FieldsOption,
    FormatOption,
    TagNamesOption,
    parse_renames,
    reading_options,
)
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
    tag_names: TagNamesOption = None,
    fields: FieldsOption = None,
    seed: SeedOption = 0,
    gpu_id: GpuOption = -1,
    overwrite: OverwriteOption = False,
) -> None:
    """Train a student on raw text that teachers label, then on gold data. Run it again to go on."""
    require_training_extra("Training")
    from ..pipeline.loading import use_gpu
    from ..training import distillation
    from ..training.presets import make_config
    from ..training.run import OutputFolder
    from ..training.teaching import split_raw_text

    use_gpu(gpu_id)
    folder = OutputFolder(output)
    context.with_resource(folder.locked())
    folder.check([source, dev, *text], overwrite=overwrite)
    renames = parse_renames(label_map, "--label-map")
    overrides = collect_overrides(context, seed=seed, vectors=vectors)
    make_config(preset, overrides)  # Reports a bad config now, not after the slow labelling.
    train_records, dev_records = read_split(
        source, dev, seed=seed, format=format, encoding=encoding, **reading_options(assume, tag_names, fields)
    )
    texts = split_raw_text(
        "\n".join(map(read_text, text)), leave_out=[r.text for r in train_records + dev_records]
    )
    if not texts:
        raise InputError("The raw text has no sentence that is not in the training or dev data.")
    distillation.distill(
        folder,
        teacher.split(","),
        texts,
        (train_records, dev_records),
        renames=renames,
        preset=preset,
        overrides=overrides,
        gpu_id=gpu_id,
        report=typer.echo,
    )
    print_result(folder.best)
