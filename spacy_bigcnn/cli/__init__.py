"""The `spacy-bigcnn` command: one module a subcommand."""

import sys

import typer

from ..errors import InputError
from .config import config
from .convert import convert
from .distill import distill
from .evaluate import evaluate
from .tag import tag
from .train import train
from .vectors import vectors

app = typer.Typer(
    name="spacy-bigcnn",
    help="Chinese named entity recognition for spaCy.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(convert)
_WITH_OVERRIDES = {"allow_extra_args": True, "ignore_unknown_options": True}
app.command(context_settings=_WITH_OVERRIDES)(train)
app.command()(evaluate)
app.command()(tag)
app.command(context_settings=_WITH_OVERRIDES)(distill)
app.command()(vectors)
app.command()(config)


def main() -> None:
    """Run the command. Bad input and failed file operations end it with one line, not a traceback."""
    try:
        app(prog_name="spacy-bigcnn")
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
