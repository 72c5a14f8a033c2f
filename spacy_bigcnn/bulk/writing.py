"""Tagged records as JSONL, CoNLL or HTML."""

import json
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

from ..errors import InputError
from ..evaluation.pages import render_head, render_texts
from ..tags import outermost
from .extractor import FoundEntity, scores_by_entity
from .reading import InputText

_to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class OutputFormat(StrEnum):
    JSONL = "jsonl"
    CONLL = "conll"
    HTML = "html"

    @classmethod
    def of(cls, path: Path | None) -> "OutputFormat":
        suffix = path.suffix.lower() if path else ""
        if suffix in {".html", ".htm"}:
            return cls.HTML
        return cls.CONLL if suffix in {".conll", ".bio", ".iob2"} else cls.JSONL


def check_writable(text: str, output_format: OutputFormat, where: str) -> None:
    if output_format == OutputFormat.CONLL and ("\n" in text or "\r" in text):
        raise InputError(f"{where}: the text has a line break, which CoNLL cannot hold; write JSONL")


def format_head(title: str, output_format: OutputFormat) -> bytes:
    return _encode(render_head(f"Entities in {title}")) if output_format == OutputFormat.HTML else b""


def format_output(
    tagged: Sequence[tuple[InputText, list[FoundEntity]]], field: str, output_format: OutputFormat
) -> bytes:
    """`field` names the text in JSON, unless the text came with a record of its own."""
    if output_format == OutputFormat.HTML:
        return _encode(render_texts((text, scores_by_entity(found)) for (text, _), found in tagged))
    if output_format == OutputFormat.CONLL:
        return _encode("".join(_to_conll(text, found) for (text, _), found in tagged))
    lines = [
        f'{{{members or f"{_to_json(field)}: {_to_json(text)}"}, "ents": {_to_json(found)}}}\n'
        for (text, members), found in tagged
    ]
    return _encode("".join(lines))


def _to_conll(text: str, entities: Sequence[FoundEntity]) -> str:
    tags = ["O"] * len(text)
    for start, end, label in outermost(scores_by_entity(entities)):
        tags[start:end] = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)]
    return "".join([f"{character}\t{tag}\n" for character, tag in zip(text, tags)]) + "\n"


def _encode(output: str) -> bytes:
    # A file's name, shown in the HTML, may hold a lone surrogate.
    return output.encode(errors="backslashreplace")
