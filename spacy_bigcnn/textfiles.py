"""The small files that users write by hand or save from a spreadsheet: word lists and dictionaries."""

import re
from collections.abc import Iterator
from pathlib import Path

from .errors import InputError

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def read_text(path: str | Path, encoding: str = "utf-8") -> str:
    """A file's text without byte order marks. Raises `InputError` if it is not in `encoding`."""
    try:
        text = Path(path).read_text(encoding)
    except UnicodeError:
        text = "\0"
    if "\0" in text:  # UTF-16 without a byte order mark can decode as UTF-8, but with NULs.
        raise InputError(f"{path} is not {encoding} text; save it as UTF-8.")
    return text.replace("\ufeff", "")  # Not only the first: files joined with `cat` have several.


def read_rows(path: str | Path, encoding: str = "utf-8") -> Iterator[tuple[int, list[str]]]:
    """The number and the tab-separated cells of each line that is not blank."""
    for number, line in enumerate(read_text(path, encoding).split("\n"), start=1):
        if line := line.rstrip():
            cells = line.split("\t")
            yield number, [_unquoted(cell) for cell in cells] if '"' in line else cells


def _unquoted(cell: str) -> str:
    """Undo a spreadsheet's quoting. Unlike `csv`, leave alone a cell that only starts with a quote."""
    quoted = _QUOTED.fullmatch(cell.strip())
    return quoted[1].replace('""', '"') if quoted else cell
