import random
from itertools import pairwise

import pytest
from seqeval.metrics import classification_report
from seqeval.scheme import IOB2

from spacy_bigcnn.evaluation.scores import format_scores, score_entities
from spacy_bigcnn.tags import Entity

LABELS = ["PER", "LOC", "药品"]
LENGTH = 8


def random_entities(rng):
    edges = sorted(rng.sample(range(LENGTH + 1), 4))
    return [Entity(*span, rng.choice(LABELS)) for span in pairwise(edges) if rng.random() < 0.7]


def to_bio(entities):
    tags = ["O"] * LENGTH
    for start, end, label in entities:
        tags[start:end] = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)]
    return tags


def test_scores_equal_seqevals():
    rng = random.Random(0)
    pairs = [(random_entities(rng), random_entities(rng)) for _ in range(500)]
    gold, predicted = ([to_bio(entities) for entities in side] for side in zip(*pairs))
    expected = classification_report(gold, predicted, mode="strict", scheme=IOB2, output_dict=True)

    scores = score_entities(iter(pairs))

    assert scores["ents_f"] > 0
    for ours, theirs in [("p", "precision"), ("r", "recall"), ("f", "f1-score")]:
        assert scores[f"ents_{ours}"] == pytest.approx(expected["micro avg"][theirs])
        for label in LABELS:
            assert scores["ents_per_type"][label][ours] == pytest.approx(expected[label][theirs])


def test_no_entities_score_zero():
    assert score_entities([([], [])]) == {"ents_p": 0, "ents_r": 0, "ents_f": 0, "ents_per_type": {}}


def test_table_is_aligned_with_chinese_labels():
    drug, person = Entity(0, 2, "药品名称"), Entity(3, 6, "PER")
    assert format_scores(score_entities([([drug, person], [drug])])).splitlines() == [
        "Label     Precision  Recall      F1",
        "PER            0.00    0.00    0.00",
        "药品名称     100.00  100.00  100.00",
        "All          100.00   50.00   66.67",
    ]
