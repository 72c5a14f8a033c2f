"""`spacy-bigcnn config`: write a preset to a file."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError


def config(
    preset: Annotated[
        str, typer.Argument(help="fast, accurate, bert, bigcnn, mcl, bigcnn_bert or mcl_bert.")
    ],
    output: Annotated[Path, typer.Argument(help="The .cfg file to write.")],
) -> None:
    """Write a preset out, to edit and give to `train --preset` or to `spacy train`."""
    from ..training.presets import preset_path

    if output.exists():
        raise InputError(f"{output} exists; name another file.")
    output.write_bytes(preset_path(preset).read_bytes())
