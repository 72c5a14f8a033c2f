import pytest

from spacy_bigcnn.evaluation.labels import LabelMap
from spacy_bigcnn.evaluation.metrics import format_metrics, measure
from spacy_bigcnn.evaluation.mistakes import Comparison
from spacy_bigcnn.tags import Entity


def test_labels_are_grouped_by_suffix():
    name, noun, city = Entity(0, 3, "PER.NAM"), Entity(3, 5, "PER.NOM"), Entity(6, 8, "GPE.NAM")
    metrics = measure([Comparison("林晓舟妈妈在杭州", [name, noun, city], dict.fromkeys([name, noun]))])
    assert metrics["ents_per_suffix"] == {
        "NAM": {"p": 1, "r": 0.5, "f": pytest.approx(2 / 3)},
        "NOM": {"p": 1, "r": 1, "f": 1},
    }
    assert "*.NAM       100.00   50.00   66.67" in format_metrics(metrics)


def test_recall_on_no_entities_is_unknown_not_zero():
    city = Entity(0, 2, "LOC")
    metrics = measure([Comparison("杭州", [city], {city: 1.0})], [("杭州", [city])])
    assert metrics["unseen"] == {"gold": 0, "correct": 0, "r": None}
    assert format_metrics(metrics).splitlines()[-1].split() == ["unseen", "in", "training", "0", "-"]


def test_labels_that_were_not_marked_in_a_text_are_no_errors():
    labels = LabelMap({"MEDICINE": "DRUG"}, ["DRUG", "PER"])
    predicted = {Entity(0, 3, "PER"): 0.9, Entity(4, 8, "MEDICINE"): 0.8}
    assert labels.apply(predicted, annotated={"DRUG"}) == {Entity(4, 8, "DRUG"): 0.8}
    assert labels.notes() == []
