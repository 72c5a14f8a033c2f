"""What every reader gives, whatever the format."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import InputError
from ..tags import Entity

MAX_CHARACTERS = 1_000_000
"""The longest record: spaCy's default `nlp.max_length`."""


class Place(NamedTuple):
    """A line of a file, from 1. JSON arrays and DocBins count records instead; 0 is the whole file."""

    file: str = ""
    line: int = 0
    unit: str = "line"

    def __str__(self) -> str:
        return f"{self.file}, {self.unit} {self.line}" if self.line else self.file

    def error(self, problem: str) -> InputError:
        """An error that names this place."""
        return InputError(f"{self}: {problem}")


class Note(NamedTuple):
    """Something that was repaired, left out or assumed. Notes of one `kind` are counted together."""

    place: Place
    kind: str
    detail: str = ""

    def __str__(self) -> str:
        return ": ".join(part for part in (str(self.place), self.detail) if part)


@dataclass(frozen=True, slots=True)
class Record:
    """A text and its entities."""

    text: str
    entities: tuple[Entity, ...] = ()
    """Sorted. They may nest or overlap, and never start or end on whitespace."""
    annotated: frozenset[str] | None = None
    """The only labels that were marked throughout the text; others are unknown. None means all."""
    place: Place = field(default=Place(), compare=False)
    unknown: tuple[tuple[int, int], ...] = ()
    """Stretches that nobody annotated."""
    task: str | None = field(default=None, compare=False)
    """The text's id in a doccano project."""
    is_preannotated: bool = field(default=False, compare=False)
    """Whether it went to doccano with a model's labels, so that having none does not mean it was skipped."""


def stretches_outside(
    stretches: Iterable[tuple[int, int]], entities: Iterable[Entity]
) -> tuple[tuple[int, int], ...]:
    """What the stretches cover and no entity does."""
    stretches = [(max(start, 0), end) for start, end in stretches if start < end]
    if not stretches:
        return ()
    covered = bytearray(max(end for _, end in stretches))
    for flag, spans in ((b"\1", stretches), (b"\0", entities)):
        for start, end, *_ in spans:
            covered[start:end] = flag * len(covered[start:end])
    return tuple(run.span() for run in re.finditer(b"\1+", covered))
