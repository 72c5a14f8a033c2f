"""A stream of bytes as chunks of lines, and a line as a record."""

import codecs
import io
import json
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import IO, NamedTuple

from ..corpus import read_corpus
from ..errors import InputError

BLOCK_BYTES = 1 << 17
RECORDS_PER_CHUNK = 1000
# Far above any pipeline's `max_length`: it only keeps a file without line breaks from filling the memory.
MAX_LINE_CHARACTERS = 20_000_000

_DECODER = json.JSONDecoder(parse_int=len)  # Numbers only pass through, and Python refuses very long ones.

# Bad bytes become a character that no valid text holds, so that their line can be named.
_UNDECODABLE = "\udcff"
codecs.register_error("spacy_bigcnn.mark", lambda error: (_UNDECODABLE, error.end))  # type: ignore[attr-defined]


class InputFormat(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    CORPUS = "corpus"

    @classmethod
    def of(cls, path: Path | None) -> "InputFormat":
        suffix = path.suffix.lower() if path else ""
        if suffix in {".jsonl", ".ndjson", ".json"}:
            return cls.JSONL
        if suffix in {".spacy", ".conll", ".bio", ".iob", ".iob2", ".bmes", ".bioes"} or (
            path and path.is_dir()
        ):
            return cls.CORPUS
        return cls.TEXT


class Chunk(NamedTuple):
    """Consecutive lines. The first is known to the user as f"{place} {first}"."""

    place: str
    first: int
    lines: list[str]
    progress: int = 0


class InputText(NamedTuple):
    text: str
    members: str | None = None
    """What stood between a JSON record's braces, less any `ents`. Parsing would round its numbers."""


def read_lines(stream: IO[bytes], name: str, encoding: str) -> Iterator[Chunk]:
    """An unbuffered `stream` gives what it has: a block of a file, but at a terminal one line, at once."""
    place, number, rest = f"{name}, line", 1, ""
    characters = codecs.getincrementaldecoder(encoding)("spacy_bigcnn.mark")
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    ended = False
    while not ended:
        block = stream.read(BLOCK_BYTES)
        ended = not block
        try:
            text = rest + decoder.decode(block, final=ended)
        except UnicodeError:  # UTF-16 without its byte order mark
            text = _UNDECODABLE
        text, undecodable, _ = text.removeprefix("\ufeff" if number == 1 else "").partition(_UNDECODABLE)
        *lines, rest = text.split("\n")
        if ended and rest and not undecodable:
            lines.append(rest)
        yield Chunk(place, number, lines, len(block))
        number += len(lines)
        if undecodable:
            raise InputError(
                f"{place} {number}: not valid {encoding}; "
                "name its encoding with --encoding, such as gb18030, big5 or utf-16"
            )
        if len(rest) > MAX_LINE_CHARACTERS:
            raise InputError(f"{place} {number}: over {MAX_LINE_CHARACTERS:,} characters; split the line")


def read_corpus_texts(path: Path, encoding: str) -> list[Chunk]:
    # Only the texts matter here, so no doubt about the annotation may stop the run or leave a text out.
    anything = ("all-labelled", "code-points", "exclusive-ends", "mismatches-unknown")
    texts = [record.text for record in read_corpus(path, encoding=encoding, assume=anything).records]
    chunks = []
    for start in range(0, len(texts), RECORDS_PER_CHUNK):
        lines = texts[start : start + RECORDS_PER_CHUNK]
        chunks.append(Chunk(f"{path}, record", start + 1, lines, len(lines)))
    return chunks


def parse_record(line: str, field: str, where: str) -> InputText:
    if not line.strip():
        return InputText("")
    try:
        record = _DECODER.decode(line)
    except (ValueError, RecursionError) as error:
        cause = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
        raise InputError(
            f"{where}: not a line of JSON ({cause}); see --input-format if the file is not JSONL"
        ) from None
    if not isinstance(record, dict) or not isinstance(record.get(field), str):
        raise InputError(
            f'{where}: not an object with a string in "{field}"; --text-field names another field'
        )
    members = line.strip()[1:-1]
    return InputText(record[field], _without_entities(members) if "ents" in record else members)


def _without_entities(members: str) -> str:
    kept, end = [], -1
    while end < len(members):
        start = members.index('"', end + 1)
        name, end = _DECODER.raw_decode(members, start)
        _, end = _DECODER.raw_decode(members, _next_token(members, members.index(":", end) + 1))
        if name != "ents":
            kept.append(members[start:end])
        end = _next_token(members, end)
    return ", ".join(kept)


def _next_token(text: str, position: int) -> int:
    while text[position : position + 1].isspace():
        position += 1
    return position


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)  # Unlike `codecs.lookup`, this refuses codecs such as base64.
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8, gb18030, big5 or utf-16") from None
