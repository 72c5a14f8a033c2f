"""A text with a list of spans, in JSON or a table, under any field names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from . import exports
from .json_rows import Fields, Row
from .offsets import Unchecked, has_inclusive_ends, locate_mentions, settle_offsets
from .progress import progress
from .record import Place, Record
from .source import UNLABELLED, Assumption, NoAnnotation, Source, Span, check_text, check_types, excerpt
from .span_entries import has_offsets, whole
from .span_layout import RECORD, SPANS_NAME, Layout, entries_of, find_layout
from .tokens import join_tokens

DIALECTS = {
    "doccano": ("label|labels|entities|annotations", "item 1|start_offset|"),
    "cmeee": ("entities", "start_idx"),
    "tagged": ("ents", ".*"),
}
"""For the layouts that have a name: the field with the spans, and the cell with a span's start."""
_NOT_ENTITIES = re.compile("(?i)relation|spo_|token|^sents$|comment|meta|predict|^words?$")


def find_layouts(source: Source, rows: Sequence[Row]) -> list[Layout]:
    """A layout for each field that holds entities; those with offsets, if there are any."""
    names = [
        *dict.fromkeys(k for _, row in rows for k, v in row.items() if isinstance(v, list | tuple | dict))
    ]
    names = [name for name in names if not _NOT_ENTITIES.search(name)]
    groups = [
        [*filter(SPANS_NAME.search, names)],
        [RECORD] * any(has_offsets(r) for _, r in rows[:99]),
        names,
    ]
    if "spans" in source.fields:
        groups = [[source.choose("spans", dict.fromkeys(names))]]
    elif source.format in exports.TOOLS:
        groups = [["spans"]]
    elif source.format in DIALECTS:
        groups = [[name for name in names if re.fullmatch(DIALECTS[source.format][0], name)]]
    empty = []
    for group in groups:
        layouts = [layout for name in group if (layout := find_layout(source, rows, name))]
        if best := [one for one in layouts if one.start] or [one for one in layouts if one.label]:
            return best
        empty += layouts
    return empty[:1]


def read(source: Source, rows: list[Row]) -> Iterator[Record]:
    """A record for each labelled row, or for each text where a row has one span or one label of it."""
    rows = exports.gold_rows(source, rows)
    layouts = find_layouts(source, rows)
    if not layouts and rows and source.format == "spans":
        cause = f"no field of {excerpt([*rows[0][1]])} has tags, or spans with a label and offsets or text"
        raise NoAnnotation(f"{source.place()}: found no labels in a known format: {cause}")
    if source.format == "spans" and layouts:
        source.format = _dialect(layouts[0])
    by_layout = defaultdict(list)
    for number, (place, fields) in enumerate(rows):
        present = [one for one in layouts if one.spans == RECORD or fields.get(one.spans) is not None]
        filled = [one for one in present if fields.get(one.spans)]
        if len(filled) > 1:
            raise place.error(_rivalry(*filled[:2]))
        if present:
            by_layout[(filled or present)[0]].append(number)
        else:
            source.note(place, UNLABELLED)
    records = {}
    for layout, numbers in by_layout.items():
        for number, record in _records(source, layout, {number: rows[number] for number in numbers}):
            fields = rows[number][1]
            if source.format == "doccano" and "id" in fields:
                record = replace(record, task=str(fields["id"]), is_preannotated="offset_unit" in fields)
            records[number] = record
    return (records[number] for number in sorted(records))


def _dialect(layout: Layout) -> str:
    if layout.copy == "key 2" and layout.start:
        return "cluener"
    if layout.label.startswith(("key", RECORD)) or (layout.copy and not layout.start):
        return "spans"
    found = (layout.spans, layout.start)
    return next((name for name, cells in DIALECTS.items() if all(map(re.fullmatch, cells, found))), "spans")


def _rivalry(one: Layout, other: Layout) -> str:
    if len({_dialect(one), _dialect(other), "spans"}) == 3:
        return f"fits both {_dialect(one)} and {_dialect(other)}; choose one with --format"
    return f"has spans in both {one.spans!r} and {other.spans!r}; choose with --fields spans={one.spans}"


