"""The `spacy-bigcnn` command: one module a subcommand."""

import sys

import typer

from ..errors import InputError
from .convert import convert
from .evaluate import evaluate
from .tag import tag

app = typer.Typer(
    name="spacy-bigcnn",
    help="Chinese named entity recognition for spaCy.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(convert)
app.command()(evaluate)
app.command()(tag)


def main() -> None:
    try:
        app(prog_name="spacy-bigcnn")
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
