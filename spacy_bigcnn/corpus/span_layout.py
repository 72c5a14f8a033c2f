"""Which fields hold the text, the offsets, the label and the copy of each entity.

A copy of the entity's text is proof. Names decide only what it leaves open.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, permutations
from typing import Any, NamedTuple

from .json_rows import TEXT_NAME, Fields, Row
from .source import HAN, Source
from .span_entries import END_NAME, START_NAME, entries, whole

SPANS_NAME = re.compile(r"(?i)label|entit|^ents$|span|annot|ner|mention|result|output|标注|实体|\|\|\|")
RECORD = "the record"
"""Stands for a field where each record is itself one span. Also opens the name of a record's own label."""
_LABEL_NAME = re.compile("(?i)label|type|tag|categ|class|prompt|类|标签")
_LABELS_BY_PREFERENCE = ("entity", "name", "类", "标签", "type", "class", "categ", "tag", "label")
_COPY_NAME = re.compile("(?i)text|mention|word")
_ID_NAME = re.compile("(?i)(^|[._])id$|score|^$")
_ID = re.compile(r"[A-Za-z]?[0-9]+|[0-9a-f-]{16,}")
Sample = list[tuple[Any, Fields]]


class Layout(NamedTuple):
    """The name of the field or cell that plays each part, or "" where the file has none."""

    text: str
    spans: str
    start: str = ""
    end: str = ""
    label: str = ""
    copy: str = ""
    shift: tuple[int, int] | None = None
    """What the copies prove must be added to a start and to an end."""


def entries_of(fields: Fields, name: str) -> list[Fields]:
    """The spans under a record's field. The record may hold the label for all of them."""
    if name == RECORD:
        return [cells for cells in entries(fields, {}, True) if any(map(START_NAME.search, cells))]
    labels = {f"{RECORD}'s {k}": v for k, v in fields.items() if isinstance(v, str) and _LABEL_NAME.search(k)}
    return list(entries(fields.get(name), labels))


def find_layout(source: Source, rows: Sequence[Row], name: str) -> Layout | None:
    """None if the field `name` holds no labelled spans."""
    sample = list(islice(((row, cells) for _, row in rows for cells in entries_of(row, name)), 300))
    unmarked: Sample = [(row, {}) for _, row in rows[:300]]
    text = _find_text(source, sample or unmarked, name)
    if not text or not sample:
        return Layout(text, name) if text and SPANS_NAME.search(name) else None
    sample = [(row[text], cells) for row, cells in sample if _is_text(row.get(text))]
    columns = {
        cell: [cells[cell] for _, cells in sample if cell in cells]
        for cell, count in Counter(cell for _, cells in sample for cell in cells).items()
        if 4 * count >= len(sample) and not _ID_NAME.search(cell) and (name, text) != (RECORD, cell)
    }
    numbers = [c for c, values in columns.items() if _mostly([type(whole(v)) is int for v in values])][:8]
    strings = [c for c, values in columns.items() if _mostly([*map(_is_text, values)])]
    copy = _find_copy(sample, [cell for cell in strings if not _LABEL_NAME.search(cell)], numbers)
    copy = copy if set(strings) - {copy} or _COPY_NAME.search(copy) or len(numbers) > 2 else ""
    numbers = [cell for cell in numbers if cell != copy]
    if len(numbers) < 2 and not copy:
        return None
    start, end, shift = _find_offsets(source, sample, numbers, copy)
    others = {c: columns[c] for c in strings + numbers if c not in (start, end, copy)}
    label = source.choose("label", {c: m for c in others if (m := _label_merit(c, others[c], sample[0][1]))})
    return Layout(text, name, start, end, label, copy, shift) if label else None


def _mostly(facts: list[bool]) -> bool:
    return 2 * sum(facts) >= len(facts) > 0


def _is_text(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and {*map(type, value)} == {str})


def _joined(text: str | list[str]) -> str:
    return (text if isinstance(text, str) else "".join(text)).replace(" ", "")


