import json
import time
from types import SimpleNamespace

import pytest
import report
import reproduce
from plain import PlainTagger

from spacy_bigcnn.corpus import Record, write_docbin
from spacy_bigcnn.tags import Entity


def test_the_docs_tables_are_those_of_the_committed_results():
    for page in report.DOCS.glob("*.md"):
        assert report.rewritten(page) == page.read_text("utf-8"), f"{page.name}: run benchmarks/report.py"


@pytest.mark.parametrize("preset", ["bigcnn", "mcl"])
def test_the_plain_baseline_finds_the_same_paths(toy, preset):
    tagger = (
        toy.build(preset, toy.overrides[preset] | {"components.ner.model.int8": False}, steps=5)
        .get_pipe("ner")
        .shim
    )
    texts = sorted((text for text, _ in toy.invent(12) if " " not in text), key=len)
    expected = tagger.predictor.lattice(tagger.folding(texts)).best_path().tolist()
    assert [tag for path in PlainTagger(tagger.trainable).tag(texts, 5) for tag in path] == expected


def test_a_run_that_is_out_of_time_leaves_no_record_and_a_finished_one_does(toy, tmp_path, monkeypatch):
    for seed, split in enumerate(["train", "dev", "test"]):
        records = [
            Record(text, tuple(Entity(*e) for e in entities)) for text, entities in toy.invent(40, seed)
        ]
        write_docbin(records, tmp_path / f"corpus/toy/{split}.spacy")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(
        reproduce.VARIANTS["fast"], "toy", {"training.max_epochs": 30, "training.patience": 0}
    )
    options, job = reproduce.make_parser().parse_args(["--results", "runs"]), reproduce.Job("toy", "fast", 0)
    with monkeypatch.context() as patch:
        patch.setattr(
            "spacy_bigcnn.training.loop.time",
            SimpleNamespace(time=lambda: 2e10, monotonic=time.monotonic),
        )
        assert reproduce.run(job, options, deadline=1e10) == "out of time"
    assert not (tmp_path / "runs").exists()
    reproduce.run(job, options, deadline=float("inf"))
    record = json.loads((tmp_path / "runs/toy/fast.0.json").read_text("utf-8"))
    assert (record["epochs"], record["resources"]) == (30, {"start": "ready"})
    assert record["test"]["f"] > 50
