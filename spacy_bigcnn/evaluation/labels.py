"""Mapping a pipeline's labels to those of a gold file, and reporting the ones that do not match."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from ..tags import Entity


class LabelMap:
    """Renames predicted labels, and counts those that the gold file lacks.

    Any `renames` imply that the pipeline has a label scheme of its own, so labels that are neither renamed
    nor in the gold file are dropped. Otherwise they are false positives, as they are in training.

    :param renames: From the pipeline's labels to the gold file's.
    :param gold_labels: All that occur in the gold file.
    """

    def __init__(self, renames: Mapping[str, str], gold_labels: Iterable[str]) -> None:
        self._renames = renames
        self._gold_labels = set(gold_labels)
        self._left_out: Counter[str] = Counter()
        self._not_in_gold: Counter[str] = Counter()

    def apply(
        self, predicted: Mapping[Entity, float | None], annotated: Collection[str] | None = None
    ) -> dict[Entity, float | None]:
        """One text's `predicted` entities and scores, under the gold file's labels.

        :param annotated: If given, the only labels that were annotated in this text. Others are dropped.
        """
        kept = {}
        for entity, score in predicted.items():
            label = self._renames.get(entity.label, entity.label)
            if annotated is not None and label not in annotated:
                continue
            if label not in self._gold_labels:
                if self._renames and entity.label not in self._renames:
                    self._left_out[label] += 1
                    continue
                self._not_in_gold[label] += 1
            kept[entity._replace(label=label)] = score
        return kept

    def notes(self) -> list[str]:
        """Sentences for the user about the labels that `apply` has dropped or not found in the gold file."""
        notes = []
        if self._left_out:
            notes.append(f"Left out, as neither mapped nor in the gold file: {_list(self._left_out)}.")
        if self._not_in_gold:
            notes.append(
                f"Counted as wrong, as the gold file has no such label: {_list(self._not_in_gold)}. "
                f"Its labels are {', '.join(sorted(self._gold_labels))}; see --label-map."
            )
        return notes


def _list(counts: Counter[str]) -> str:
    return ", ".join(f"{label} ({count:,})" for label, count in counts.most_common())
