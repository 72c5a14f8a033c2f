"""Error analysis: grouping wrong entities into mistakes, and classifying those."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from ..tags import Entity


class Comparison(NamedTuple):
    """One text with its gold and predicted entities.

    :param predicted: Each with its score, or None if the pipeline gives none.
    :param place: Where the text is in the gold file, for reports.
    """

    text: str
    gold: Sequence[Entity]
    predicted: Mapping[Entity, float | None]
    place: str = ""


class Kind(StrEnum):
    """How a prediction differs from the gold: in its boundaries, its label, or by having no counterpart."""

    WRONG_EDGE = "wrong_edge"
    WRONG_LABEL = "wrong_label"
    MISSED = "missed"
    SPURIOUS = "spurious"


class Mistake(NamedTuple):
    """Wrong entities that overlap each other: a name cut in two is one mistake, not three.

    :param place: Where `text` is in the gold file.
    :param gold: The entities that were not found.
    :param predicted: Those that were found in error.
    :param score: The highest score among `predicted`, if they have any.
    """

    place: str
    text: str
    gold: list[Entity]
    predicted: list[Entity]
    score: float | None

    @property
    def kind(self) -> Kind:
        """Missed or spurious if one side is empty; a wrong label if the spans agree; else a wrong edge."""
        if not self.predicted:
            return Kind.MISSED
        if not self.gold:
            return Kind.SPURIOUS
        spans = {(entity.start, entity.end) for entity in self.gold + self.predicted}
        return Kind.WRONG_LABEL if len(spans) == 1 else Kind.WRONG_EDGE


def find_mistakes(comparisons: Iterable[Comparison]) -> list[Mistake]:
    """All mistakes, the most confident first. Those without a score come last, in the order of the texts."""
    mistakes = []
    for text, gold, scores, place in comparisons:
        for group in _overlapping(set(gold).symmetric_difference(scores)):
            predicted = [entity for entity in group if entity in scores]
            expected = [entity for entity in group if entity not in scores]
            best = max((score for entity in predicted if (score := scores[entity]) is not None), default=None)
            mistakes.append(Mistake(place, text, expected, predicted, best))
    return sorted(mistakes, key=lambda mistake: (mistake.score is None, -(mistake.score or 0)))


def count_confusions(comparisons: Iterable[Comparison]) -> Counter[tuple[str | None, str | None]]:
    """How often each (gold, predicted) pair of labels shares a span; None where one side lacks the span."""
    confusions: Counter[tuple[str | None, str | None]] = Counter()
    for _, gold, predicted, _ in comparisons:
        expected = {(start, end): label for start, end, label in gold}
        found = {(start, end): label for start, end, label in predicted}
        confusions.update((expected.get(span), found.get(span)) for span in expected | found)
    return confusions


def _overlapping(entities: Iterable[Entity]) -> Iterator[list[Entity]]:
    group: list[Entity] = []
    end = 0
    for entity in sorted(entities):
        if group and entity.start >= end:
            yield group
            group = []
        group.append(entity)
        end = max(end, entity.end)
    if group:
        yield group
