"""What was read, and how to tell the user."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..tags import outermost
from .record import Note, Record


def count_labels(records: Iterable[Record]) -> Counter[str]:
    """The number of entities with each label."""
    return Counter(entity.label for record in records for entity in record.entities)


@dataclass
class Corpus:
    """Records, with the formats they were in, how those were understood, and the notes taken."""

    records: list[Record]
    notes: list[Note] = field(default_factory=list)
    formats: list[str] = field(default_factory=list)
    readings: list[str] = field(default_factory=list)

    @property
    def label_counts(self) -> Counter[str]:
        """The number of entities with each label."""
        return count_labels(self.records)

    def counts(self) -> str:
        """Records, characters and entities, in one line."""
        characters = sum(len(record.text) for record in self.records)
        entities = self.label_counts.total()
        return f"{len(self.records):,} records, {characters:,} characters, {entities:,} entities"

    def summary(self, notes_per_kind: int | None = 20) -> str:
        """Counts, then the notes by kind: the first `notes_per_kind` of each, or all for None."""
        lines = [self.counts() + (f" ({', '.join(self.formats)})" if self.formats else "")]
        lines += [f"Understood as: {reading}" for reading in self.readings]
        lines += [f"{count:>10,}  {label}" for label, count in self.label_counts.most_common()]
        lines += self._coverage()
        by_kind = defaultdict(list)
        for note in self.notes:
            by_kind[note.kind].append(note)
        for kind, notes in by_kind.items():
            shown = notes[:notes_per_kind]
            lines += [f"{kind} ({len(notes):,})", *(f"  {note}" for note in shown)]
            if len(shown) < len(notes):
                lines.append(f"  and {len(notes) - len(shown):,} more (convert --verbose lists them)")
        return "\n".join(lines)

    def _coverage(self) -> list[str]:
        lines = []
        total = self.label_counts.total()
        flat = sum(len(outermost(record.entities)) for record in self.records)
        if flat < total:
            lines.append(
                f"Nested or overlapping entities: {total - flat:,}. The longest go to doc.ents and all to "
                "doc.spans. Training learns every level, but not entities that cross."
            )
        partial = Counter(record.annotated for record in self.records if record.annotated is not None)
        for labels, count in partial.items():
            marked = ", ".join(sorted(labels)) or "no label"
            lines.append(f"Records with only {marked} marked, and other labels unknown: {count:,}")
        return lines
