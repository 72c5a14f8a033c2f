"""What kind of wrong each wrong entity is."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from ..tags import Entity


class Comparison(NamedTuple):
    """One text with its gold entities, and its predicted ones with their scores, if they have any."""

    text: str
    gold: Sequence[Entity]
    predicted: Mapping[Entity, float | None]
    place: str = ""  # in the gold file


class Kind(StrEnum):
    WRONG_EDGE = "wrong_edge"
    WRONG_LABEL = "wrong_label"
    MISSED = "missed"
    SPURIOUS = "spurious"


class Mistake(NamedTuple):
    """Wrong entities that overlap each other: a name cut in two is one mistake, not three."""

    place: str
    text: str
    gold: list[Entity]
    predicted: list[Entity]
    score: float | None

    @property
    def kind(self) -> Kind:
        if not self.predicted:
            return Kind.MISSED
        if not self.gold:
            return Kind.SPURIOUS
        spans = {(entity.start, entity.end) for entity in self.gold + self.predicted}
        return Kind.WRONG_LABEL if len(spans) == 1 else Kind.WRONG_EDGE


def find_mistakes(comparisons: Iterable[Comparison]) -> list[Mistake]:
    """The most confident first; those without a score last, in the order of the texts."""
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
