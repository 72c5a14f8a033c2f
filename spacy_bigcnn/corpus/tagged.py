"""The JSONL that `spacy-bigcnn tag` writes, which is also the shape of spaCy's `Doc.to_json()`."""

from .json_records import Fields, json_span
from .record import Place, Record
from .source import UNLABELLED, Source

EXAMPLE = '{"text": …, "ents": [{"start", "end", "label"}]}'


def fits(fields: Fields) -> bool:
    return isinstance(fields.get("ents"), list)


def read(source: Source, place: Place, fields: Fields) -> Record | None:
    if fields.get("ents") is None:
        source.note(place, UNLABELLED)
        return None
    spans = [json_span(ent["start"], ent["end"], ent["label"], ent.get("text")) for ent in fields["ents"]]
    return source.record(place, fields["text"], spans)
