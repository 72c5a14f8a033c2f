import pytest

from spacy_bigcnn.corpus import MAX_CHARACTERS, Record, outermost, read_corpus
from spacy_bigcnn.errors import InputError
from spacy_bigcnn.tags import Entity

COLUMNS = "杭 B-LOC\n州 I-LOC\n"
LINES = '{"text": "杭州", "label": [[0, 2, "LOC"]]}\n'
HANGZHOU = [Record("杭州", (Entity(0, 2, "LOC"),))]
THREE_LABELS = [{"text": "林晓舟服用青岚片三天", "label": [[0, 3, "NR"], [5, 8, "DRUG"], [8, 10, "TIME"]]}]


@pytest.mark.parametrize("content", [COLUMNS, LINES])
def test_a_byte_order_mark_changes_nothing(write, content):
    assert read_corpus(write(content, encoding="utf-8-sig")).records == HANGZHOU
    assert read_corpus(write(f"\ufeff{content}\n" * 2)).records == HANGZHOU * 2


@pytest.mark.parametrize("content", [COLUMNS, LINES])
@pytest.mark.parametrize("encoding", ["gb18030", "big5", "utf-16", "utf-16-le"])
def test_other_encodings_need_the_option(write, content, encoding):
    path = write(content, encoding=encoding)
    assert read_corpus(path, encoding=encoding).records == HANGZHOU
    with pytest.raises(InputError, match=r"data\.txt: not utf-8 text \(.+\).*--encoding"):
        read_corpus(path)


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "the file is empty"),
        ("林晓舟在杭州。\n", {}, "no labels in a known format"),
        ([{"id": 1, "text": "杭州"}], {}, "no labels in a known format"),
        ([{"text": "杭州"}], {"format": "cluener"}, "has no labelled records"),
        (COLUMNS, {"format": "doccano"}, "not valid JSON"),
        (LINES, {"format": "conll"}, "no column holds tags"),
        (COLUMNS, {"format": "iob"}, "Unknown format iob"),
        (COLUMNS, {"encoding": "chinese-ish"}, "is not a text encoding"),
    ],
)
def test_unusable_files(refusal, content, options, cause):
    assert cause in refusal(content, **options)


def test_two_formats_that_fit_are_both_named(read, refusal):
    both = [{"text": "杭州", "label": [[0, 2, "LOC"]], "ents": [{"start": 0, "end": 1, "label": "PER"}]}]
    assert "fits both doccano and tagged; choose one with --format" in refusal(both)
    assert read(both, format="tagged") == [("杭州", [(0, 1, "PER")])]
    assert "fits both conll and weibo" in refusal("30 B-NUM\n")


def test_whitespace_is_trimmed_and_counted(write):
    spans = [[0, 4, "PER"], [1, 4, "PER"], [7, 8, "LOC"]]
    corpus = read_corpus(
        write([{"text": "\n林晓舟在杭州\u3000", "label": spans}, {"text": " ", "label": []}])
    )
    assert corpus.records == [Record("\n林晓舟在杭州\u3000", (Entity(1, 4, "PER"),))]
    for counted in ("edges of entities (1)", "kept once (1)", "only whitespace (1)", "no text (1)"):
        assert counted in corpus.summary()


def test_nesting_is_counted(write):
    summary = read_corpus(
        write([{"text": "杭州青岚医院", "label": [[0, 6, "ORG"], [0, 2, "LOC"]]}])
    ).summary()
    assert "overlapping entities: 1." in summary


def test_outermost_prefers_the_longest_then_the_earliest():
    spans = [(0, 2, "A"), (1, 5, "B"), (2, 3, "C"), (5, 7, "D"), (6, 8, "E"), (7, 8, "F")]
    assert [entity.label for entity in outermost(Entity(*span) for span in spans)] == ["B", "D", "F"]


def test_rename_and_drop(read, notes):
    options = {"rename": {"NR": "PER", "NZ": "MISC"}, "drop": ["TIME"]}
    assert read(THREE_LABELS, **options)[0][1] == [(0, 3, "PER"), (5, 8, "DRUG")]
    assert [kind for _, kind in notes(THREE_LABELS, **options)] == [
        "Left out: labels, as asked",
        "Check: labels named in an option but not found",
    ]


@pytest.mark.parametrize("name", ["DRUG", "药物"])
def test_only_leaves_other_labels_unknown(write, name):
    (record,) = read_corpus(write(THREE_LABELS), rename={"DRUG": "药物"}, only=[name]).records
    assert (record.entities, record.annotated) == (((5, 8, "药物"),), {"药物"})
    assert read_corpus(write(THREE_LABELS)).records[0].annotated is None


def test_labels_that_differ_in_case_or_width_are_flagged(notes):
    lines = [{"text": "杭州", "label": [[0, 2, label]]} for label in ("LOC", "LOC", "loc", "ＬＯＣ", "GPE")]
    assert [line for line, _ in notes(lines)] == [3, 4]


def test_a_folder_of_mixed_formats(write, tmp_path):
    write(COLUMNS, "a.conll")
    write(LINES, "more/b.jsonl")
    write("杭州", "c.txt")
    write("T1\tLOC 0 2\t杭州\n", "c.ann")
    write("还没有标注。", "d.txt")
    write("说明", "README.md", "gb18030")
    write("\0", ".DS_Store")
    corpus = read_corpus(tmp_path)
    assert corpus.records == HANGZHOU * 3
    assert {note.place.file for note in corpus.notes} == {
        str(tmp_path / name) for name in ("d.txt", "README.md")
    }


def test_long_records_are_whole_up_to_the_limit(read, refusal):
    text = "雨" * (MAX_CHARACTERS - 2) + "杭州"
    span = (MAX_CHARACTERS - 2, MAX_CHARACTERS, "LOC")
    assert read([{"text": text, "label": [span]}]) == [(text, [span])]
    assert "line 1: the record is over the limit of 1,000,000" in refusal(
        [{"text": text + "。", "label": []}]
    )
    assert read("雨 O\n" * 4998 + COLUMNS) == [("雨" * 4998 + "杭州", [(4998, 5000, "LOC")])]


def test_columns_with_no_breaks_are_refused_before_their_end(refusal):
    assert "line 1: the record is over the limit" in refusal("雨 O\n" * (MAX_CHARACTERS + 1) + "a bad row\n")
