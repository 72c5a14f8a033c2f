"""Precision, recall and F1. An entity is right only if its span and its label both are."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..tags import Entity
from .table import format_table, percent

Pair = tuple[Collection[Entity], Collection[Entity]]
"""The gold and the predicted entities of one text."""


@dataclass
class Counts:
    """How many entities are in the `gold` data, were `predicted`, and are in both (`correct`)."""

    gold: int = 0
    predicted: int = 0
    correct: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.gold + other.gold, self.predicted + other.predicted, self.correct + other.correct)

    def prf(self) -> dict[str, float]:
        """Precision, recall and F1 from 0 to 1, under spaCy's keys "p", "r" and "f"."""
        if not self.correct:
            return {"p": 0.0, "r": 0.0, "f": 0.0}
        return {
            "p": self.correct / self.predicted,
            "r": self.correct / self.gold,
            "f": 2 * self.correct / (self.gold + self.predicted),
        }


def count_by_label(pairs: Iterable[Pair]) -> dict[str, Counts]:
    """Tally the (gold, predicted) `pairs` of all texts for each label, in alphabetical order."""
    counts: dict[str, Counts] = defaultdict(Counts)
    for gold, predicted in pairs:
        expected = set(gold)
        for entity in expected:
            counts[entity.label].gold += 1
        for entity in set(predicted):
            counts[entity.label].predicted += 1
            counts[entity.label].correct += entity in expected
    return dict(sorted(counts.items()))


def score_entities(pairs: Iterable[Pair]) -> dict[str, Any]:
    """Micro-averaged scores from 0 to 1, and each label's, under spaCy's keys."""
    counts = count_by_label(pairs)
    overall = sum(counts.values(), Counts()).prf()
    return {
        **{f"ents_{key}": value for key, value in overall.items()},
        "ents_per_type": {label: count.prf() for label, count in counts.items()},
    }


def format_scores(scores: Mapping[str, Any]) -> str:
    """The result of `score_entities` as a table of percentages, a row a label."""
    overall = {key: scores[f"ents_{key}"] for key in "prf"}
    suffixes = [(f"*.{suffix}", prf) for suffix, prf in scores.get("ents_per_suffix", {}).items()]
    rows = [*scores["ents_per_type"].items(), *suffixes, ("All", overall)]
    body = [[name, *(percent(prf[key]) for key in "prf")] for name, prf in rows]
    return format_table([["Label", "Precision", "Recall", "F1"], *body])
