import sys

import pytest

from spacy_bigcnn.cli import main
from spacy_bigcnn.corpus import Record, read_corpus
from spacy_bigcnn.tags import Entity

COLUMNS = "林 B-NR\n舟 E-NR\n在 O\n杭 B-NS\n州 E-NS\n\n今 B-TIME\n天 E-TIME\n雨 M-NS\n"


@pytest.fixture
def convert(tmp_path, monkeypatch):
    """Runs the command in a folder that holds train.txt, and gives its exit status or message."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.txt").write_text(COLUMNS, encoding="utf-8")

    def convert(arguments):
        monkeypatch.setattr(sys, "argv", ["spacy-bigcnn", "convert", *arguments.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code

    return convert


def test_prints_what_it_read_and_left_out(convert, capsys):
    assert convert("train.txt out/train.spacy") == 0
    printed = capsys.readouterr().out
    assert "Read 2 records, 8 characters, 3 entities (conll)" in printed
    assert "1  NR" in printed
    assert "train.txt, line 9: '雨' NS" in printed
    assert read_corpus("out/train.spacy").records == read_corpus("train.txt").records


def test_label_options_and_encoding(convert, tmp_path):
    (tmp_path / "train.txt").write_text(COLUMNS, encoding="gb18030")
    options = "--encoding gb18030 --format conll --rename NR=PER,NS=LOC --drop TIME --only PER --only LOC"
    assert convert(f"train.txt train.spacy {options}") == 0
    marked = frozenset({"PER", "LOC"})
    assert read_corpus("train.spacy").records == [
        Record("林舟在杭州", (Entity(0, 2, "PER"), Entity(3, 5, "LOC")), marked),
        Record("今天雨", (), marked),
    ]


def test_verbose_lists_every_note(convert, tmp_path, capsys):
    (tmp_path / "train.txt").write_text((COLUMNS + "\n") * 25, encoding="utf-8")
    convert("train.txt train.spacy")
    assert "and 5 more" in capsys.readouterr().out
    convert("train.txt train.spacy --verbose")
    assert capsys.readouterr().out.count("'雨' NS") == 25


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.txt out.spacy", "missing.txt: no such file"),
        ("empty.txt out.spacy", "the file is empty"),
        ("train.txt out.spacy --drop NR,NS,TIME", "has no entities"),
        ("train.txt out.spacy --rename NR", "takes pairs"),
        ("train.txt out.spacy --rename NR=A,NR=B", "to both A and B"),
        ("train.txt empty.txt", "ending in .spacy"),
        ("old.spacy old.spacy", "also an input"),
        (". out.spacy", "outside that folder"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(convert, tmp_path, arguments, cause):
    (tmp_path / "empty.txt").touch()
    (tmp_path / "old.spacy").write_text("old")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    message = convert(arguments)
    assert cause in message
    assert "\n" not in message
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
