"""The options that settle how a file is read reach the reader from the command line."""

import sys

import pytest
import typer

from spacy_bigcnn.cli import app, main
from spacy_bigcnn.corpus import read_corpus


def test_tag_names_and_fields(write, tmp_path, monkeypatch):
    path = write([{"tokens": ["杭", "州", "雨"], "first": [0, 0, 1], "second": [1, 2, 0]}])
    options = ["--tag-names", "O,B-LOC,I-LOC", "--fields", "tags=second"]
    monkeypatch.setattr(
        sys, "argv", ["spacy-bigcnn", "convert", str(path), str(tmp_path / "a.spacy"), *options]
    )
    with pytest.raises(SystemExit, match="0"):
        main()
    assert read_corpus(tmp_path / "a.spacy").records[0].entities == ((0, 2, "LOC"),)


@pytest.mark.parametrize("name", ["convert", "train", "distill", "evaluate"])
def test_every_command_that_reads_annotation_has_them(name):
    parameters = typer.main.get_command(app).commands[name].params
    assert {"--assume", "--tag-names", "--fields"} <= {flag for one in parameters for flag in one.opts}
