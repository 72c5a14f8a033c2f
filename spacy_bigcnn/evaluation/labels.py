"""Bringing a pipeline's labels to those of a gold file, and saying what does not fit."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from ..tags import Entity


class LabelMap:
    """Renames predicted labels.

    A map says that the pipeline has a scheme of its own, so labels that are neither in it nor in
    the gold file are left out. Without a map they are false positives, as they are in training.
    """

    def __init__(self, renames: Mapping[str, str], gold_labels: Iterable[str]) -> None:
        self._renames = renames
        self._gold_labels = set(gold_labels)
        self._left_out: Counter[str] = Counter()
        self._foreign: Counter[str] = Counter()

    def apply(
        self, predicted: Mapping[Entity, float | None], annotated: Collection[str] | None = None
    ) -> dict[Entity, float | None]:
        """`annotated`, if given, holds the only labels that were marked in this text."""
        kept = {}
        for entity, score in predicted.items():
            label = self._renames.get(entity.label, entity.label)
            if annotated is not None and label not in annotated:
                continue
            if label not in self._gold_labels:
                if self._renames and entity.label not in self._renames:
                    self._left_out[label] += 1
                    continue
                self._foreign[label] += 1
            kept[entity._replace(label=label)] = score
        return kept

    def notes(self) -> list[str]:
        notes = []
        if self._left_out:
            notes.append(f"Left out, as neither mapped nor in the gold file: {_list(self._left_out)}.")
        if self._foreign:
            notes.append(
                f"Counted as wrong, as the gold file has no such label: {_list(self._foreign)}. "
                f"Its labels are {', '.join(sorted(self._gold_labels))}; see --label-map."
            )
        return notes


def _list(counts: Counter[str]) -> str:
    return ", ".join(f"{label} ({count:,})" for label, count in counts.most_common())
