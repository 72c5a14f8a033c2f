"""The records of a table that has a text in each row, each as named fields."""

import ast
import csv
import io
import json
import re
from collections import Counter
from contextlib import suppress
from typing import Any

from .json_rows import Row
from .source import BOM, Source, excerpt
from .span_entries import has_offsets
from .tag_spelling import likeness_to_tags, split_tags

_NAME = re.compile(r"[\w .:#()（）/-]{0,40}")
_BARS = re.compile(r"\|\|\|\s*\d+\s+\d+\s")
# A spreadsheet quotes cells between tabs. Scripts do not, and their quotation marks belong to the text.
_QUOTED = re.compile(r'\t"[\[{]|"\t"|(^|\t)"[^\t"]*""', re.MULTILINE)
csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))


def table_rows(source: Source) -> list[Row]:
    """Nothing unless the file is a table of texts with their spans or their tags."""
    if any(map(_BARS.search, source.head)):
        lines = [(number, line.split("|||")) for number, line in source.lines() if line.strip()]
        return [
            (source.place(number), {"text": text, "|||": [cell.split() for cell in cells if cell.strip()]})
            for number, (text, *cells) in lines
        ]
    for delimiter in "\t,;":
        is_raw = delimiter == "\t" and not _QUOTED.search("\n".join(source.head))
        dialect: dict[str, Any] = {
            "delimiter": delimiter,
            "quoting": csv.QUOTE_NONE if is_raw else csv.QUOTE_MINIMAL,
        }
        dialect["skipinitialspace"] = bool(re.fullmatch(rf"\w+({delimiter} \w+)+", source.head[0]))
        head = [row for row in csv.reader(source.head[:500], **dialect) if sum(map(bool, row)) > 1]
        rectangular = [row for row in head if len(row) == len(head[0])]
        marked = [row for row in rectangular if any(_is_annotation(cell, 2) for cell in row)]
        names = [name for row in head[:1] for name in row if len(row) > 3 and _NAME.fullmatch(name)]
        if (len(marked) > len(head) / 20 and len(rectangular) > len(head) / 2) or has_offsets(names):
            return _rows(source, head[0], dialect)
    return []


def _is_annotation(cell: str, fewest_tags: int) -> bool:
    tags = split_tags(cell)
    return bool(isinstance(_value(cell), list | dict) and len(cell) > 3 * fewest_tags - 2) or (
        len(tags) >= fewest_tags and likeness_to_tags(tags) > 0
    )


def _rows(source: Source, first: list[str], dialect: dict[str, Any]) -> list[Row]:
    has_header = all(_NAME.fullmatch(cell) and not _is_annotation(cell, 1) for cell in first)
    names = [name.strip() if has_header else f"column {n}" for n, name in enumerate(first, 1)]
    # Offsets count the line breaks inside a cell as they are, so those are not converted.
    reader = csv.reader(io.StringIO(source.raw_text.removeprefix(BOM), newline=""), **dialect)
    rows: list[Row] = []
    for cells in filter(lambda cells: "".join(cells).strip(), reader):
        place = source.place(reader.line_num)
        if not rows and sum(map(bool, cells)) == 1:
            source.note(place, "Left out: header rows", excerpt(max(cells)))
        elif any(cells[len(names) :]):
            raise place.error(
                f"the row has {len(cells)} cells and the first has {len(names)}; quote its text"
            )
        elif [cell.strip() for cell in cells] != names:
            rows.append((place, {name: _value(cell) for name, cell in zip(names, cells) if cell}))
    lists = Counter(name for _, row in rows for name in row if not isinstance(row[name], str))
    for name in [name for name in lists if 2 * lists[name] >= sum(name in row for _, row in rows)]:
        for place, row in rows:
            if isinstance(row.get(name), str):
                raise place.error(f"{name!r} should be a list in JSON, not {excerpt(row[name])}")
    return rows


def _value(cell: str) -> Any:
    """A list in a cell is in JSON or, if pandas wrote it, in Python's notation."""
    for parse in (json.loads, ast.literal_eval) if cell.lstrip().startswith(("[", "{")) else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            return parse(cell.strip())
    return cell
