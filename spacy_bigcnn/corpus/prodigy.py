"""Prodigy's JSONL, from `db-out`."""

from .json_records import Fields, json_span
from .record import Place, Record
from .source import Source, excerpt

EXAMPLE = '{"text": …, "spans": [{"start", "end", "label"}], "answer": "accept"}'


def fits(fields: Fields) -> bool:
    return isinstance(fields.get("spans"), list) or fields.get("answer") in ("accept", "reject", "ignore")


def read(source: Source, place: Place, fields: Fields) -> Record | None:
    if fields.get("answer") != "accept":
        source.note(place, 'Left out: records whose "answer" is not "accept"', str(fields.get("answer", "")))
        return None
    if fields.get("_view_id") in ("ner", "spans"):
        source.note(place, "Left out: yes-or-no answers on a span, which say nothing of the rest of the text")
        return None
    text, spans = fields["text"], []
    for span in fields.get("spans") or []:
        if span.get("answer", "accept") == "accept":
            spans.append(json_span(span["start"], span["end"], span["label"], span.get("text")))
        else:
            source.note(
                place, "Left out: spans that were not accepted", excerpt(text[span["start"] : span["end"]])
            )
    return source.record(place, text, spans)
