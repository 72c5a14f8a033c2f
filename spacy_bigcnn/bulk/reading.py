"""Reading the input of `tag` in chunks: the lines of a stream, or the texts of a corpus."""

import codecs
import io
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

# Bad bytes become a character that no valid text holds, so that their line can be named.
_UNDECODABLE = "\udcff"
codecs.register_error("spacy_bigcnn.mark", lambda error: (_UNDECODABLE, error.end))  # type: ignore[attr-defined]


class InputFormat(StrEnum):
    """The formats that `tag` reads."""

    TEXT = "text"
    JSONL = "jsonl"
    CORPUS = "corpus"

    @classmethod
    def of(cls, path: Path | None) -> "InputFormat":
        """The format that the suffix of `path` implies. None is standard input."""
        suffix = path.suffix.lower() if path else ""
        if suffix in {".jsonl", ".ndjson", ".json"}:
            return cls.JSONL
        if suffix in {".spacy", ".conll", ".bio", ".iob", ".iob2", ".bmes", ".bioes"} or (
            path and path.is_dir()
        ):
            return cls.CORPUS
        return cls.TEXT


class Chunk(NamedTuple):
    """Consecutive lines, or texts of a corpus. An error names the first as f"{place} {first}"."""

    place: str
    first: int
    lines: list[str]
    progress: int = 0
    """How far it moves the progress bar: in bytes for a stream, and in records for a corpus."""


def read_lines(stream: IO[bytes], name: str, encoding: str) -> Iterator[Chunk]:
    """Decode `stream`, and yield the complete lines of each read as a chunk.

    :param stream: If unbuffered, a read returns whatever has arrived, so a typed line is answered at once.
    :param name: Names the stream in errors.
    """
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
    """The texts of an annotation file or folder, without their annotation."""
    # Only the texts matter here, so no doubt about the annotation may stop the run or leave a text out.
    anything = ("all-labelled", "code-points", "exclusive-ends", "mismatches-unknown")
    texts = [record.text for record in read_corpus(path, encoding=encoding, assume=anything).records]
    chunks = []
    for start in range(0, len(texts), RECORDS_PER_CHUNK):
        lines = texts[start : start + RECORDS_PER_CHUNK]
        chunks.append(Chunk(f"{path}, record", start + 1, lines, len(lines)))
    return chunks


def check_encoding(encoding: str) -> None:
    """Refuse a name that is not that of a text encoding."""
    try:
        "".encode(encoding)  # Unlike `codecs.lookup`, this refuses codecs such as base64.
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8, gb18030, big5 or utf-16") from None
