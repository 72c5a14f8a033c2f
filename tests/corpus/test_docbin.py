from pathlib import Path

import pytest
from spacy.tokens import Doc, DocBin, Span
from spacy.vocab import Vocab

from spacy_bigcnn.chardoc import ANNOTATED_LABELS
from spacy_bigcnn.corpus import Record, read_corpus, require_entities, write_docbin
from spacy_bigcnn.errors import InputError
from spacy_bigcnn.tags import Entity

NESTED = Record("在 杭州青岚医院", (Entity(2, 4, "LOC"), Entity(2, 8, "ORG")))


def test_what_spacy_reads(tmp_path):
    records = [NESTED, Record("今天下雨"), Record("服用青岚片", (Entity(2, 5, "DRUG"),), frozenset({"DRUG"}))]
    write_docbin(records, tmp_path / "new/train.spacy")
    nested, negative, partial = DocBin().from_disk(tmp_path / "new/train.spacy").get_docs(Vocab())
    assert nested.text == NESTED.text
    assert [ent.text for ent in nested.ents] == ["杭州青岚医院"]
    assert [span.text for span in nested.spans["sc"]] == ["杭州", "杭州青岚医院"]
    assert [token.ent_iob_ for token in negative] == ["O"] * 4
    assert ANNOTATED_LABELS not in negative.user_data
    assert list(partial.user_data[ANNOTATED_LABELS]) == ["DRUG"]
    assert read_corpus(tmp_path / "new/train.spacy").records == records


def test_any_tokenisation_and_docs_without_full_annotation(tmp_path):
    words = {"words": ["林晓舟", "在", "Blue", "Lake"], "spaces": [False, False, True, False]}
    vocab = Vocab()
    labelled = Doc(vocab, **words, ents=["B-PER", "O", "B-ORG", "I-ORG"])
    with_gaps = Doc(vocab, **words)
    with_gaps.set_ents([Span(with_gaps, 0, 1, "PER")], default="missing")
    DocBin(docs=[labelled, Doc(vocab, **words), with_gaps]).to_disk(tmp_path / "words.bin")
    corpus = read_corpus(tmp_path / "words.bin")
    text, person = "林晓舟在Blue Lake", Entity(0, 3, "PER")
    partial = Record(text, (person,), unknown=((3, 13),))
    assert corpus.records == [Record(text, (person, Entity(4, 13, "ORG"))), partial]
    assert [note.place.line for note in corpus.notes] == [2]
    write_docbin(corpus.records, tmp_path / "again.spacy")
    assert read_corpus(tmp_path / "again.spacy").records == corpus.records
    with pytest.raises(InputError, match="no text as outside"):
        require_entities([partial], "words.bin")


def test_a_damaged_file_is_named(refusal):
    assert "train.spacy: not a spaCy DocBin" in refusal("杭州", "train.spacy")


def test_a_failed_write_keeps_the_old_file(write, tmp_path, monkeypatch):
    path = write("old", "train.spacy")

    def fill_the_disk(self, content):
        self.write_text("half")
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        write_docbin([NESTED], path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
