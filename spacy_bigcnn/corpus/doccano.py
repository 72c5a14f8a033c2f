"""doccano's JSONL, for sequence labelling and relation projects."""

from typing import Any

from .json_records import Fields, first_has, first_item
from .record import Place, Record
from .source import UNLABELLED, Source, Span

EXAMPLE = '{"text": …, "label": [[start, end, label]]}'
_KEYS = ("label", "labels", "entities", "annotations")


def fits(fields: Fields) -> bool:
    return any(
        isinstance(first_item(fields, key), list) or first_has(fields, key, "start_offset") for key in _KEYS
    )


def read(source: Source, place: Place, fields: Fields) -> Record | None:
    values = [fields[key] for key in _KEYS if fields.get(key) is not None]
    # A class for the whole text may lie beside the entities, under "label".
    lists = [value for value in values if isinstance(value, list)] or values
    if not lists:
        source.note(place, UNLABELLED)
        return None
    # Some versions call the text "data".
    text = fields["data"] if "text" not in fields and "data" in fields else fields["text"]
    return source.record(place, text, [_span(item) for items in lists for item in items])


def _span(item: Any) -> Span:
    if isinstance(item, list):
        return Span(*item)
    # Early versions export a label's number in place of its name.
    label = str(item["label"]) if type(item["label"]) is int else item["label"]
    return Span(item["start_offset"], item["end_offset"], label, item.get("text"))
