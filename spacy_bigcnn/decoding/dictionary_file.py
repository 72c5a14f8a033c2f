"""Reading a dictionary file: lines of `term<TAB>label`, with options in further columns."""

import re
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal, get_args

from ..errors import InputError
from ..textfiles import read_rows

Mode = Literal["always", "prefer", "block"]
Row = tuple[str, str, Mode, bool]
"""A term, its label, its mode, and whether it is case-sensitive."""

_MODES: tuple[Mode, ...] = get_args(Mode)
_CASE_SENSITIVE = "case-sensitive"
_WORD_FOR_LABEL = re.compile(
    r"((entity|ner|ent)[ _]?)?(label|type|tag|category|class)s?"
    r"|(实体|實體)?(标签|类型|类别|分类|標籤|類型|類別|分類)",
    re.I,
)
_CODE = re.compile(r"[A-Z][A-Z0-9_.-]*")  # as most labels are written: ORG, WORK_OF_ART


def read_entries(path: str | Path, encoding: str, known: Collection[str]) -> list[Row]:
    """The rows of a file, without its header. A malformed line raises an error that names it.

    :param known: The labels in use already. A first row with one of them is not a header.
    """

    def parse(number: int, cells: list[str]) -> Row:
        try:
            return _parse(cells)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None

    lines = read_rows(path, encoding)
    if not (first := next(lines, None)):
        return []
    rows = [parse(*line) for line in lines]
    is_header = _is_header(first[1], {row[1] for row in rows}, known, f"{path}, line {first[0]}")
    return rows if is_header else [parse(*first), *rows]


def checked_row(term: str, label: str, mode: Mode, case_sensitive: bool) -> Row:
    """A row without whitespace around its term and label. Only a blocked term may lack a label."""
    term, label = term.strip(), label.strip()
    if not term or not (label or mode == "block"):
        raise InputError("a dictionary entry needs a term and a label.")
    return term, label, mode, case_sensitive


def _parse(cells: Sequence[str]) -> Row:
    if len(cells) == 2:
        return checked_row(cells[0], cells[1], "always", False)
    if not 2 < len(cells) <= 4:
        raise InputError("expected a term, a tab and a label.")
    options = _options(cells)
    if unknown := options.difference(_MODES, [_CASE_SENSITIVE]):
        raise InputError(
            f"after the label may come `prefer` or `block`, and `{_CASE_SENSITIVE}`, not {min(unknown)!r}."
        )
    mode, *others = [mode for mode in _MODES if mode in options] or [_MODES[0]]
    if others:
        raise InputError(f"an entry cannot be both `{mode}` and `{others[0]}`.")
    return checked_row(cells[0], cells[1], mode, _CASE_SENSITIVE in options)


def _options(cells: Sequence[str]) -> set[str]:
    """The words after the label. `case_sensitive`, as Python spells it, is accepted too."""
    return set(" ".join(cells[2:]).lower().replace(",", " ").replace("_", "-").split())


def _is_header(cells: list[str], labels: Collection[str], known: Collection[str], place: str) -> bool:
    """Whether a file's first row names its columns, judged by the `labels` of the rows below it."""
    term, label = (cell.strip() for cell in [*cells, ""][:2])
    labels, options = set(labels) - {""}, _options(cells)
    if not label or label in labels or label in known or options.intersection(_MODES):
        return False
    if _WORD_FOR_LABEL.fullmatch(label):
        return True
    if options == {_CASE_SENSITIVE}:
        return False
    # Two cells in capitals may be an entry (`IBM<TAB>ORG`) or a header (`KEYWORD<TAB>GROUP`).
    if not labels or (_CODE.fullmatch(label) and not _CODE.fullmatch(term)):
        return False
    if not _CODE.fullmatch(label) and all(map(_CODE.fullmatch, labels)):
        warnings.warn(
            f"{place}: read as a header, since {label!r} is unlike the labels below it.", stacklevel=4
        )
        return True
    raise InputError(
        f"{place}: no other row has the label {label!r}, so this may be a header. "
        "If it is, delete it; if not, put the header term<TAB>label above it."
    )
