"""What a labeller reads and writes. Labellers quote entities, and this finds the offsets.

A sheet has a numbered text a line. Its answers have a line for each text: the number, then each
entity in order, as in `17|林晓舟=PERSON|{中}美=GPE`. Braces pick the entity out of some context,
where the quotation alone could mean two places. A labeller's own texts are marked inline, as in
`{林晓舟|PERSON}到了`. In all three, `\\n` stands for a line break.
"""

import argparse
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from spacy_bigcnn.errors import InputError

LABELS = [
    *("CARDINAL", "DATE", "EMAIL", "EVENT", "FAC", "GPE", "ID_NUMBER", "LANGUAGE", "LAW", "LOC", "MONEY"),
    *("NORP", "ORDINAL", "ORG", "PERCENT", "PERSON", "PHONE", "PRODUCT", "QUANTITY", "TIME", "TITLE", "URL"),
    "WORK_OF_ART",
]
SHORT_NAMES = {"NUM": "CARDINAL", "ORD": "ORDINAL", "PER": "PERSON", "PROD": "PRODUCT", "WORK": "WORK_OF_ART"}

Span = tuple[int, int, str]
Labelled = tuple[str, list[Span]]

_IN_CONTEXT = re.compile(r"(.*)\{(.+)\}(.*)", re.DOTALL)
_INLINE = re.compile(r"\{([^{}|]+)\|([A-Z_]+)\}")


def write_sheet(texts: Sequence[str], path: Path) -> None:
    lines = (f"{number}|{text}".replace("\n", "\\n") + "\n" for number, text in enumerate(texts, start=1))
    path.write_text("".join(lines), "utf-8")


def read_answers(sheet: Path, answers: Path) -> list[Labelled]:
    """A later answer to a text replaces an earlier one, so a correction can be appended."""
    quoted = _numbered(answers)

    def read(number: str, text: str) -> Labelled:
        if number not in quoted:
            raise InputError("no answer")
        return text, locate(text, [quote for quote in quoted[number].split("|") if quote.strip()])

    return _read_all(_numbered(sheet), read)


def read_written(path: Path) -> list[Labelled]:
    return _read_all({str(n): line for n, line in enumerate(_lines(path), start=1) if line}, _read_inline)


def locate(text: str, quotes: Sequence[str]) -> list[Span]:
    """Match from the left and from the right: only if both agree is there one reading."""
    parts = [_parse(quote) for quote in quotes]
    spans, position = [], 0
    for before, entity, after, label in parts:
        found = text.find(before + entity + after, max(position - len(before), 0))
        if found < 0:
            raise InputError(f"{before}{entity}{after} is not in the text, or out of order")
        position = found + len(before) + len(entity)
        spans.append((position - len(entity), position, label))
    position = len(text)
    for (before, entity, after, _), (start, _, _) in zip(parts[::-1], spans[::-1]):
        position = text.rfind(before + entity + after, 0, position + len(after)) + len(before)
        if position != start:
            raise InputError(f"{entity} fits in two places: list each mention, or add context")
    return spans


def _parse(quote: str) -> tuple[str, str, str, str]:
    quoted, _, label = quote.rpartition("=")
    context = _IN_CONTEXT.fullmatch(quoted)
    before, entity, after = context.groups() if context else ("", quoted.strip(), "")
    if not entity:
        raise InputError(f"{quote} is not of the form entity=LABEL")
    return before, entity, after, _label(label.strip())


def _read_inline(_: str, line: str) -> Labelled:
    text, *rest = _INLINE.split(line)
    spans = []
    for entity, label, after in zip(rest[::3], rest[1::3], rest[2::3]):
        spans.append((len(text), len(text) + len(entity), _label(label)))
        text += entity + after
    if "{" in text or "}" in text:
        raise InputError("a brace is not part of {entity|LABEL}")
    return text, spans


def _label(name: str) -> str:
    if (label := SHORT_NAMES.get(name, name)) not in LABELS:
        raise InputError(f"{name} is not a label")
    return label


def _lines(path: Path) -> list[str]:
    return [line.replace("\\n", "\n") for line in path.read_text("utf-8").split("\n")]


def _numbered(path: Path) -> dict[str, str]:
    return {
        number.strip(): rest for number, _, rest in (line.partition("|") for line in _lines(path) if line)
    }


def _read_all(lines: dict[str, str], read: Callable[[str, str], Labelled]) -> list[Labelled]:
    """Report every faulty line at once."""
    labelled, faults = [], []
    for number, line in lines.items():
        try:
            labelled.append(read(number, line))
        except InputError as error:
            faults.append(f"{number}: {error}: {line!r}")
    if faults:
        raise InputError("\n".join(faults))
    return labelled


def main() -> None:
    parser = argparse.ArgumentParser(description="Check a sheet's answers, or a file of texts marked inline.")
    parser.add_argument("sheet", type=Path)
    parser.add_argument("answers", type=Path, nargs="?")
    options = parser.parse_args()
    try:
        read = (
            read_answers(options.sheet, options.answers) if options.answers else read_written(options.sheet)
        )
    except InputError as error:
        sys.exit(str(error))
    print(f"OK: {len(read)} texts, {sum(len(spans) for _, spans in read)} entities")


if __name__ == "__main__":
    main()
