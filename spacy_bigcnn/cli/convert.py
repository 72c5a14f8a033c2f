"""`spacy-bigcnn convert`, and the options that every command which reads annotation shares."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from ..corpus import FORMATS, Assumption, read_corpus, require_entities, write_docbin
from ..errors import InputError
from .overwriting import refuse_to_overwrite

FormatOption = Annotated[
    str | None, typer.Option("--format", help=f"{', '.join(FORMATS)}. Told from the content if left out.")
]
EncodingOption = Annotated[
    str, typer.Option("--encoding", help="Of the annotation files: utf-8, gb18030, big5, utf-16 and so on.")
]
AssumeOption = Annotated[
    list[str] | None, typer.Option("--assume", help=f"What a file cannot prove: {', '.join(Assumption)}.")
]
TagNamesOption = Annotated[
    list[str] | None, typer.Option("--tag-names", help="What the tags 0, 1, 2 stand for: O,B-PER,I-PER.")
]
FieldsOption = Annotated[
    list[str] | None, typer.Option("--fields", help="The field to read where two fit: text=body.")
]
RenameOption = Annotated[list[str] | None, typer.Option("--rename", help="Rename labels: NR=PER,NS=LOC.")]
DropOption = Annotated[
    list[str] | None, typer.Option("--drop", help="Treat these labels as ordinary text: DATE,TIME.")
]
OnlyOption = Annotated[
    list[str] | None,
    typer.Option("--only", help="Only these labels were marked, so all others are unknown, not absent."),
]


def convert(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="An annotation file, or a folder of them.")],
    output: Annotated[Path, typer.Argument(metavar="OUTPUT", help="The .spacy file to write.")],
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    assume: AssumeOption = None,
    tag_names: TagNamesOption = None,
    fields: FieldsOption = None,
    rename: RenameOption = None,
    drop: DropOption = None,
    only: OnlyOption = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="List every repair, not 20 of a kind.")] = False,
) -> None:
    """Convert annotation to spaCy's binary format, and report what was repaired or left out."""
    _check_output(source, output)
    corpus = read_corpus(
        source,
        format=format,
        encoding=encoding,
        **reading_options(assume, tag_names, fields),
        rename=parse_renames(rename),
        drop=parse_labels(drop),
        only=parse_labels(only),
    )
    require_entities(corpus.records, source)
    write_docbin(corpus.records, output)
    typer.echo(f"Read {corpus.summary(None) if verbose else corpus.summary()}\nWrote {output}")


def reading_options(
    assume: Sequence[str] | None, tag_names: Sequence[str] | None, fields: Sequence[str] | None
) -> dict[str, Any]:
    """The options that say how to understand a file, as arguments for `read_corpus`."""
    return {
        "assume": parse_labels(assume),
        "tag_names": parse_labels(tag_names),
        "fields": parse_renames(fields, "--fields", "text=body,spans=gold"),
    }


def parse_labels(options: Sequence[str] | None) -> list[str]:
    """The items of an option that may be repeated, and may hold a list with commas."""
    items = (item for option in options or () for item in option.replace("，", ",").split(","))
    return [item.strip() for item in items if item.strip()]


def parse_renames(
    options: Sequence[str] | None, flag: str = "--rename", example: str = "PERSON=PER,GPE=LOC"
) -> dict[str, str]:
    """Old labels to new ones, from `OLD=NEW` pairs. `flag` names the option in an error."""
    renames: dict[str, str] = {}
    for pair in parse_labels(options):
        old, _, new = (part.strip() for part in pair.partition("="))
        if not old or not new:
            raise InputError(f"{flag} takes pairs such as {example}, not {pair!r}")
        if renames.setdefault(old, new) != new:
            raise InputError(f"{flag} maps {old} to both {renames[old]} and {new}")
    return renames


def _check_output(source: Path, output: Path) -> None:
    if output.suffix != ".spacy" or output.is_dir():
        raise InputError(f"The output should be a file ending in .spacy, not {output}")
    refuse_to_overwrite(output, [source])
    if source.resolve() in output.resolve().parents:
        raise InputError(f"{output} would be read back as part of {source}; write it outside that folder")
