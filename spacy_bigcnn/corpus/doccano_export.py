"""doccano exports a file for each member of a project. Each has every text, labelled or not, and an
empty list both for a text without entities and for one that the member never opened."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from .record import Note, Record, stretches_outside
from .source import Assumption

_UNTOUCHED = (
    "Left out: a run of records with no entities, where labelling seems to have stopped "
    f"(--assume {Assumption.ALL_LABELLED} keeps them)"
)


def merge_members(records: Sequence[Record], notes: list[Note]) -> list[Record]:
    """Each task once, with the entities that anyone gave it. What members dispute is unknown."""
    tasks: dict[object, list[Record]] = {}
    for n, record in enumerate(records):
        tasks.setdefault(n if record.task is None else (record.task, record.text), []).append(record)
    if len(tasks) < len(records):
        detail = f"{len(records):,} records are {len(tasks):,} texts"
        notes.append(
            Note(records[0].place._replace(line=0), "Repaired: members' copies of a text merged", detail)
        )
    return [_merged(copies, notes) if len(copies) > 1 else copies[0] for copies in tasks.values()]


def _merged(copies: Sequence[Record], notes: list[Note]) -> Record:
    opinions = [set(copy.entities) for copy in copies]
    entities = set().union(*opinions)
    disputed = {
        entity
        for opinion in opinions
        for entity in entities - opinion
        if entity.overlaps(other[:2] for other in opinion)
    }
    if disputed:
        notes.append(Note(copies[0].place, "Left out, as unknown: entities on which members disagree"))
    agreed = tuple(sorted(entities - disputed))
    unknown = [
        *(entity[:2] for entity in disputed),
        *(stretch for copy in copies for stretch in copy.unknown),
    ]
    return replace(copies[0], entities=agreed, unknown=stretches_outside(unknown, agreed))


def without_untouched(records: Sequence[Record], notes: list[Note]) -> list[Record]:
    """Leave out the runs of empty tasks that are too long to be chance."""
    kept = []
    for _, in_file in groupby(records, lambda record: record.place.file):
        runs = [(empty, list(run)) for empty, run in groupby(in_file, _is_empty_task)]
        total, n_empty = sum(len(run) for _, run in runs), sum(len(run) for empty, run in runs if empty)
        for empty, run in runs:
            if empty and _is_untouched(len(run), n_empty, total, is_last=run is runs[-1][1]):
                notes += (Note(record.place, _UNTOUCHED) for record in run)
            else:
                kept += run
    return kept


def _is_empty_task(record: Record) -> bool:
    return record.task is not None and not (record.entities or record.unknown or record.is_preannotated)


def _is_untouched(length: int, n_empty: int, total: int, *, is_last: bool) -> bool:
    """Elsewhere than at the end it takes more, since texts of one kind often come together."""
    chance = math.prod((n_empty - n) / (total - n) for n in range(length))
    return chance < 0.02 if is_last else chance < 1e-6 and length >= total / 10
