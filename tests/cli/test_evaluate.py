import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from spacy_bigcnn.cli import app
from spacy_bigcnn.corpus import Record, write_docbin
from spacy_bigcnn.errors import InputError
from spacy_bigcnn.tags import Entity

TERMS = {"林晓舟": "PERSON", "杭州": "GPE", "青岚": "ORG", "昨天": "DATE", "白云": "ORG"}
GOLD = {
    "林晓舟昨天到了杭州": [[0, 3, "PER"], [7, 9, "LOC"]],
    "青岚科技聘请沈知秋": [[0, 4, "ORG"], [6, 9, "PER"]],
    "白云机场上空的白云": [[0, 2, "LOC"]],
}
MAP = ["--label-map", "PERSON=PER, GPE=LOC"]


@pytest.fixture(autouse=True)
def gold(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("gold.jsonl", GOLD)


def write(name, texts, encoding="utf-8"):
    lines = [json.dumps({"text": text, "label": texts[text]}, ensure_ascii=False) for text in texts]
    Path(name).write_text("\n".join(lines), encoding=encoding)


def evaluate(model, *options):
    arguments = ["evaluate", model, "gold.jsonl", "--output", "out/metrics.json", *options]
    printed = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    return json.loads(Path("out/metrics.json").read_bytes()), printed


def test_another_pipeline_is_scored_through_a_label_map(model):
    metrics, printed = evaluate(model, *MAP, "--report", "report.html")
    assert [metrics["ents_p"], metrics["ents_r"], metrics["ents_f"]] == [0.4, 0.4, 0.4]
    assert metrics["ents_per_type"]["PER"] == {"p": 1, "r": 0.5, "f": pytest.approx(2 / 3)}
    assert metrics["errors"] == {"wrong_edge": 1, "wrong_label": 1, "missed": 1, "spurious": 1}
    assert "neither mapped nor in the gold file: DATE (1)" in printed
    report = Path("report.html").read_text(encoding="utf-8")
    assert "沈知秋</mark>" in report
    assert "<small>line 2" in report


def test_a_prediction_where_the_gold_tags_are_missing_is_not_wrong(model):
    write_docbin([Record("林晓舟昨天到了杭州", (Entity(0, 3, "PER"),), unknown=((7, 9),))], "gold.spacy")
    CliRunner().invoke(app, ["evaluate", model, "gold.spacy", "--output", "m.json", *MAP])
    assert json.loads(Path("m.json").read_bytes())["ents_f"] == 1


def test_without_a_map_other_labels_are_wrong_and_named(model):
    metrics, printed = evaluate(model)
    assert metrics["counts"]["DATE"] == {"gold": 0, "predicted": 1, "correct": 0}
    assert "no such label: PERSON (1), DATE (1), GPE (1)" in printed


def test_recall_on_unseen_entities(model):
    write("gold.jsonl", GOLD, "gb18030")
    write("train.jsonl", {"杭州下雨": [[0, 2, "LOC"]], "白云机场上空的白云": [[0, 4, "LOC"]]}, "gb18030")
    metrics, printed = evaluate(model, *MAP, "--train", "train.jsonl", "--encoding", "gb18030")
    assert metrics["seen"] == {"gold": 1, "correct": 1, "r": 1}
    assert metrics["unseen"] == {"gold": 4, "correct": 1, "r": 0.25}
    assert "1 of the 3 texts are also in the training file" in printed


def test_only_the_outermost_gold_entities_are_scored(model):
    write("gold.jsonl", {"杭州大学": [[0, 4, "ORG"], [0, 2, "GPE"]]})
    metrics, printed = evaluate(model)
    assert metrics["ents_r"] == 0
    assert "outermost gold entities are scored, which leaves out 1" in printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--label-map", "PERSON"], "takes pairs"),
        (["--label-map", "GPE=LOC", "--label-map", "GPE=ORG"], "both LOC and ORG"),
        (["--report", "gold.jsonl"], "also an input"),
        (["--report", "out/metrics.json"], "the same file"),
        (["--report", "."], "is a folder"),
        (["--train", "absent.jsonl"], "absent.jsonl"),
        (["--dictionary", "terms.tsv"], "A dictionary needs a bigcnn_ner pipe"),
    ],
)
def test_bad_options_write_nothing(model, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(model, *options)
    assert [path.name for path in Path().iterdir()] == ["gold.jsonl"]


def test_a_dictionary_changes_the_scores_and_is_not_written_over():
    write("gold.jsonl", {"US和us": [[0, 2, "CODE"]]})
    assert "CODE" not in [label for label, n in evaluate("ready")[0]["counts"].items() if n["predicted"]]
    for option, predicted in [("", 2), ("case-sensitive", 1)]:
        Path("terms.tsv").write_text(f"term\tlabel\nUS\tCODE\t{option}\n", "utf-8")
        metrics, printed = evaluate("ready", "--dictionary", "terms.tsv")
        assert metrics["counts"]["CODE"] == {"gold": 1, "predicted": predicted, "correct": 1}
        assert "Scored with the dictionary terms.tsv" in printed
    with pytest.raises(InputError, match="also an input"):
        evaluate("ready", "--dictionary", "terms.tsv", "--report", "terms.tsv")


def test_gold_without_entities_is_refused(model):
    write("gold.jsonl", {"今天下雨": []})
    with pytest.raises(InputError, match="no entities"):
        evaluate(model)
