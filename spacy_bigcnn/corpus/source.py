"""One file being read: its text, the checks that every format's records pass, and the notes taken."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..tags import Entity
from .progress import progress
from .record import MAX_CHARACTERS, Note, Place, Record, stretches_outside

BOM = "\ufeff"
UNLABELLED = "Left out: records that were never labelled"
HAN = re.compile("[\u3400-\u9fff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_HEAD_CHARACTERS = 100_000


class NoAnnotation(InputError):
    """The file holds no entities in a known layout. In a folder, it is listed and skipped."""


class Assumption(StrEnum):
    """What the user knows about a file, where its content cannot prove it."""

    CODE_POINTS = "code-points"
    UTF_16 = "utf-16"
    GRAPHEMES = "graphemes"
    EXCLUSIVE_ENDS = "exclusive-ends"
    INCLUSIVE_ENDS = "inclusive-ends"
    ALL_LABELLED = "all-labelled"
    SINGLE_CHARACTERS = "single-characters"
    ALL_ENTITIES = "all-entities"
    EVERY_OCCURRENCE = "every-occurrence"
    MISMATCHES_UNKNOWN = "mismatches-unknown"


class Span(NamedTuple):
    """An entity as a file states it, unchecked. `recorded` is the file's own copy of its text."""

    start: Any
    end: Any
    label: Any
    recorded: str | None = None

    def matches(self, text: str) -> bool:
        """Whether the span lies in `text`, and its copy is what stands there."""
        is_inside = 0 <= self.start <= self.end <= len(text)
        return is_inside and self.recorded in (None, text[self.start : self.end])


def excerpt(value: object) -> str:
    """A value as it can be shown inside a one-line message."""
    shown = repr(value)
    return shown if len(shown) <= 42 else f"{shown[:40]}…"


def check_length(place: Place, length: int) -> None:
    """Refuses a record that spaCy would refuse."""
    if length > MAX_CHARACTERS:
        raise place.error(
            f"the record is over the limit of {MAX_CHARACTERS:,} characters; split it into paragraphs"
        )


