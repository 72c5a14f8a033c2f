"""What a file's offsets count, where it has no copy of its entities to check them against."""

import re
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

import regex

from .record import Place
from .source import Assumption, Source, Span, excerpt

_UNITS: dict[Assumption, Callable[[str], list[int]]] = {
    # Where each unit starts, in code points. The second half of a surrogate pair starts nowhere.
    Assumption.CODE_POINTS: lambda text: [*range(len(text) + 1)],
    Assumption.UTF_16: lambda text: [
        place
        for n, character in enumerate(text + " ")
        for place in ((n, -1) if character > "\uffff" else (n,))
    ],
    Assumption.GRAPHEMES: lambda text: [*accumulate(map(len, regex.findall(r"\X", text)), initial=0)],
}
_MAY_COUNT_DIFFERENTLY = regex.compile(r"\r\n|[\p{M}\u200d\U00010000-\U0010ffff]")
_PUNCTUATION = re.compile(r"[\s，。、；：！？,;:!?]")


class Unchecked(NamedTuple):
    """A record as its file states it."""

    place: Place
    text: str
    spans: list[Span]


def convert_units(text: str, spans: Sequence[Span], unit: Assumption) -> list[Span]:
    """The spans in code points. An offset that is no place in the text becomes -1."""
    places = dict(enumerate(_UNITS[unit](text)))
    return [span._replace(start=places.get(span.start, -1), end=places.get(span.end, -1)) for span in spans]


def settle_offsets(source: Source, records: Sequence[Unchecked]) -> list[Unchecked]:
    """The records in code points with exclusive ends. The whole file is the evidence for each."""
    if Assumption.INCLUSIVE_ENDS in source.assumptions:
        records = [r._replace(spans=[span._replace(end=span.end + 1) for span in r.spans]) for r in records]
    records = _in_code_points(source, records)
    if not source.assumptions & {Assumption.INCLUSIVE_ENDS, Assumption.EXCLUSIVE_ENDS}:
        _refuse_short_ends(records)
    return records


def _in_code_points(source: Source, records: Sequence[Unchecked]) -> list[Unchecked]:
    """An emoji is two units to a browser, and CRLF is one to an editor that counts graphemes."""
    doubtful = [n for n, record in enumerate(records) if _MAY_COUNT_DIFFERENTLY.search(record.text)]
    units = [unit for unit in _UNITS if unit in source.assumptions] or list(_UNITS)
    readings: dict[Assumption, list[Unchecked]] = {}
    for unit in units:
        reading = [records[n]._replace(spans=convert_units(*records[n][1:], unit)) for n in doubtful]
        if reading not in readings.values() and all(s.matches(r.text) for r in reading for s in r.spans):
            readings[unit] = reading
    if not readings:
        if units == [Assumption.UTF_16] or units == [Assumption.GRAPHEMES]:
            raise source.place().error(f"its offsets do not fit its texts as {units[0]}")
        return list(records)  # The checks on each record will name the fault.
    unit = _likeliest(readings, [records[n] for n in set(range(len(records))).difference(doubtful)])
    settled = list(records)
    for n, record in zip(doubtful, readings[unit]):
        if record != settled[n]:
            source.note(record.place, f"Repaired: offsets counted as {unit} changed to code points")
        settled[n] = record
    return settled


def _likeliest(readings: dict[Assumption, list[Unchecked]], sure: Sequence[Unchecked]) -> Assumption:
    """The reading whose entities clearly most resemble the `sure` ones, and best fit the punctuation."""
    known = {text[span.start : span.end] for _, text, spans in sure for span in spans}
    mentions = {
        unit: [(place, text[span.start : span.end]) for place, text, spans in reading for span in spans]
        for unit, reading in readings.items()
    }
    merits = {
        unit: sum(_merit(r.text, span, known) for r in readings[unit] for span in r.spans)
        for unit in readings
    }
    best, *others = sorted(readings, key=lambda unit: -merits[unit])
    for other in others:
        disputed = [pair for pair in zip(mentions[best], mentions[other]) if pair[0] != pair[1]]
        if disputed and merits[best] - merits[other] < max(3, len(disputed) / 5):
            (place, one), (_, another) = disputed[0]
            raise place.error(
                f"after an emoji or a CRLF, offsets depend on what the editor counts: this entity is "
                f"{excerpt(one)} with --assume {best}, and {excerpt(another)} with --assume {other}"
            )
    return best


def _merit(text: str, span: Span, known: set[str]) -> int:
    mention = text[span.start : span.end]
    if _PUNCTUATION.search(mention[:1] + mention[-1:]):
        return -2
    return 2 * (mention in known) + _is_break(text, span.end)


def _is_break(text: str, position: int) -> bool:
    return position == len(text) or bool(_PUNCTUATION.match(text, position))


def _refuse_short_ends(records: Sequence[Unchecked]) -> None:
    """Many entities end at punctuation or at their text's end. Inclusive ends stop one short."""
    spans = [(record, span) for record in records for span in record.spans if span.matches(record.text)]
    if any(span.end == len(record.text) or span.recorded for record, span in spans):
        return

    reaching = sum(_is_break(record.text, span.end) for record, span in spans)
    short = [
        (r, span) for r, span in spans if _is_break(r.text, span.end + 1) and not _is_break(r.text, span.end)
    ]
    # In a small file that proves little, unless names have also shrunk to a character or none.
    shrunk = sum(span.end - span.start <= 1 for _, span in spans)
    if len(short) >= max(10 * reaching, len(spans) / 20, 2 if 4 * shrunk >= len(spans) else 10):
        (place, text, _), (start, end, *_) = short[0]
        raise place.error(
            f"the entities seem to end a character early: this one is {excerpt(text[start : end + 1])} with "
            f"--assume {Assumption.INCLUSIVE_ENDS}, and {excerpt(text[start:end])} with "
            f"--assume {Assumption.EXCLUSIVE_ENDS}"
        )
