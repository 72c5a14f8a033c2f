"""CLUENER2020: mentions grouped by label, with inclusive ends."""

from .json_records import Fields, json_span
from .record import Place, Record
from .source import UNLABELLED, Source

EXAMPLE = '{"text": …, "label": {label: {mention: [[first, last]]}}}'


def fits(fields: Fields) -> bool:
    return isinstance(fields.get("label"), dict)


def read(source: Source, place: Place, fields: Fields) -> Record | None:
    if fields.get("label") is None:
        source.note(place, UNLABELLED)
        return None
    spans = [
        json_span(offsets[0], offsets[1], label, mention)
        for label, mentions in fields["label"].items()
        for mention, occurrences in mentions.items()
        for offsets in occurrences
    ]
    return source.record(place, fields["text"], [span._replace(end=span.end + 1) for span in spans])
