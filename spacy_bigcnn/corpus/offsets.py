"""What a file's offsets count; and where its entities are, if it has no offsets."""

import re
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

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
    text: Any
    spans: list[Span]
    unknown: list[tuple[int, int]]

    def shifted(self, extra: int) -> "Unchecked":
        """With `extra` added to each end."""
        return self._replace(spans=[span._replace(end=span.end + extra) for span in self.spans])


def _convert_units(text: str, spans: Sequence[Span], unit: Assumption) -> list[Span]:
    """The spans in code points. An offset that is no place in the text becomes -1."""
    places = dict(enumerate(_UNITS[unit](text)))
    return [span._replace(start=places.get(span.start, -1), end=places.get(span.end, -1)) for span in spans]


def has_inclusive_ends(source: Source, records: Sequence[Unchecked], *, by_custom: bool) -> bool:
    """For spans with no copy: what `--assume` says, or else the layout's custom if the spans bear it out."""
    if source.assumptions & {Assumption.INCLUSIVE_ENDS, Assumption.EXCLUSIVE_ENDS}:
        return Assumption.INCLUSIVE_ENDS in source.assumptions
    ends = [(record.text, span.end) for record in records for span in record.spans]
    if not by_custom or any(end >= len(text) for text, end in ends):
        return False
    return sum(_is_break(text, end + 1) - _is_break(text, end) for text, end in ends) >= 0


def settle_offsets(source: Source, records: Sequence[Unchecked], *, are_ends_known: bool) -> list[Unchecked]:
    """The records in code points. The whole file is the evidence for each.

    :param are_ends_known: False to refuse ends that look inclusive, unless `--assume` says what they are
    """
    records = _in_code_points(source, records)
    if not (are_ends_known or source.assumptions & {Assumption.INCLUSIVE_ENDS, Assumption.EXCLUSIVE_ENDS}):
        _refuse_short_ends(records)
    return records


def locate_mentions(source: Source, record: Unchecked) -> Unchecked:
    """Finds entities that are given only by their text. A longer one has first claim on its place."""
    place, text, stated, unknown = record
    labels: dict[str, list[str]] = {}
    for span in sorted(stated, key=lambda span: -len(span.recorded or "")):
        labels.setdefault(span.recorded or "", []).append(span.label)
    spans, taken = [], bytearray(len(text))
    for mention in filter(None, labels):
        places = [match.span() for match in re.finditer(re.escape(mention), text)]
        places = [(a, b) for a, b in places if not any(taken[a:b])] or places or [(-1, -1)]
        if len(places) == len(labels[mention]):
            spans += [Span(*where, label, mention) for where, label in zip(places, labels[mention])]
        elif len(places) < len(labels[mention]) or Assumption.EVERY_OCCURRENCE in source.assumptions:
            spans += [Span(*where, label, mention) for where in places for label in {*labels[mention]}]
        else:
            kind = "Left out, as unknown: entities with no offsets that occur more often than they are listed"
            source.note(place, f"{kind} (--assume {Assumption.EVERY_OCCURRENCE} takes all)", excerpt(mention))
            unknown = unknown + places
        for start, end in places:
            taken[start:end] = b"\1" * (end - start)
    return Unchecked(place, text, spans, unknown)


def _in_code_points(source: Source, records: Sequence[Unchecked]) -> list[Unchecked]:
    """An emoji is two units to a browser, and CRLF is one to an editor that counts graphemes."""
    doubtful = [n for n, record in enumerate(records) if _MAY_COUNT_DIFFERENTLY.search(record.text)]
    units = [unit for unit in _UNITS if unit in source.assumptions] or list(_UNITS)
    converted = {
        unit: [records[n]._replace(spans=_convert_units(*records[n][1:3], unit)) for n in doubtful]
        for unit in units
    }
    if any(span.recorded for record in records for span in record.spans):
        # Copies tell for each record. Where they fit two units, the one that fits more records is taken.
        fitting = sorted(units, key=lambda unit: -sum(map(_fits, converted[unit])))
        chosen = [next((u for u in fitting if _fits(converted[u][k])), None) for k in range(len(doubtful))]
        return _changed(
            source, records, {n: (u, converted[u][k]) for k, n in enumerate(doubtful) if (u := chosen[k])}
        )
    readings: dict[Assumption, list[Unchecked]] = {}
    for unit, reading in converted.items():
        if reading not in readings.values() and all(map(_fits, reading)):
            readings[unit] = reading
    if not readings:
        if units == [Assumption.UTF_16] or units == [Assumption.GRAPHEMES]:
            raise source.place().error(f"its offsets do not fit its texts as {units[0]}")
        return list(records)  # The checks on each record will name the fault.
    unit = _likeliest(readings, [records[n] for n in set(range(len(records))).difference(doubtful)])
    return _changed(source, records, {n: (unit, record) for n, record in zip(doubtful, readings[unit])})


def _fits(record: Unchecked) -> bool:
    return all(span.matches(record.text) for span in record.spans)


def _changed(source: Source, records: Sequence[Unchecked], changes: dict[int, Any]) -> list[Unchecked]:
    settled = list(records)
    for n, (unit, record) in changes.items():
        if record != settled[n]:
            source.note(record.place, f"Repaired: offsets counted as {unit} changed to code points")
        settled[n] = record
    return settled


def _likeliest(readings: dict[Assumption, list[Unchecked]], sure: Sequence[Unchecked]) -> Assumption:
    """The reading whose entities clearly most resemble the `sure` ones, and best fit the punctuation."""
    known = {text[span.start : span.end] for _, text, spans, _ in sure for span in spans}
    mentions = {
        unit: [(place, text[span.start : span.end]) for place, text, spans, _ in reading for span in spans]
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


def _is_break(text: Sequence[str], position: int) -> bool:
    return position == len(text) or (0 <= position < len(text) and bool(_PUNCTUATION.match(text[position])))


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
        (place, text, *_), (start, end, *_) = short[0]
        raise place.error(
            f"the entities seem to end a character early: this one is {excerpt(text[start : end + 1])} with "
            f"--assume {Assumption.INCLUSIVE_ENDS}, and {excerpt(text[start:end])} with "
            f"--assume {Assumption.EXCLUSIVE_ENDS}"
        )
