"""A CoNLL file with no blank lines is one record, and can still be trained on."""

from pathlib import Path

import pytest

from spacy_bigcnn.cli.train import read_split
from spacy_bigcnn.corpus import conll, read_corpus

SAMPLE = read_corpus(Path(__file__).parents[2] / "assets/sample/train.jsonl").records


def rows(records, left_out):
    for record in records:
        tags = ["O"] * len(record.text)
        for start, end, label in record.entities:
            tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
        yield from (f"{char}\t{tag}\n" for char, tag in zip(record.text, tags) if char not in left_out)


def mentions(records):
    return sorted((record.text[a:b], label) for record in records for a, b, label in record.entities)


@pytest.mark.parametrize("left_out", ["", "。！？；，!?;,."], ids=["punctuated", "unpunctuated"])
@pytest.mark.parametrize("sentences", [10, 200])
def test_parts_of_the_one_record_are_held_out(write, left_out, sentences):
    path = write("".join(rows(SAMPLE[:sentences], left_out)))
    (whole,) = read_corpus(path).records
    train, dev = read_split(path, None, seed=0)
    assert mentions(dev) and len(dev) < len(train)
    assert mentions(train + dev) == mentions([whole])
    assert sum(len(record.text) for record in train + dev) == len(whole.text)


def test_a_file_longer_than_a_doc_is_cut_after_sentences(read, monkeypatch):
    monkeypatch.setattr(conll, "MAX_CHARACTERS", 12)
    two = ("杭州。杭州。", [(0, 2, "LOC"), (3, 5, "LOC")])
    records = read("杭 B-LOC\n州 I-LOC\n。 O\n" * 8)
    assert records[:2] == [two, two]
    assert "".join(text for text, _ in records) == "杭州。" * 8
