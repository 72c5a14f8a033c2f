import json

import pytest

TEXT = "林晓舟在杭州"
EXPECTED = [(TEXT, [(0, 3, "PER")])]
UNLABELLED = "Left out: records that were never labelled"


def region(start, end, text, label="PER"):
    return {"type": "labels", "value": {"start": start, "end": end, "text": text, "labels": [label]}}


def task(text, *regions, key="text", **more):
    return {"data": {key: text}, "annotations": [{"result": list(regions), **more}]}


@pytest.mark.parametrize(
    "fields",
    [
        {"text": TEXT, "label": [[0, 3, "PER"]]},
        {"text": TEXT, "labels": [[0.0, "3", "PER "]]},
        {"data": TEXT, "label": [[0, 3, "PER"]]},
        {"text": TEXT, "label": "news", "entities": [[0, 3, "PER"]]},
        {"text": TEXT, "entities": [{"id": 1, "start_offset": 0, "end_offset": 3, "label": "PER"}]},
        {"text": TEXT, "spans": [{"start": 0, "end": 3, "label": "PER"}], "answer": "accept"},
        {"text": TEXT, "label": {"PER": {"林晓舟": [[0, 2]]}}},
        {"text": TEXT, "entities": [{"start_idx": 0, "end_idx": 2, "type": "PER", "entity": "林晓舟"}]},
        {"text": TEXT, "entities": [{"start_idx": 0, "end_idx": 3, "type": "PER", "entity": "林晓舟"}]},
        {
            "id": 7,
            "text": TEXT,
            "ents": [{"start": 0, "end": 3, "label": "PER", "text": "林晓舟", "score": 0.9}],
        },
        {"text": TEXT, "ner": [region(0, 3, "林晓舟")["value"]], "annotation_id": 1},
        task(TEXT, region(0, 3, "林晓舟")),
        task(TEXT, region(0, 3, "林晓舟"), key="content"),
    ],
)
def test_each_shape_as_lines_and_as_an_array(read, fields):
    assert read([fields]) == EXPECTED
    assert read(json.dumps([fields], indent=2)) == EXPECTED
    assert read(json.dumps(fields, indent=2) * 2) == EXPECTED * 2


@pytest.mark.parametrize(
    "fields",
    [
        {"text": TEXT, "label": {"PER": {"林晓舟": [[1, 4]]}}},
        {"text": TEXT, "entities": [{"start_idx": 1, "end_idx": 3, "type": "PER", "entity": "林晓舟"}]},
        {"text": TEXT, "ents": [{"start": 0, "end": 4, "label": "PER", "text": "林晓舟"}]},
        {
            "text": TEXT,
            "spans": [{"start": 1, "end": 4, "label": "PER", "text": "林晓舟"}],
            "answer": "accept",
        },
        task(TEXT, region(1, 4, "林晓舟")),
    ],
)
def test_recorded_text_that_differs_names_file_and_record(refusal, fields):
    assert "data.txt, line 2: the entity is recorded as '林晓舟'" in refusal("\n" + json.dumps(fields))
    assert "data.txt, record 1: the entity is recorded as '林晓舟'" in refusal(json.dumps([fields]))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "杭州", "label": [[0, 3, "LOC"]]}', "not a span of this text"),
        ('{"text": "杭州", "label": [[-1, 2, "LOC"]]}', "not a span of this text"),
        ('{"text": "杭州", "label": [[0, 1.5, "LOC"]]}', "whole numbers"),
        ('{"text": "杭州", "label": [[0, 2, ""]]}', "should be a name"),
        ('{"text": "杭州", "label": ["news"]}', "wrong shape"),
        ('{"text": "杭州", "label": [[0, 2]]}', "wrong shape"),
        ('{"label": []}', "'text' is missing"),
        ('{"text": null, "label": []}', "should be a string"),
        ('{"text": "杭\\ud83d", "label": []}', "surrogate"),
        ('{"text": "杭州", "label": [[0, 2', "not valid JSON"),
        ('"杭州"', "should be a JSON object"),
    ],
)
def test_a_bad_record_is_named(refusal, line, cause):
    good = '{"text": "苏棠", "label": [[0, 2, "PER"]]}'
    message = refusal(f"{good}\n{line}\n{good}\n")
    assert "data.txt, line 2: " in message
    assert cause in message


