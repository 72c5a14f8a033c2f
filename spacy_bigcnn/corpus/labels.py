"""Renaming, dropping and checking labels, and marking a corpus as partly annotated."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

from .corpus import Corpus
from .record import Note, Place, Record


def relabel(
    corpus: Corpus, place: Place, rename: Mapping[str, str], drop: Collection[str], only: Collection[str]
) -> Corpus:
    """`drop` and `only` may name a label as the file does, or as it is renamed."""

    def renamed(label: str) -> str:
        return rename.get(label, label)

    def is_named(label: str, names: Collection[str]) -> bool:
        return label in names or renamed(label) in names

    def is_kept(label: str) -> bool:
        return not is_named(label, drop) and (not only or is_named(label, only))

    def convert(record: Record) -> Record:
        entities = {
            entity._replace(label=renamed(entity.label))
            for entity in record.entities
            if is_kept(entity.label)
        }
        marked = record.annotated if record.annotated is not None else only or None
        annotated = None if marked is None else frozenset(map(renamed, filter(is_kept, marked)))
        return replace(record, entities=tuple(sorted(entities)), annotated=annotated)

    found = corpus.label_counts
    unwanted = Counter({label: count for label, count in found.items() if not is_kept(label)})
    absent = {*rename, *drop, *only} - {*found, *map(renamed, found)}
    notes = [
        *(
            Note(place, "Left out: labels, as asked", f"{label}, {n:,} entities")
            for label, n in unwanted.items()
        ),
        *(Note(place, "Check: labels named in an option but not found", label) for label in sorted(absent)),
    ]
    return replace(corpus, records=[*map(convert, corpus.records)], notes=corpus.notes + notes)


def look_alikes(corpus: Corpus) -> list[Note]:
    """Labels such as PER, per and ＰＥＲ, each at its first use."""
    first_use: dict[str, Place] = {}
    for record in corpus.records:
        for entity in record.entities:
            first_use.setdefault(entity.label, record.place)
    usual: dict[str, str] = {}
    notes = []
    for label, _ in corpus.label_counts.most_common():
        like = usual.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip(".。"), label)
        if like != label:
            kind = "Check: labels that may be one; --rename merges them"
            notes.append(Note(first_use[label], kind, f"{label} and {like}"))
    return notes