@dataclass
class Source:
    """A file and the options of `read_corpus`. `readings` and `partners` gather what readers found."""

    path: Path
    encoding: str = "utf-8"
    notes: list[Note] = field(default_factory=list)
    assumptions: frozenset[Assumption] = frozenset()
    format: str = ""
    tag_names: Sequence[str] = ()
    fields: Mapping[str, str] = field(default_factory=dict)
    readings: list[str] = field(default_factory=list)
    partners: set[str] = field(default_factory=set)

    @cached_property
    def raw_text(self) -> str:
        """The file with its own newlines and byte order mark."""
        try:
            with self.path.open(encoding=self.encoding, newline="") as file:
                return file.read()
        except LookupError:
            raise self.place().error(f"--encoding {self.encoding} is not a text encoding") from None
        except UnicodeError as error:
            raise self.place().error(
                f"not {self.encoding} text ({getattr(error, 'reason', error)}); "
                "name its encoding with --encoding, such as gb18030, big5 or utf-16"
            ) from None

    @cached_property
    def text(self) -> str:
        """The file with plain newlines and no byte order mark."""
        return self.raw_text.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def head(self) -> list[str]:
        """The first lines: enough to tell the format by."""
        end = self.text.find("\n", _HEAD_CHARACTERS)
        return (self.text if end < 0 else self.text[:end]).split("\n")

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, from 1."""
        lines = progress(io.StringIO(self.text), f"Reading {self.path.name}", "lines", self.text.count("\n"))
        for number, line in enumerate(lines, 1):
            # Files joined with `cat` keep a byte order mark at each seam. One that is a token stays.
            if line[0] == BOM and line[1:2] not in " \t":
                line = line[1:]
            yield number, line.rstrip("\n")

    def place(self, line: int = 0, unit: str = "line") -> Place:
        """A line or a record of this file; 0 is all of it."""
        return Place(str(self.path), line, unit)

    def note(self, place: Place, kind: str, detail: str = "") -> None:
        """Adds a note to the summary."""
        self.notes.append(Note(place, kind, detail))

    def understood(self, how: str) -> None:
        """Says in the summary how the file was read."""
        self.readings += [] if how in self.readings else [how]

    def beside(self, path: Path) -> "Source":
        """Another file that is read as part of this one."""
        self.partners.add(str(path))
        return replace(self, path=path)

    def choose(self, part: str, merits: Mapping[str, Any]) -> str:
        """The name that `--fields` gives for `part`, or else the one of clearly most merit, or ""."""
        if (chosen := self.fields.get(part)) and merits:
            if chosen not in merits:
                raise self.place().error(f"--fields {part}= takes one of {[*merits]}, not {chosen!r}")
            return chosen
        best, *rest = sorted(merits, key=merits.__getitem__, reverse=True) or [""]
        if rest and merits[rest[0]] == merits[best]:
            raise self.place().error(
                f"the {part} may be in {best!r} or in {rest[0]!r}; choose one, as in --fields '{part}={best}'"
            )
        return best

    def record(
        self,
        place: Place,
        text: Any,
        spans: Iterable[Span],
        annotated: frozenset[str] | None = None,
        unknown: Iterable[tuple[int, int]] = (),
    ) -> Record:
        """Check and tidy what the file says. `unknown` are stretches whose annotation could not be used."""
        check_text(place, text)
        entities: set[Entity] = set()
        unknown = [(start, min(end, len(text))) for start, end in unknown]
        for span in spans:
            check_types(place, span)
            if not span.matches(text):
                unknown += self.mismatch(place, text, span)
                continue
            entity = self._trim(place, text, Entity(span.start, span.end, span.label.strip()))
            if entity in entities:
                self.note(
                    place, "Repaired: repeated entities kept once", excerpt(text[span.start : span.end])
                )
            elif entity:
                entities.add(entity)
        return Record(text, tuple(sorted(entities)), annotated, place, stretches_outside(unknown, entities))

    def mismatch(self, place: Place, text: str, span: Span) -> list[tuple[int, int]]:
        """Refuse a span that does not fit its text or, if allowed, return where its entity may be."""
        start, end, _, recorded = span
        if 0 <= start <= end <= len(text):
            problem = (
                f"the entity is recorded as {excerpt(recorded)}, but the text at ({start}, {end}) is "
                f"{excerpt(text[start:end])}"
            )
        elif recorded and recorded not in text:
            problem = f"the entity is recorded as {excerpt(recorded)}, which is not in the text"
        else:
            problem = f"({start}, {end}) is not a span of this text of {len(text):,} characters"
        if Assumption.MISMATCHES_UNKNOWN not in self.assumptions:
            raise place.error(
                f"{problem}; mend it, or leave such ones out with --assume {Assumption.MISMATCHES_UNKNOWN}"
            )
        self.note(place, "Left out, as unknown: entities that do not fit their text", problem)
        copies = re.finditer(re.escape(recorded), text) if isinstance(recorded, str) else ()
        nearest = sorted((copy.span() for copy in copies), key=lambda copy: abs(copy[0] - start))[:1]
        return [(start, min(end, len(text))), *nearest]

    def _trim(self, place: Place, text: str, entity: Entity) -> Entity | None:
        mention = text[entity.start : entity.end]
        trimmed = mention.strip()
        if not trimmed:
            self.note(place, "Left out: entities that are empty or only whitespace", str(tuple(entity)))
            return None
        if trimmed == mention:
            return entity
        self.note(place, "Repaired: whitespace trimmed from the edges of entities", excerpt(mention))
        start = entity.start + mention.index(trimmed)
        return Entity(start, start + len(trimmed), entity.label)


def check_types(place: Place, span: Span) -> None:
    """Refuses a span unless its offsets are whole numbers and its label is a name."""
    start, end, label, _ = span
    if type(start) is not int or type(end) is not int:
        raise place.error(f"offsets should be whole numbers, not {excerpt(start)} and {excerpt(end)}")
    if not isinstance(label, str) or not label.strip() or _SURROGATE.search(label):
        raise place.error(f"the label of ({start}, {end}) should be a name, not {excerpt(label)}")


def check_text(place: Place, text: Any) -> None:
    """Refuses what cannot be the text of a Doc."""
    if not isinstance(text, str):
        raise place.error(f"the text should be a string, not {excerpt(text)}")
    check_length(place, len(text))
    if surrogate := _SURROGATE.search(text):
        raise place.error(
            f"the text has half of a surrogate pair at character {surrogate.start()}; mend or remove it"
        )
