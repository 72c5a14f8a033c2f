"""Prodigy's JSONL, from `db-out`."""

from .json_records import Fields
from .record import Place, Record
from .source import Source, Span, excerpt

EXAMPLE = '{"text": …, "spans": [{"start", "end", "label"}], "answer": "accept"}'


def fits(fields: Fields) -> bool:
    return isinstance(fields.get("spans"), list) or fields.get("answer") in ("accept", "reject", "ignore")


def read(source: Source, place: Place, fields: Fields) -> Record | None:
    if fields.get("answer") != "accept":
        source.note(place, 'Left out: records whose "answer" is not "accept"', str(fields.get("answer", "")))
        return None
    text, spans = fields["text"], []
    for span in fields.get("spans") or []:
        if span.get("answer", "accept") == "accept":
            spans.append(Span(span["start"], span["end"], span["label"], span.get("text")))
        else:
            source.note(
                place, "Left out: spans that were not accepted", excerpt(text[span["start"] : span["end"]])
            )
    # The yes-or-no interface asks about one span, and says nothing of the rest of the text.
    is_binary = fields.get("_view_id") == "ner"
    return source.record(place, text, spans, frozenset() if is_binary else None)
