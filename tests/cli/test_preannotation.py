"""`tag` for annotation tools. The exports are made here, in the layouts that those tools write."""

import json
from pathlib import Path

import pytest
import spacy
from typer.testing import CliRunner

import spacy_bigcnn
from spacy_bigcnn.bulk import reading
from spacy_bigcnn.bulk.certainty import certainty
from spacy_bigcnn.cli import app
from spacy_bigcnn.corpus import read_corpus
from spacy_bigcnn.errors import InputError

TERMS = {"林晓舟": "PER", "杭州": "LOC", "𠮷田": "PER"}
TEXT = "😀林晓舟\r\n👨‍👩‍👧在杭州见𠮷田"
TEXTS = [
    "今天天气不错。",
    "林晓舟在杭州。",
    "",
    "青岚发布了望舒。",
    "他去了小红书。",
    "我们吃饭吧。",
    "云栖见！",
]
LABEL_STUDIO, DOCCANO = (["--output-format", name] for name in ("label-studio", "doccano"))


@pytest.fixture
def tag(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(records, *options, model=model):
        lines = [json.dumps({"text": each} if isinstance(each, str) else each) for each in records]
        Path("in.jsonl").write_text("\n".join(lines))
        arguments = ["tag", "in.jsonl", "--model", str(model), *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    return run


def parse(output):
    return [json.loads(line) for line in output.splitlines()]


def mentions(path):
    return [[(r.text[e.start : e.end], e.label) for e in r.entities] for r in read_corpus(path).records]


def write_doccano_export(examples):
    """doccano numbers the examples, and copies their other fields."""
    lines = [json.dumps({"id": n, **example, "Comments": []}) for n, example in enumerate(examples, 1)]
    Path("admin.jsonl").write_text("\n".join(lines))
    return Path("admin.jsonl")


def test_label_studio_counts_code_points_and_keeps_fields_in_data(tag):
    (task,) = json.loads(
        tag([{"id": 7, "body": TEXT, "text": "a title"}], *LABEL_STUDIO, "--text-field", "body")
    )
    assert task["data"] == {"text": TEXT, "id": 7, "_text": "a title"}
    (prediction,) = task["predictions"]
    assert prediction["result"][0] == {
        "id": "e0",
        "from_name": "label",
        "to_name": "text",
        "type": "labels",
        "value": {"start": 1, "end": 4, "text": "林晓舟", "labels": ["PER"]},
    }
    assert [(r["value"]["start"], r["value"]["end"]) for r in prediction["result"][1:]] == [
        (12, 14),
        (15, 17),
    ]


def test_doccano_counts_utf16_and_keeps_fields_apart_from_its_own(tag):
    output = tag(
        [{"body": TEXT, "label": "正面", "filename": "a", "ents": []}], *DOCCANO, "--text-field", "body"
    )
    assert output.isascii()
    assert json.loads(output) == {
        "text": TEXT,
        "label": [[2, 5, "PER"], [16, 18, "LOC"], [19, 22, "PER"]],
        "offset_unit": "utf-16",
        "meta": {"label": "正面", "filename": "a"},
    }


def test_blank_texts_are_left_out_and_the_array_is_always_closed(tag, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 20)
    texts = ["", "杭州", " ", "好"]
    assert [task["data"]["text"] for task in json.loads(tag(texts, *LABEL_STUDIO))] == ["杭州", "好"]
    assert [example["text"] for example in parse(tag(texts, *DOCCANO))] == ["杭州", "好"]
    assert json.loads(tag([""], *LABEL_STUDIO)) == []
    with pytest.raises(InputError, match="line 5"):
        tag([*texts, {}], *LABEL_STUDIO, "--output", "tasks.json")
    assert len(json.loads(Path("tasks.json").read_bytes())) == 2


def test_nested_entities_come_outermost_first(tag, toy):
    toy.build("mcl", toy.scratch, steps=150, nested=True).to_disk("nested")
    (example,) = parse(tag(["她加入远岫大学。"], *DOCCANO, model="nested"))
    assert example["label"] == [[3, 7, "ORG"], [3, 5, "LOC"]]
    (task,) = json.loads(tag(["她加入远岫大学。"], *LABEL_STUDIO, model="nested"))
    assert [r["value"]["text"] for r in task["predictions"][0]["result"]] == ["远岫大学", "远岫"]


def test_a_corrected_label_studio_export_is_read_with_no_options(tag):
    tasks = json.loads(tag([{"text": TEXT, "source": "微博"}, "杭州，没人看过"], *LABEL_STUDIO))
    first, *others = tasks[0]["predictions"][0]["result"]
    corrected = first | {"value": {"start": 2, "end": 4, "text": "晓舟", "labels": ["NAME"]}}
    tasks[0]["annotations"] = [{"result": [corrected, *others], "was_cancelled": False}]
    tasks[1]["annotations"] = []
    Path("export.json").write_text(json.dumps(tasks))
    assert mentions(Path("export.json")) == [[("晓舟", "NAME"), ("杭州", "LOC"), ("𠮷田", "PER")]]


def test_a_corrected_doccano_export_is_read_with_no_options(tag):
    examples = parse(tag([{"text": text, "label": "正面"} for text in (TEXT, "林晓舟在杭州")], *DOCCANO))
    examples[0]["label"][1] = [15, 18, "PLACE"]
    assert mentions(write_doccano_export(examples)) == [
        [("林晓舟", "PER"), ("在杭州", "PLACE"), ("𠮷田", "PER")],
        [("林晓舟", "PER"), ("杭州", "LOC")],
    ]


@pytest.mark.parametrize("tool", ["label-studio", "doccano"])
def test_an_export_trains_though_the_input_had_older_annotation(tag, tool):
    records = [{"text": f"😀{n}：林晓舟，杭州", "label": [[0, 1, "OLD"]]} for n in range(20)]
    output = tag(records, "--output-format", tool)
    if tool == "doccano":
        export = write_doccano_export(parse(output))
    else:
        export = Path("export.json")
        export.write_text(
            json.dumps([task | {"annotations": task["predictions"]} for task in json.loads(output)])
        )
    assert mentions(export) == [[("林晓舟", "PER"), ("杭州", "LOC")]] * 20
    arguments = ["train", str(export), "--output", "trained", "--training.max_epochs", "1"]
    CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert set(spacy.load("trained/model-best").get_pipe("ner").labels) == {"PER", "LOC"}


def test_the_offset_unit_settles_a_doccano_export_that_fits_in_any_unit(tag):
    examples = parse(tag(["😀林晓舟今天没有来"], *DOCCANO))
    assert mentions(write_doccano_export(examples)) == [[("林晓舟", "PER")]]


def test_an_assumed_unit_overrules_the_stated_one(tag):
    export = write_doccano_export(parse(tag(["😀林晓舟今天没有来"], *DOCCANO)))
    (record,) = read_corpus(export, assume=["code-points"]).records
    assert record.entities == ((2, 5, "PER"),)


def test_preannotated_texts_without_entities_are_kept_though_they_come_last(tag):
    examples = parse(tag(["林晓舟今天没有来"] * 10, *DOCCANO))
    examples += [{**examples[0], "text": f"第{n}天没有人来", "label": []} for n in range(10)]
    assert len(mentions(write_doccano_export(examples))) == 20


@pytest.mark.parametrize(
    ("entities", "candidates", "expected"),
    [
        ([], [], 1),
        ([], [(0, 2, "LOC", 0.4)], 0.6),
        ([(0, 2, "LOC", 0.9), (3, 5, "PER", 0.7)], [(0, 2, "LOC", 0.9), (3, 5, "PER", 0.7)], 0.7),
        ([(0, 2, "LOC", 0.9)], [(0, 2, "LOC", 0.9), (3, 5, "PER", 0.45)], 0.55),
        ([(0, 4, "CLIENT", None)], [(0, 2, "LOC", 0.9)], 1),
    ],
)
def test_certainty_is_that_of_the_most_doubtful_decision(entities, candidates, expected):
    assert certainty(entities, candidates) == pytest.approx(expected)


def test_the_least_certain_texts_come_first_in_any_format(tag, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 100)
    records = [{"text": text, "n": n, "certainty": "stale"} for n, text in enumerate(TEXTS)]
    ranked = parse(tag(records, "--least-certain-first", model="ready"))
    order = [(record["certainty"], record["n"]) for record in ranked]
    assert order == sorted(order) and order[0][0] < 0.9 and order[-1][0] == 1
    assert {r["text"]: [e["text"] for e in r["ents"]] for r in ranked} == {
        r["text"]: [e["text"] for e in r["ents"]] for r in parse(tag(records, model="ready"))
    }
    tasks = json.loads(tag(records, "--least-certain-first", "--limit", "2", *LABEL_STUDIO, model="ready"))
    assert [(task["predictions"][0]["score"], task["data"]["n"]) for task in tasks] == order[:2]


def test_a_text_whose_likely_entity_was_left_out_is_not_last(tag):
    options = ["--least-certain-first", "--threshold", "1"]
    first, last = parse(tag(["今天天气不错。", "他在云栖小镇。"], *options, model="ready"))
    assert (first["text"], first["ents"], last["ents"]) == ("他在云栖小镇。", [], [])
    assert first["certainty"] < 0.7 < 0.95 < last["certainty"]


def test_certainty_is_measured_beside_other_pipes(tag):
    nlp = spacy.blank("zh")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "CLIENT", "pattern": "林晓舟"}])
    nlp.add_pipe("ner", source=spacy_bigcnn.load())
    nlp.to_disk("both")
    texts = ["林晓舟到了。", "青岚发布了望舒。"]
    doubtful, ruled = parse(tag(texts, "--least-certain-first", model="both"))
    assert [entity["label"] for entity in ruled["ents"]] == ["CLIENT"]
    assert ruled["certainty"] > 0.95
    alone = parse(tag(texts, "--least-certain-first", model="ready"))[0]
    assert doubtful["certainty"] == pytest.approx(alone["certainty"], abs=1e-3)


def test_the_texts_before_a_bad_record_are_sorted_and_written(tag):
    with pytest.raises(InputError, match="line 3"):
        tag([TEXTS[0], TEXTS[3], {}, "好"], "--least-certain-first", "--output", "out.jsonl", model="ready")
    assert [record["text"] for record in parse(Path("out.jsonl").read_bytes())] == [TEXTS[3], TEXTS[0]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--least-certain-first"], "needs a bigcnn_ner pipe"),
        (["--limit", "5"], "needs --least-certain-first"),
        (["--text-field", "certainty", *DOCCANO], "cannot be"),
        (LABEL_STUDIO, r"ending in \.json"),
    ],
)
def test_an_option_that_cannot_work_is_refused(tag, options, message):
    with pytest.raises(InputError, match=message):
        tag(["杭州"], *options, "--output", "out.jsonl")
    assert not Path("out.jsonl").exists()
