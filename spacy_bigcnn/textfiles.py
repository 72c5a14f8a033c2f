"""The small files that users write by hand or save from a spreadsheet: word lists and dictionaries."""

import re
from collections.abc import Iterator
from pathlib import Path

from .errors import InputError

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def read_text(path: str | Path, encoding: str = "utf-8") -> str:
    try:
        text = Path(path).read_text(encoding)
    except UnicodeError:
        text = "\0"
    if "\0" in text:  # As UTF-16 without its byte order mark has.
        raise InputError(f"{path} is not {encoding} text; save it as UTF-8.")
    return text.replace("\ufeff", "")  # Files joined with `cat` have one at each seam.


def read_rows(path: str | Path, encoding: str = "utf-8") -> Iterator[tuple[int, list[str]]]:
    """The number and the tab-separated cells of each line that is not blank."""
    for number, line in enumerate(read_text(path, encoding).split("\n"), start=1):
        if line := line.rstrip():
            cells = line.split("\t")
            yield number, [_unquoted(cell) for cell in cells] if '"' in line else cells


def _unquoted(cell: str) -> str:
    """Unlike the csv module, this leaves a cell that only starts with a quotation mark as it is."""
    quoted = _QUOTED.fullmatch(cell.strip())
    return quoted[1].replace('""', '"') if quoted else cell
