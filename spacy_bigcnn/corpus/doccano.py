"""doccano's JSONL, for sequence labelling and relation projects."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .json_records import Fields, first_has, first_item, json_span, read_objects
from .offsets import Unchecked, settle_offsets
from .record import Place, Record
from .source import UNLABELLED, Source, Span, check_text, check_types

EXAMPLE = '{"text": …, "label": [[start, end, label]]}'
_KEYS = ("label", "labels", "entities", "annotations")


def fits(fields: Fields) -> bool:
    return any(
        isinstance(first_item(fields, key), list) or first_has(fields, key, "start_offset") for key in _KEYS
    )


def read_file(source: Source) -> Iterator[Record]:
    tasks = list(read_objects(source, _read_task, f"doccano's {EXAMPLE}"))
    for (task, _), record in zip(tasks, settle_offsets(source, [record for _, record in tasks])):
        yield replace(source.record(*record), task=task)


def _read_task(source: Source, place: Place, fields: Fields) -> tuple[str | None, Unchecked] | None:
    values = [fields[key] for key in _KEYS if fields.get(key) is not None]
    # A class for the whole text may lie beside the entities, under "label".
    lists = [value for value in values if isinstance(value, list)] or values
    if not lists:
        source.note(place, UNLABELLED)
        return None
    # Some versions call the text "data".
    text = fields["data"] if "text" not in fields and "data" in fields else fields["text"]
    spans = [_span(item) for items in lists for item in items]
    check_text(place, text)
    for span in spans:
        check_types(place, span)
    return (str(fields["id"]) if "id" in fields else None), Unchecked(place, text, spans)


def _span(item: Any) -> Span:
    if isinstance(item, list):
        return json_span(*item)
    # Early versions export a label's number in place of its name.
    label = str(item["label"]) if type(item["label"]) is int else item["label"]
    return json_span(item["start_offset"], item["end_offset"], label, item.get("text"))
