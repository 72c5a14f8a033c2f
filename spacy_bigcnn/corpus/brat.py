"""brat's standoff format: `name.ann` beside `name.txt`."""

import re
from collections.abc import Iterator

from .markup import find_style
from .record import Record
from .source import BOM, Source, Span, excerpt

_TEXT_BOUND = re.compile(
    r"T\S*\s(?P<label>\S+) (?P<start>[0-9]{1,9}) (?P<end>[0-9]{1,9})"
    r"(?P<more>(;[0-9]{1,9} [0-9]{1,9})*)(\s(?P<text>.*))?"
)
# Relations, events, attributes, normalisations, notes and equivalences.
_OTHER = re.compile(r"[REAMN#*]\S*\s")


def fits(source: Source) -> bool:
    """Whether the file is half of a pair. YEDDA also writes `.ann` files, with markup in them."""
    standoff = source.path.with_suffix(".ann")
    if source.path.suffix not in (".ann", ".txt") or not standoff.is_file():
        return False
    return bool(
        re.match(r"\s*([TREAMN#*]\d*\s|$)", (file := source.beside(standoff)).text)
    ) or not find_style(file)


def read(source: Source) -> Iterator[Record]:
    """The document, as one record."""
    standoff, document = (source.beside(source.path.with_suffix(suffix)) for suffix in (".ann", ".txt"))
    for needed in (standoff, document):
        if not needed.path.is_file():
            raise source.place().error(f"brat needs {needed.path.name} beside it")
    unknown: list[tuple[int, int]] = []
    spans = dict(_spans(standoff, unknown))
    text, shift = _counted_text(document, list(spans.values()))
    if text != document.raw_text.removeprefix(BOM):
        source.note(document.place(), "Repaired: CRLF read as LF, which is what the offsets count")

    checked = []
    unknown = [(start - shift, end - shift) for start, end in unknown]
    for line, span in spans.items():
        span = span._replace(start=span.start - shift, end=span.end - shift)
        # The text is kept on one line, with a space for each newline.
        if span.recorded is not None and span.recorded.split() == text[span.start : span.end].split():
            span = span._replace(recorded=None)
        if span.matches(text):
            checked.append(span)
        else:
            unknown += source.mismatch(standoff.place(line), text, span)
    if not spans:
        source.note(standoff.place(), "Check: documents with no entities, which may never have been labelled")
    yield source.record(standoff.place(), text, checked, unknown=unknown)


def _spans(standoff: Source, unknown: list[tuple[int, int]]) -> Iterator[tuple[int, Span]]:
    """By line. The fragments of a discontinuous entity are added to `unknown`."""
    for number, line in standoff.lines():
        place = standoff.place(number)
        match = _TEXT_BOUND.fullmatch(line.strip())
        if match and match["more"]:
            standoff.note(place, "Left out: discontinuous entities", excerpt(match["text"]))
            offsets = [*map(int, [match["start"], match["end"], *re.findall("[0-9]+", match["more"])])]
            unknown += zip(offsets[::2], offsets[1::2])
        elif match:
            yield number, Span(int(match["start"]), int(match["end"]), match["label"], match["text"])
        elif line.strip() and not _OTHER.match(line):
            raise place.error(
                f"{excerpt(line)} is not a brat annotation, such as 'T1<tab>PER 0 3<tab>林晓舟'"
            )


def _counted_text(document: Source, spans: list[Span]) -> tuple[str, int]:
    """The text that the offsets count, and where in it they start.

    Editors and git add byte order marks and carriage returns after the annotation is made.
    """
    shifts = (0, 1) if document.raw_text.startswith(BOM) else (0,)
    readings = [
        (text, shift) for text in (document.raw_text.removeprefix(BOM), document.text) for shift in shifts
    ]
    return max(
        readings,
        key=lambda reading: sum(
            reading[0][span.start - reading[1] : span.end - reading[1]] == span.recorded for span in spans
        ),
    )
