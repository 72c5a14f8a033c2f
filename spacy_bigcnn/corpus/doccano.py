"""doccano's JSONL, for sequence labelling and relation projects."""

from typing import Any

from .json_records import Fields, first_has, first_item
from .record import Place, Record
from .source import UNLABELLED, Source, Span

EXAMPLE = '{"text": …, "label": [[start, end, label]]}'
_KEYS = ("label", "labels", "entities")


def fits(fields: Fields) -> bool:
    return any(
        isinstance(first_item(fields, key), list) or first_has(fields, key, "start_offset") for key in _KEYS
    )


def read(source: Source, place: Place, fields: Fields) -> Record | None:
    lists = [fields[key] for key in _KEYS if fields.get(key) is not None]
    if not lists:
        source.note(place, UNLABELLED)
        return None
    # Versions 1.3 to 1.6 call the text "data".
    text = fields["data"] if "text" not in fields and "data" in fields else fields["text"]
    return source.record(place, text, [_span(item) for items in lists for item in items])


def _span(item: Any) -> Span:
    if isinstance(item, list):
        return Span(*item)
    return Span(item["start_offset"], item["end_offset"], item["label"], item.get("text"))
