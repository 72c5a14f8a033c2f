"""Every figure of an evaluation: as JSON, and as text for a terminal."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ..tags import Entity
from .mistakes import Comparison, Kind, find_mistakes
from .scores import Counts, Pair, count_by_label, format_scores, score_entities
from .table import format_table, percent

TrainingTexts = Sequence[tuple[str, Iterable[Entity]]]


def measure(comparisons: Sequence[Comparison], training: TrainingTexts | None = None) -> dict[str, Any]:
    """Scores, counts by label and counts of each kind of mistake, ready to be written as JSON.

    :param training: The training texts with their entities. With them, recall is also given separately for
        names that were seen in training and names that were not.
    """
    pairs: list[Pair] = [(gold, predicted) for _, gold, predicted, _ in comparisons]
    counts = count_by_label(pairs)
    kinds = Counter(mistake.kind for mistake in find_mistakes(comparisons))
    metrics = {
        **score_entities(pairs),
        "ents_per_suffix": _score_suffixes(counts),
        "texts": len(comparisons),
        "counts": {label: asdict(count) for label, count in counts.items()},
        "errors": {kind.value: kinds[kind] for kind in Kind},
    }
    if training is not None:
        metrics |= _compare_with_training(comparisons, training)
    return metrics


def format_metrics(metrics: Mapping[str, Any]) -> str:
    """The result of `measure` as tables for a terminal."""
    errors = [[kind.replace("_", " "), f"{count:,}"] for kind, count in metrics["errors"].items()]
    sections = [format_scores(metrics), format_table([["Mistake", "Count"], *errors])]
    if "unseen" in metrics:
        recalls = [
            [f"{name} in training", f"{metrics[name]['gold']:,}", percent(metrics[name]["r"])]
            for name in ("seen", "unseen")
        ]
        sections.append(format_table([["Gold entities", "Count", "Recall"], *recalls]))
    return "\n\n".join(sections)


def _score_suffixes(counts: Mapping[str, Counts]) -> dict[str, dict[str, float]]:
    """Pool the labels that share a suffix: Weibo's PER.NAM and LOC.NAM are reported as NAM."""
    groups: dict[str, Counts] = {}
    for label, count in counts.items():
        stem, _, suffix = label.rpartition(".")
        if stem and suffix:
            groups[suffix] = groups.get(suffix, Counts()) + count
    return {suffix: count.prf() for suffix, count in sorted(groups.items())}


def _compare_with_training(comparisons: Sequence[Comparison], training: TrainingTexts) -> dict[str, Any]:
    names = {text[start:end] for text, entities in training for start, end, _ in entities}
    texts = {text for text, _ in training}
    found: dict[str, list[bool]] = {"seen": [], "unseen": []}
    for text, gold, predicted, _ in comparisons:
        for entity in gold:
            found["seen" if text[entity.start : entity.end] in names else "unseen"].append(
                entity in predicted
            )
    return {
        **{
            name: {"gold": len(hits), "correct": sum(hits), "r": sum(hits) / len(hits) if hits else None}
            for name, hits in found.items()
        },
        "texts_in_training": sum(comparison.text in texts for comparison in comparisons),
    }