def _records(source: Source, layout: Layout, rows: dict[int, Row]) -> Iterator[tuple[int, Record]]:
    stated: dict[Any, tuple[int, Unchecked]] = {}
    is_spread = layout.spans == RECORD or layout.label.startswith(RECORD)
    # A list of every position in the entity, as W2NER has, ends on the last of them.
    positions = layout.end.removesuffix(".last")
    found = {number: entries_of(fields, layout.spans) for number, (_, fields) in rows.items()}
    lists = [c[positions] for cells in found.values() for c in cells if isinstance(c.get(positions), list)]
    if lists and not layout.copy and (positions == "index" or {*map(len, lists)} != {2}):
        layout = layout._replace(shift=(0, 1))
    for number, (place, fields) in progress(rows.items(), f"Reading {source.path.name}", "records"):
        if layout.text not in fields:
            raise place.error(f"the field {layout.text!r} is missing")
        text = fields[layout.text]
        tokens = text if isinstance(text, list) and all(isinstance(token, str) for token in text) else None
        check_text(place, "".join(text) if tokens is not None else text)
        record = Unchecked(place, text, [], [])
        _, record = stated.setdefault(str(text) if is_spread else number, (number, record))
        for cells in found[number]:
            _add_span(source, place, layout, cells, record)
        exports.refuse_address(record)
    records = [record for _, record in stated.values()]
    if layout.shift is None:
        # CHIP 2020's, GLiNER's and the reading-comprehension layouts have inclusive ends by custom.
        is_custom = bool({"|||", "tokenized_text", "start_position"}.intersection(layout))
        is_inclusive = has_inclusive_ends(source, records, by_custom=is_custom)
        records = [record.shifted(int(is_inclusive)) for record in records]
    else:
        is_inclusive = layout.shift != (0, 0)
    records = [_in_characters(source, record) for record in records]
    if layout.start:
        # Our pre-annotation states its unit, and doccano copies that field to its export.
        in_utf_16 = source.assumptions.isdisjoint({Assumption.CODE_POINTS, Assumption.GRAPHEMES}) and all(
            fields.get("offset_unit") == Assumption.UTF_16 for _, fields in rows.values()
        )
        records = settle_offsets(
            replace(source, assumptions=source.assumptions | {Assumption.UTF_16}) if in_utf_16 else source,
            records,
            are_ends_known=is_inclusive or layout.shift is not None,
        )
    elif layout.label:
        records = [locate_mentions(source, record) for record in records]
    parts = ", ".join(f"{part} in {name!r}" for part, name in zip(layout._fields[:6], layout) if name)
    source.understood(parts + (f"; ends are {'in' if is_inclusive else 'ex'}clusive" if layout.end else ""))
    for (number, _), (place, text, spans, unknown) in zip(stated.values(), records):
        yield number, source.record(place, text, spans, unknown=unknown)


def _add_span(source: Source, place: Place, layout: Layout, cells: Fields, record: Unchecked) -> None:
    needed = [name for name in (layout.start or layout.copy, layout.end, layout.label) if name]
    if missing := [name for name in needed if name not in cells]:
        if "key 1" in cells and layout.start and set(missing) >= {layout.start, layout.end}:
            return source.note(place, "Left out: entries with no offsets, such as relations", excerpt(cells))
        raise place.error(
            f"the span {excerpt([*cells.values()])} has the wrong shape: it lacks {missing[0]!r}"
        )
    copy = None if cells.get(layout.copy) is None else str(cells[layout.copy])
    start, end = whole(cells.get(layout.start, 0)), whole(cells.get(layout.end, len(copy or "")))
    labels = cells[layout.label]
    for label in labels if isinstance(labels, list) and labels else [labels]:
        span = Span(start, end, _label_name(source, label), copy)
        check_types(place, span)
        before, after = layout.shift or (0, 0)
        after += start if not layout.end or "length" in layout.end.lower() else 0
        if source.format == "cmeee" and copy:  # Its two versions differ, and are often joined in one file.
            after = int(end - start + 1 == len(copy))
        positions = cells.get(layout.end.removesuffix(".last"))
        if isinstance(positions, list) and after == 1 and not copy and len(positions) != end - start + 1:
            source.note(place, "Left out: discontinuous entities", excerpt(positions))
            record.unknown.extend((n, n + 1) for n in positions if type(n) is int)
        else:
            record.spans.append(span._replace(start=start + before, end=end + after))


def _label_name(source: Source, label: Any) -> Any:
    number = whole(label)
    is_named = type(number) is int and 0 <= number < len(source.tag_names)
    return source.tag_names[number] if is_named else str(label) if type(label) is int else label


def _in_characters(source: Source, record: Unchecked) -> Unchecked:
    """Where the text is a list of tokens, offsets count those."""
    place, tokens, spans, unknown = record
    if isinstance(tokens, str):
        return record
    text, starts = join_tokens(source, place, tokens)

    def stretch(first: int, stop: int) -> tuple[int, int]:
        if not 0 <= first < stop <= len(tokens):
            raise place.error(
                f"({first}, {stop}) is not a span of these {len(tokens):,} tokens; if it names the last "
                f"token, give --assume {Assumption.INCLUSIVE_ENDS}"
            )
        return starts[first], starts[stop - 1] + len(tokens[stop - 1])

    spans = [Span(*stretch(*span[:2]), *span[2:]) for span in spans]
    return Unchecked(place, text, spans, [stretch(*pair) for pair in unknown])
