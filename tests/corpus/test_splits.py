import pytest

from spacy_bigcnn.corpus import Record, check_split, hold_out
from spacy_bigcnn.errors import InputError
from spacy_bigcnn.tags import Entity


def record(text, label=None):
    return Record(text, (Entity(0, 1, label),) if label else ())


@pytest.mark.parametrize("seed", range(5))
def test_hold_out_shares_no_text_and_keeps_every_label(seed):
    records = [record(f"杭{n % 60}", "LOC") for n in range(97)] + [record(label, label) for label in "ABC"]
    train, dev = hold_out(records, 0.5, seed)
    assert len(train) + len(dev) == 100
    assert 49 <= len(dev) <= 50
    assert check_split(train, dev) == []
    assert (train, dev) == hold_out(records, 0.5, seed) != hold_out(records, 0.5, seed + 1)


def test_hold_out_gives_dev_an_entity():
    records = [record(f"雨{n}") for n in range(100)] + [record("杭", "LOC"), record("苏", "LOC")]
    assert all(check_split(*hold_out(records, 0.02, seed)) == [] for seed in range(5))


def test_hold_out_needs_two_texts():
    with pytest.raises(InputError, match="Too few"):
        hold_out([record("杭", "LOC")] * 10, 0.2, 0)


def test_shared_sentences_and_new_labels_are_reported():
    train, dev = [record("杭", "LOC")], [record("杭", "LOC"), record("林", "PER")]
    label, shared = check_split(train, dev)
    assert "PER is only in the dev set" in label
    assert shared.startswith("1 of 2 dev sentences")
    assert check_split(train, dev, known_labels=["PER"]) == [shared]


@pytest.mark.parametrize(
    ("train", "dev", "cause"),
    [
        (None, "LOC", "training set has no"),
        ("LOC", None, "dev set has no"),
        ("LOC", "NS", "No label of the dev"),
    ],
)
def test_splits_that_cannot_be_trained_on(train, dev, cause):
    with pytest.raises(InputError, match=cause):
        check_split([record("杭", train)], [record("苏", dev)])
