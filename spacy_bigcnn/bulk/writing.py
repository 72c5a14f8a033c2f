"""Tagged records in each output format, and the file around them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import IO

from ..errors import InputError
from ..evaluation.pages import render_head, render_texts
from ..tags import outermost
from .extractor import Findings, FoundEntity, scores_by_entity
from .preannotation import to_doccano, to_label_studio
from .records import InputText, to_json


class OutputFormat(StrEnum):
    """The formats that `tag` writes."""

    JSONL = "jsonl"
    CONLL = "conll"
    HTML = "html"
    LABEL_STUDIO = "label-studio"
    DOCCANO = "doccano"

    @classmethod
    def of(cls, path: Path | None) -> "OutputFormat":
        """The format that the suffix of `path` implies. None is standard output."""
        suffix = path.suffix.lower() if path else ""
        if suffix in {".html", ".htm"}:
            return cls.HTML
        return cls.CONLL if suffix in {".conll", ".bio", ".iob2"} else cls.JSONL

    @property
    def is_preannotation(self) -> bool:
        """Whether it is for an annotation tool, which is given each text's certainty and no blank texts."""
        return self in {OutputFormat.LABEL_STUDIO, OutputFormat.DOCCANO}


def check_writable(text: str, output_format: OutputFormat, where: str) -> None:
    """Refuse a text that the format cannot hold. `where` names it in the error."""
    if output_format == OutputFormat.CONLL and ("\n" in text or "\r" in text):
        raise InputError(f"{where}: the text has a line break, which CoNLL cannot hold; write JSONL")


@contextmanager
def record_writer(
    stream: IO[bytes], output_format: OutputFormat, title: str
) -> Iterator[Callable[[bytes], object]]:
    """Start a file, yield a function that writes what `format_output` gives, and end the file.

    It is ended after an error too, so that the records before the error can be read.

    :param title: The name of the input, for the heading of an HTML page.
    """
    if output_format == OutputFormat.HTML:
        stream.write(_encode(render_head(f"Entities in {title}")))
    if output_format != OutputFormat.LABEL_STUDIO:
        yield stream.write
        return
    is_started = False

    def write(tasks: bytes) -> None:
        # Each task comes with a comma before it. The array's opening bracket replaces the first one.
        nonlocal is_started
        if tasks:
            stream.write(tasks if is_started else b"[" + tasks[1:])
            is_started = True

    try:
        yield write
    except BaseException:
        if is_started:
            stream.write(b"\n]\n")
        raise
    stream.write(b"\n]\n" if is_started else b"[]\n")


def format_output(
    tagged: Sequence[tuple[InputText, Findings]], field: str, output_format: OutputFormat
) -> bytes:
    """Consecutive records, for `record_writer`.

    :param field: The name of the text's field in JSONL.
    """
    if output_format == OutputFormat.HTML:
        return _encode(render_texts((text, scores_by_entity(found)) for (text, _), (found, _) in tagged))
    if output_format == OutputFormat.CONLL:
        records = [_to_conll(text, found) for (text, _), (found, _) in tagged]
    elif output_format == OutputFormat.LABEL_STUDIO:
        records = [f",\n{to_label_studio(*each, field)}" for each in tagged]
    elif output_format == OutputFormat.DOCCANO:
        records = [f"{to_doccano(*each, field)}\n" for each in tagged]
    else:
        records = [_to_jsonl(*each, field) for each in tagged]
    return _encode("".join(records))


def _to_jsonl(record: InputText, findings: Findings, field: str) -> str:
    members = record.members or f"{to_json(field)}: {to_json(record.text)}"
    if findings.certainty is not None:
        members += f', "certainty": {to_json(findings.certainty)}'
    return f'{{{members}, "ents": {to_json(findings.entities)}}}\n'


def _to_conll(text: str, entities: Sequence[FoundEntity]) -> str:
    tags = ["O"] * len(text)
    for start, end, label in outermost(scores_by_entity(entities)):
        tags[start:end] = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)]
    return "".join([f"{character}\t{tag}\n" for character, tag in zip(text, tags)]) + "\n"


def _encode(output: str) -> bytes:
    # A file's name, shown in the HTML, may hold a lone surrogate.
    return output.encode(errors="backslashreplace")
