"""doccano's JSONL, for sequence labelling and relation projects."""

from typing import Any

from .json_records import Fields, first_has, first_item, json_span
from .record import Place, Record
from .source import UNLABELLED, Source, Span, excerpt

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
    record = source.record(place, text, [_span(item) for items in lists for item in items])
    # Browsers count such a character twice, and the export has no copy of the entity to check against.
    if record.entities and max(text[: record.entities[-1].end]) > "\uffff":
        start, end, _ = record.entities[-1]
        source.note(
            place, "Check: entities after an emoji, whose offsets may be shifted", excerpt(text[start:end])
        )
    return record


def _span(item: Any) -> Span:
    if isinstance(item, list):
        return json_span(*item)
    # Early versions export a label's number in place of its name.
    label = str(item["label"]) if type(item["label"]) is int else item["label"]
    return json_span(item["start_offset"], item["end_offset"], label, item.get("text"))
