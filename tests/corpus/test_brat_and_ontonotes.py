import pytest

from spacy_bigcnn.corpus import read_corpus


@pytest.mark.parametrize(
    ("saved", "offsets", "text", "start"),
    [
        ("检查\n右肺", "3 5", "检查\n右肺", 3),
        ("检查\r\n右肺", "4 6", "检查\r\n右肺", 4),
        ("检查\r\n右肺", "3 5", "检查\n右肺", 3),
        ("\ufeff检查\n右肺", "3 5", "检查\n右肺", 3),
        ("\ufeff检查\n右肺", "4 6", "检查\n右肺", 3),
    ],
)
def test_brat_offsets_count_the_files_own_newlines(write, read, saved, offsets, text, start):
    path = write(saved, "case.txt")
    assert read(f"T1\tBODY {offsets}\t右肺\r\n", "case.ann") == [(text, [(start, start + 2, "BODY")])]
    assert read_corpus(path).records == read_corpus(path.parent).records


def test_brat_reports_a_discontinuous_span_and_skips_relations(write, read, notes):
    write("左右肺\n下叶", "case.txt")
    standoff = (
        "T1\tBODY 1 6\t右肺 下叶\nT2\tBODY 0 1;2 3\t左 肺\nR1\tNear Arg1:T1 Arg2:T2\n#1\tNote T1\t复查\n"
    )
    assert read(standoff, "case.ann") == [("左右肺\n下叶", [(1, 6, "BODY")])]
    assert notes(standoff, "case.ann") == [(2, "Left out: discontinuous entities")]


def test_brat_faults_are_named(write, refusal):
    assert "needs case.txt" in refusal("T1\tBODY 2 4\t右肺\n", "case.ann")
    write("检查右肺", "case.txt")
    assert "case.ann, line 2: the entity is recorded" in refusal("\nT1\tBODY 1 3\t右肺\n", "case.ann")
    assert "case.ann, line 1: " in refusal("T1\tBODY 2\t右肺\n", "case.ann")


def test_ontonotes(read):
    content = (
        '<DOC DOCNO="nw/example/00/chtb_0001@0001@example@nw@ch@on">\n'
        '<ENAMEX TYPE="PERSON">林 晓舟</ENAMEX> 是 <ENAMEX TYPE="GPE" E_OFF="1">杭州人</ENAMEX> 。\n'
        "ＥＭＰＴＹ\n"
        'Ａ &amp; Ｂ <ENAMEX S_OFF="1" TYPE="GPE">赴杭</ENAMEX>\n'
        '<ENAMEX TYPE="ORG"><ENAMEX TYPE="GPE">杭州</ENAMEX> 医院</ENAMEX>\n'
        "</DOC>\n"
    )
    assert read(content) == [
        ("林晓舟是杭州人。", [(0, 3, "PERSON"), (4, 6, "GPE")]),
        ("Ａ&Ｂ赴杭", [(4, 5, "GPE")]),
        ("杭州医院", [(0, 2, "GPE"), (0, 4, "ORG")]),
    ]


@pytest.mark.parametrize(
    "line",
    [
        '<ENAMEX TYPE="GPE">杭州',
        "杭州</ENAMEX>",
        '<ENAMEX TYPE="GPE" E_OFF="5">杭州</ENAMEX>',
        "<ENAMEX>杭</ENAMEX>",
    ],
)
def test_ontonotes_faults_are_named(refusal, line):
    assert "data.txt, line 2: " in refusal(f"<DOC>\n{line}\n</DOC>\n")
