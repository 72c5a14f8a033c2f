"""Files that cannot prove what was meant are never read wrongly without a word."""

from pathlib import Path

import pytest

from spacy_bigcnn.corpus import read_corpus

SAMPLE = read_corpus(Path(__file__).parents[2] / "assets/sample/train.jsonl").records


def task(number, text, *spans):
    return {"id": number, "text": text, "label": list(spans), "Comments": []}


def test_a_file_for_each_member_gives_each_text_once(write):
    texts = ["林晓舟到了。", "今天下雨。", "顾南在杭州西湖。", "苏棠走了。"]
    work = {
        "admin": {},
        "first": {0: [[0, 3, "PER"]], 2: [[0, 2, "PER"], [3, 5, "LOC"]]},
        "second": {2: [[0, 2, "PER"], [3, 7, "LOC"]], 3: [[0, 2, "PER"]]},
    }
    for member, labels in work.items():
        path = write([task(n, text, *labels.get(n, ())) for n, text in enumerate(texts)], f"{member}.jsonl")
    joined = write("".join(file.read_text("utf-8") for file in sorted(path.parent.iterdir())), ".joined")
    for export in (path.parent, joined):
        assert [(r.text, r.entities, r.unknown) for r in read_corpus(export).records] == [
            (texts[0], ((0, 3, "PER"),), ()),
            (texts[1], (), ()),
            (texts[2], ((0, 2, "PER"),), ((3, 7),)),
            (texts[3], ((0, 2, "PER"),), ()),
        ]


@pytest.mark.parametrize("skipped", [range(60, 100), range(30, 70), range(0)])
def test_where_labelling_stopped_is_not_learned_as_no_entities(read, skipped):
    tasks = [task(n, r.text, *(() if n in skipped else r.entities)) for n, r in enumerate(SAMPLE[:100])]
    kept = [text for text, _ in read(tasks, assume=["code-points"])]
    labelled = [r.text for n, r in enumerate(SAMPLE[:100]) if n not in skipped]
    assert set(kept) <= set(labelled)
    assert len(kept) >= len(labelled) - 2  # An empty text that touches the gap cannot be told from it.
    assert len(read(tasks, assume=["code-points", "all-labelled"])) == 100


@pytest.mark.parametrize(
    ("text", "spans", "meant"),
    [
        ("😀😀她在苏州", [[6, 8, "LOC"]], ["苏州"]),
        ("甲方\r\n姓名：顾南女士\r\n住址：苏州一带", [[6, 8, "PER"], [14, 16, "LOC"]], ["顾南", "苏州"]),
        ("😀顾南，苏州，好", [[1, 3, "PER"], [4, 6, "LOC"]], ["顾南", "苏州"]),
    ],
)
def test_offsets_in_another_unit_are_told_from_the_entities(read, text, spans, meant):
    ((_, entities),) = read([task(1, text, *spans)])
    assert [text[start:end] for start, end, _ in entities] == meant


def test_offsets_that_fit_two_units_name_both_and_the_option(read, refusal):
    tasks = [task(1, "😀林晓舟到了", [2, 5, "PER"])]
    message = refusal(tasks)
    assert "'晓舟到' with --assume code-points" in message and "'林晓舟' with --assume utf-16" in message
    assert read(tasks, assume=["utf-16"]) == [("😀林晓舟到了", [(1, 4, "PER")])]
    assert "only one of" in refusal(tasks, assume=["utf-16", "graphemes"])


@pytest.mark.parametrize("size", [150, 500])
def test_inclusive_ends_are_noticed(read, refusal, size):
    def lines(shift):
        return [
            {"text": r.text, "label": [(a, b - shift, c) for a, b, c in r.entities]} for r in SAMPLE[:size]
        ]

    assert "--assume inclusive-ends" in refusal(lines(1))
    assert read(lines(1), assume=["inclusive-ends"]) == read(lines(0))


def test_b_on_every_character_is_one_entity(read):
    rows = "林 B-PER\n晓 B-PER\n舟 B-PER\n在 O\n杭 B-LOC\n州 B-LOC\n"
    assert read(rows) == [("林晓舟在杭州", [(0, 3, "PER"), (4, 6, "LOC")])]
    assert len(read(rows, assume=["single-characters"])[0][1]) == 5
    assert len(read("中 B-LOC\n美 B-LOC\n俄 B-LOC\n杭 B-LOC\n州 I-LOC\n")[0][1]) == 4


@pytest.mark.parametrize("address", ["/data/upload/3/b.txt", "s3://notes/b.txt"])
@pytest.mark.parametrize("copy", [{}, {"text": "顾南"}])
def test_a_task_that_holds_an_address_is_refused(refusal, address, copy):
    region = {"value": {"start": 0, "end": 2, "labels": ["PER"], **copy}}
    assert "its text's address" in refusal(
        [{"data": {"text": address}, "annotations": [{"result": [region]}]}]
    )


def test_entities_that_differ_from_their_copy_may_be_left_unknown(write, refusal):
    write("顾南住在苏州和无锡", "a.txt")
    standoff = "T1\tPER 0 2\t顾南\nT2\tLOC 3 5\t苏州\nT3\tLOC 7 8;8 9\t无 锡\n"
    assert "--assume mismatches-unknown" in refusal(standoff, "a.ann")
    (record,) = read_corpus(write(standoff, "a.ann"), assume=["mismatches-unknown"]).records
    assert (record.entities, record.unknown) == (((0, 2, "PER"),), ((3, 6), (7, 9)))
