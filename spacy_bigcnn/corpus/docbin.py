"""spaCy's `.spacy` files. spaCy is imported on use: it takes seconds, and no other format needs it."""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..files import replacing
from ..tags import SPANS_KEY, Entity, outermost
from .progress import progress
from .record import Place, Record
from .source import UNLABELLED, Source, Span

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.tokens import Span as DocSpan


def fits(source: Source) -> bool:
    """Whether the file is a DocBin."""
    with source.path.open("rb") as file:
        return source.path.suffix == ".spacy" or file.read(2) == b"\x78\x9c"  # zlib's header


def read(source: Source) -> Iterator[Record]:
    """A record for each Doc that has annotation."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    try:
        docs = DocBin(store_user_data=True).from_disk(source.path)
    except (ValueError, KeyError, TypeError, zlib.error):
        raise source.place().error("not a spaCy DocBin, or a damaged one; convert it again") from None
    numbered = enumerate(
        progress(docs.get_docs(Vocab()), f"Reading {source.path.name}", "docs", len(docs)), 1
    )
    for number, doc in numbered:
        place = source.place(number, "record")
        if doc.has_annotation("ENT_IOB") or SPANS_KEY in doc.spans:
            yield _record(source, place, doc)
        else:
            source.note(place, UNLABELLED)


def _record(source: Source, place: Place, doc: "Doc") -> Record:
    from ..chardoc import ANNOTATED_LABELS, unknown_stretches

    entities = _entities(doc.ents)
    group = _entities(doc.spans.get(SPANS_KEY, ()))
    has_tags = doc.has_annotation("ENT_IOB")
    unknown = tuple(unknown_stretches(doc)) if has_tags else ()
    marked = doc.user_data.get(ANNOTATED_LABELS)
    if not has_tags or (group and set(entities) <= set(group) and not unknown):
        entities = group
    elif group:
        source.note(place, f'Left out: doc.spans["{SPANS_KEY}"] where it disagrees with doc.ents')
    annotated = None if marked is None else frozenset(marked)
    return source.record(place, doc.text, [Span(*entity) for entity in entities], annotated, unknown)


def _entities(spans: Iterable["DocSpan"]) -> list[Entity]:
    return [Entity(span.start_char, span.end_char, span.label_) for span in spans]


def _doc_spans(doc: "Doc", place: Place, entities: Iterable[Entity]) -> list["DocSpan"]:
    spans = []
    for entity in entities:
        if (span := doc.char_span(*entity)) is None:
            raise place.error(f"{entity} lies outside its text, or has whitespace at an edge")
        spans.append(span)
    return spans


def write_docbin(records: Iterable[Record], path: str | Path) -> None:
    """Writes a Doc a record, with a token for each character. The file appears whole or not at all."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    from ..chardoc import ANNOTATED_LABELS, make_doc, mark_unknown

    path = Path(path)
    vocab = Vocab()
    records = list(records)
    # Storing even empty user data costs a scan of entry points for each Doc, here and at every read.
    is_partial = any(record.annotated is not None for record in records)
    docs = DocBin(attrs=["ENT_IOB", "ENT_TYPE"], store_user_data=is_partial)
    for record in progress(records, f"Writing {path.name}", "records"):
        doc = make_doc(vocab, record.text)
        flat = outermost(record.entities)
        doc.set_ents(_doc_spans(doc, record.place, flat), default="outside")
        mark_unknown(doc, record.unknown)
        if len(flat) < len(record.entities):
            doc.spans[SPANS_KEY] = _doc_spans(doc, record.place, record.entities)
        if record.annotated is not None:
            doc.user_data[ANNOTATED_LABELS] = sorted(record.annotated)
        docs.add(doc)
    with replacing(path) as unfinished:
        unfinished.write_bytes(docs.to_bytes())