def test_doccano_label_numbers_can_be_renamed(read):
    fields = {"text": TEXT, "annotations": [{"label": 7, "start_offset": 0, "end_offset": 3}]}
    assert read([fields], rename={"7": "PER"}) == EXPECTED


@pytest.mark.parametrize("offsets", [(2, 5), (1, 4)])
def test_label_studio_offsets_in_either_unit(read, offsets):
    assert read([task("😀林晓舟到了", region(*offsets, "林晓舟"))]) == [("😀林晓舟到了", [(1, 4, "PER")])]


def test_label_studio_gold_is_only_what_was_submitted(read, notes):
    place = region(4, 6, "杭州", "LOC")
    reviewed = task(TEXT, region(0, 3, "林晓舟"), ground_truth=True)
    reviewed["annotations"] += [{"result": [place]}, {"result": [place], "was_cancelled": True}]
    tasks = [
        {**reviewed, "predictions": [{"result": [place]}]},
        task(TEXT, place, was_cancelled=True),
        {"data": {"text": TEXT}, "annotations": [], "predictions": [{"result": [place]}]},
        task("今天下雨"),
    ]
    assert read(tasks) == [*EXPECTED, ("今天下雨", [])]
    assert [line for line, _ in notes(tasks)] == [1, 2, 3]


def test_label_studio_results_that_are_no_entities(read, notes):
    others = [
        {"type": "relation", "from_id": "a", "to_id": "b"},
        {"type": "choices", "value": {"choices": ["news"]}},
        {"type": "textarea", "value": {"start": 0, "end": 3, "text": ["a comment"]}},
        {"type": "labels", "value": {"start": 4, "end": 6, "text": "杭州", "labels": []}},
    ]
    tasks = [task(TEXT, region(0, 3, "林晓舟"), *others)]
    assert read(tasks) == EXPECTED
    assert notes(tasks) == [(1, "Left out: regions with no label")]


def test_label_studio_escapes_newlines(read):
    assert read([task("青岚\n科技", region(0, 5, "青岚\\n科技", "ORG"))]) == [("青岚\n科技", [(0, 5, "ORG")])]


def test_prodigy_gold_is_only_what_was_accepted(read, notes):
    spans = [{"start": 0, "end": 3, "label": "PER"}]
    rejected = {"start": 4, "end": 6, "label": "PER", "answer": "reject"}
    tasks = [
        {"text": TEXT, "spans": spans, "answer": "reject"},
        {"text": TEXT, "spans": spans, "answer": "ignore"},
        {"text": TEXT, "spans": spans},
        {"text": TEXT, "spans": spans, "answer": "accept", "_view_id": "ner"},
        {"text": TEXT, "spans": [*spans, rejected], "answer": "accept", "_view_id": "ner_manual"},
        {"text": "今天下雨", "answer": "accept"},
    ]
    assert read(tasks) == [*EXPECTED, ("今天下雨", [])]
    assert [line for line, _ in notes(tasks)] == [1, 2, 3, 4, 5]


def test_cluener_without_a_label_key_is_unlabelled(read, notes):
    lines = [{"text": TEXT}, {"text": "今天下雨", "label": {}}]
    assert read(lines) == [("今天下雨", [])]
    assert notes(lines) == [(1, UNLABELLED)]


def test_cmeee_spans_nest(read):
    entities = [
        {"start_idx": 0, "end_idx": 2, "type": "dis", "entity": "左肺炎"},
        {"start_idx": 0, "end_idx": 1, "type": "bod", "entity": "左肺"},
    ]
    lines = [{"text": "今天下雨", "entities": []}, {"text": "左肺炎加重", "entities": entities}]
    assert read(lines)[1] == ("左肺炎加重", [(0, 2, "bod"), (0, 3, "dis")])
