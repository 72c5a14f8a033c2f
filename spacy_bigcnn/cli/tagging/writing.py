"""Tagged records as JSONL, CoNLL or HTML."""

import json
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...evaluation.pages import render_head, render_texts
from ...pipeline.export import FoundEntity, scores_by_entity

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


def format_output(records: Sequence[dict[str, Any]], field: str, output_format: OutputFormat) -> bytes:
    """Each record has its text in `field` and its entities in "ents"."""
    if output_format == OutputFormat.HTML:
        return _encode(render_texts((record[field], scores_by_entity(record["ents"])) for record in records))
    if output_format == OutputFormat.CONLL:
        return _encode("".join(_to_conll(record[field], record["ents"]) for record in records))
    return _encode("".join([_to_json(record) + "\n" for record in records]))


def _to_conll(text: str, entities: Sequence[FoundEntity]) -> str:
    tags = ["O"] * len(text)
    for entity in entities:
        start, end, label = entity["start"], entity["end"], entity["label"]
        tags[start:end] = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)]
    return "".join([f"{character}\t{tag}\n" for character, tag in zip(text, tags)]) + "\n"


def _encode(output: str) -> bytes:
    # A lone surrogate in a field that only passes through becomes again the JSON escape that it was.
    return output.encode(errors="backslashreplace")