def _find_text(source: Source, sample: Sample, spans: str) -> str:
    merits, contents = {}, []
    for name in dict.fromkeys(name for row, _ in sample for name in row if _is_text(row[name])):
        texts = [(row[name], cells) for row, cells in sample if _is_text(row.get(name))]
        content = [list(text[:200]) for text, _ in texts]
        is_named = bool(TEXT_NAME.fullmatch(name))
        if name == spans or content in contents or (_LABEL_NAME.search(name) and not is_named):
            continue
        proved = fitting = 0
        for text, cells in texts:
            offsets = [n for value in cells.values() if type(n := whole(value)) is int][:6]
            copies = {_joined(value) for value in cells.values() if isinstance(value, str) and value != text}
            pairs = [(a, b + extra) for a, b in permutations(offsets, 2) for extra in (0, 1) if b - a < 200]
            proved += any(_joined(text[a:b]) in copies - {""} for a, b in pairs)
            fitting += sum(offset <= len(text) for offset in offsets)
        contents.append(content)
        has_tokens = any(isinstance(row.get("tokens"), list) and _is_text(row["tokens"]) for row, _ in sample)
        is_chinese = any(HAN.search(_joined(text[:200])) for text, _ in texts)
        merits[name] = (proved, is_named, name == "text" and not has_tokens, is_chinese, fitting)
    return source.choose("text", {name: merit for name, merit in merits.items() if any(merit[:4])})


def _find_copy(sample: Sample, strings: list[str], numbers: list[str]) -> str:
    def is_in_text(cell: str) -> list[bool]:
        return [
            c[cell] in text or _joined(c[cell]) in _joined(text) for text, c in sample if _is_copy(c, cell)
        ]

    found = {cell: is_in_text(cell) for cell in strings if cell not in numbers or _COPY_NAME.search(cell)}
    copies = [cell for cell in found if _mostly(found[cell]) or _COPY_NAME.fullmatch(cell)]
    return max(copies, key=lambda cell: (sum(found[cell]), bool(_COPY_NAME.search(cell))), default="")


def _is_copy(cells: Fields, cell: str) -> bool:
    return isinstance(cells.get(cell), str) and bool(cells[cell])


def _find_offsets(
    source: Source, sample: Sample, numbers: list[str], copy: str
) -> tuple[str, str, tuple[int, int] | None]:
    def spans(start: str, end: str) -> list[tuple[Any, int, int, Fields]]:
        found = [(text, whole(c.get(start)), whole(c.get(end)), c) for text, c in sample]
        return [span for span in found if type(span[1]) is type(span[2]) is int]

    def proof(start: str, end: str, shift: tuple[int, int]) -> int:
        # The length still agrees where an emoji has moved both offsets.
        return sum(
            (_joined(text[a + shift[0] : b + shift[1]]) == _joined(c[copy]))
            + (b + shift[1] - a - shift[0] == len(c[copy]))
            for text, a, b, c in spans(start, end)
            if _is_copy(c, copy)
        )

    def merit(start: str, end: str) -> tuple[int, ...]:
        names = bool(START_NAME.search(start)) + bool(END_NAME.search(end)) - ("token" in start + end)
        fitting = sum(0 <= a <= b <= len(text) for text, a, b, _ in spans(start, end))
        is_proved = max(proof(start, end, shift) for shift in shifts) > 1.5 * len(sample)
        return is_proved, names, fitting, numbers.index(start) < numbers.index(end)

    if len(numbers) < 2:
        return "".join(numbers), "", (0, 0)
    # Exclusive ends, inclusive ends, and counting from 1, which one slip could imitate in a tiny file.
    shifts = [(0, 0), (0, 1), (-1, 0)][: 3 if len(sample) > 2 else 2]
    merits = {pair: merit(*pair) for pair in permutations(numbers, 2)}
    start = source.choose("start", {a: max(merits[a, b] for b in numbers if b != a) for a in numbers})
    end = source.choose("end", {b: merits[start, b] for b in numbers if b != start})
    is_fixed = "length" in end.lower()
    return (
        start,
        end,
        (0, 0) if is_fixed else max(shifts, key=lambda s: proof(start, end, s)) if copy else None,
    )


def _label_merit(cell: str, values: list[Any], first: Fields) -> tuple[int, ...]:
    """Nothing for a cell that cannot be the label."""
    if cell.startswith("key "):
        return () if SPANS_NAME.search(str(values[0])) else (1, 0, 1)
    # Colabeler files each span under its "type", T, and has the label in "name".
    if cell == "type" and "name" in first and values[0] in [first[c] for c in first if c.startswith("key ")]:
        return ()
    preference = max(
        (n for n, name in enumerate(_LABELS_BY_PREFERENCE, 1) if name in cell.lower()), default=0
    )
    is_word = not all(_ID.fullmatch(str(value)) for value in values)
    if not is_word and not _LABEL_NAME.search(cell) and not cell.startswith("item"):
        return ()
    return not cell.startswith(RECORD), preference - (cell == "value"), is_word
