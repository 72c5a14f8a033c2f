import pytest

from spacy_bigcnn.evaluation.mistakes import Comparison, Kind, count_confusions, find_mistakes
from spacy_bigcnn.tags import Entity

TEXT = "青岚科技林晓舟到了"
COMPANY, PERSON = Entity(0, 4, "ORG"), Entity(4, 7, "PER")


@pytest.mark.parametrize(
    ("predicted", "kinds"),
    [
        ([COMPANY, PERSON], []),
        ([Entity(0, 2, "ORG"), PERSON], [Kind.WRONG_EDGE]),
        ([Entity(0, 2, "LOC"), Entity(2, 4, "ORG"), PERSON], [Kind.WRONG_EDGE]),
        ([Entity(0, 7, "ORG")], [Kind.WRONG_EDGE]),
        ([Entity(0, 4, "LOC")], [Kind.WRONG_LABEL, Kind.MISSED]),
        ([COMPANY, Entity(7, 8, "LOC")], [Kind.MISSED, Kind.SPURIOUS]),
    ],
)
def test_kinds(predicted, kinds):
    mistakes = find_mistakes([Comparison(TEXT, [COMPANY, PERSON], dict.fromkeys(predicted))])
    assert [mistake.kind for mistake in mistakes] == kinds


def test_the_most_confident_come_first():
    spurious = [Comparison(TEXT, [], {PERSON: score}) for score in (0.0, 0.9, 0.5)]
    mistakes = find_mistakes([Comparison(TEXT, [PERSON], {}), *spurious])
    assert [mistake.score for mistake in mistakes] == [0.9, 0.5, 0.0, None]


def test_confusions_count_every_entity_once():
    predicted = dict.fromkeys([Entity(0, 4, "LOC"), Entity(4, 6, "PER")])
    confusions = count_confusions([Comparison(TEXT, [COMPANY, PERSON], predicted)])
    assert confusions == {("ORG", "LOC"): 1, ("PER", None): 1, (None, "PER"): 1}
