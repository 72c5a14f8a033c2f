"""CMeEE, the medical corpus of CBLUE. Its first version has inclusive ends and its second exclusive ones."""

from .json_records import Fields, first_has, json_span
from .record import Place, Record
from .source import UNLABELLED, Source, Span

EXAMPLE = '{"text": …, "entities": [{"start_idx", "end_idx", "type", "entity"}]}'


def fits(fields: Fields) -> bool:
    return first_has(fields, "entities", "start_idx")


def read(source: Source, place: Place, fields: Fields) -> Record | None:
    if fields.get("entities") is None:
        source.note(place, UNLABELLED)
        return None
    return source.record(place, fields["text"], [_span(entity) for entity in fields["entities"]])


def _span(entity: Fields) -> Span:
    span = json_span(entity["start_idx"], entity["end_idx"], entity["type"], entity["entity"])
    is_inclusive = span.end - span.start + 1 == len(entity["entity"])
    return span._replace(end=span.end + is_inclusive)
