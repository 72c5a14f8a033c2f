import json
import pickle

import pytest
import spacy

import spacy_bigcnn
from spacy_bigcnn.errors import InputError


@pytest.fixture
def dictionary(nlp):
    return nlp.get_pipe("ner").dictionary


def test_an_entry_acts_at_once_and_can_be_removed(nlp, dictionary, toy):
    text = "我在望舒智联上班"
    before = toy.scored(nlp(text))
    dictionary.add("望舒智联", "ORG")
    assert toy.scored(nlp(text)) == [(2, 6, "ORG", 1.0)]
    dictionary.remove("望舒智联")
    dictionary.add("别的", "ORG")
    assert toy.scored(nlp(text)) == before
    with pytest.raises(InputError, match="not in the dictionary"):
        dictionary.remove("望舒智联")


def test_the_longest_entry_wins(nlp, dictionary, toy):
    for term, label in [("我在青", "PER"), ("青岚", "LOC"), ("青岚科技", "ORG"), ("技上", "LOC")]:
        dictionary.add(term, label)
    assert toy.found(nlp("我在青岚科技上班")) == [("青岚科技", "ORG")]


def test_entries_are_folded_and_may_hold_spaces_or_a_new_label(nlp, dictionary, toy):
    dictionary.add("Red Pine 雲", "产品")
    assert "red pine 云" in dictionary
    assert toy.found(nlp("林晓舟在ＲＥＤ\u3000pine 云工作。")) == [
        ("林晓舟", "PER"),
        ("ＲＥＤ\u3000pine 云", "产品"),
    ]


def test_an_entry_does_not_cut_a_latin_word(nlp, dictionary, toy):
    dictionary.add("AI", "TOPIC")
    docs = nlp.pipe(["用mail", "AI", "x", "谈AI2"])
    assert [sum(ent.label_ == "TOPIC" for ent in doc.ents) for doc in docs] == [0, 1, 0, 1]


def test_a_blocked_term_may_be_part_of_a_longer_entity(nlp, dictionary, toy):
    for term in ("杭州", "白云", "岚科技"):
        dictionary.block(term)
    assert ("杭州", "LOC") not in toy.found(nlp("他是杭州人。"))
    assert toy.found(nlp("他是白云山人。")) == [("白云山", "LOC")]
    assert toy.found(nlp("她加入青岚科技。")) == [("青岚科技", "ORG")]


def test_blocking_everything_leaves_nothing(nlp, dictionary):
    text = "林晓舟到了"
    for start in range(len(text)):
        for end in range(start, len(text)):
            dictionary.block(text[start : end + 1])
    assert not nlp(text).ents


def test_a_preferred_term_is_taken_only_where_the_model_half_agrees(nlp, dictionary, toy):
    dictionary.add("长江", "RIVER", prefer=True)
    dictionary.add("晓舟", "RIVER", prefer=True)
    dictionary.add("天气", "RIVER", prefer=True)
    assert toy.found(nlp("林晓舟昨天从长江飞往沈阳。")) == [
        ("林晓舟", "PER"),
        ("长江", "RIVER"),
        ("沈阳", "LOC"),
    ]
    assert not nlp("今天天气不错。").ents


def test_entries_pass_the_threshold(nlp, dictionary, toy):
    nlp.get_pipe("ner").threshold = 1.0
    dictionary.add("长江", "LOC", prefer=True)
    assert toy.found(nlp("他是长江人。")) == [("长江", "LOC")]


def test_a_malformed_line_is_named_and_the_mended_file_is_saved_with_the_pipeline(
    nlp, dictionary, toy, tmp_path
):
    lines = [f"词{n}条\tTERM" for n in range(3000)] + ["杭州\t\tblock", "长江\tRIVER\tprefer", ""]
    path = tmp_path / "terms.tsv"
    path.write_text("\n".join([*lines[:499], "没有标签", *lines[500:]]), "utf-8")
    with pytest.raises(InputError, match=r"terms\.tsv, line 500"):
        dictionary.load(path)
    assert len(dictionary) == 0
    path.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    dictionary.load(path)
    nlp("到了")
    dictionary.add("天气", "TOPIC")
    nlp.to_disk(tmp_path / "model")
    for copy in (nlp, spacy.load(tmp_path / "model"), pickle.loads(pickle.dumps(nlp))):
        assert {("词0条", "TERM"), ("词2999条", "TERM"), ("天气", "TOPIC")} <= {
            *toy.found(copy("词0条，词2999条，天气"))
        }
        assert toy.found(copy("他是长江人。")) == [("长江", "RIVER")]
        assert ("杭州", "LOC") not in toy.found(copy("他是杭州人。"))


def test_a_file_in_another_encoding_is_refused(dictionary, tmp_path):
    (tmp_path / "terms.tsv").write_bytes("青岚科技\tORG".encode("gb18030"))
    with pytest.raises(InputError, match="UTF-8"):
        dictionary.load(tmp_path / "terms.tsv")


@pytest.mark.parametrize(
    "content",
    [
        'Term\tLabel\tMode\n青岚科技\tORG\n"A"队\tORG\n杭州\t\tblock\n',
        '"青岚科技"\t"ORG"\t""\n"""A""队"\t"ORG"\t""\n"杭州"\t""\t"BLOCK"\n',
        '\ufeff青岚科技\tORG\t\r\n\t\t\r\n\ufeff"A"队\tORG\r杭州\t\tblock',
    ],
)
def test_a_file_as_spreadsheets_save_it_gives_the_same_entries(dictionary, content, tmp_path):
    (tmp_path / "terms.tsv").write_bytes(content.encode())
    dictionary.load(tmp_path / "terms.tsv")
    assert json.loads(dictionary.to_bytes()) == [
        {"label": "ORG", "mode": "always", "terms": ["青岚科技", '"a"队']},
        {"label": "", "mode": "block", "terms": ["杭州"]},
    ]


def test_a_damaged_file_loads_or_gives_one_line(fuzz, dictionary, tmp_path):
    path = tmp_path / "terms.tsv"
    path.write_text("青岚科技\tORG\n杭州\t\tblock\n长江\tLOC\tprefer\n", "utf-8")
    fuzz(path, lambda: dictionary.load(path))


@pytest.mark.parametrize(("term", "text"), [("林晓舟", "林晓舟到了"), ("青岚科技", "她加入青岚科技。")])
def test_a_blocked_term_leaves_no_fragment(term, text):
    nlp = spacy_bigcnn.load(config={"components.ner.candidates_above": 0.001})
    nlp.get_pipe("ner").dictionary.block(term)
    doc = nlp(text)
    assert not doc.ents
    assert not [span for span in doc.spans["candidates"] if span.text in term]


@pytest.mark.filterwarnings("ignore:.*read as a header")
@pytest.mark.parametrize(
    "header", ["关键词\t标签", "Term\tCategory", "名字\t归类", "surface\tkind\tnote", "TERM\tTYPE"]
)
def test_a_header_is_no_entry(dictionary, header, tmp_path):
    (tmp_path / "terms.tsv").write_text(f"{header}\n望舒\tPRODUCT\n杭州\tLOC\n", "utf-8")
    dictionary.load(tmp_path / "terms.tsv")
    assert len(dictionary) == 2


def test_a_first_row_that_may_be_a_header_is_asked_about(dictionary, tmp_path):
    path, rows = tmp_path / "terms.tsv", "布洛芬\t药品\n感冒\t疾病\n"
    path.write_text(f"名字\t归类\n{rows}", "utf-8")
    with pytest.raises(InputError, match=r"line 1: .* may be a header"):
        dictionary.load(path)
    for top, size in [("term\tlabel", 2), ("肺炎\t疾病", 3), ("IBM\tORG", 4), ("望舒\tPRODUCT", 5)]:
        path.write_text(f"{top}\n{rows}", "utf-8")
        dictionary.load(path)
        assert len(dictionary) == size


def test_renaming_labels_renames_the_entries(nlp, dictionary, toy):
    dictionary.add("望舒", "PER")
    dictionary.add("天气", "TOPIC")
    nlp.get_pipe("ner").rename_labels({"PER": "PERSON", "TOPIC": "THEME"})
    assert toy.found(nlp("望舒天气")) == [("望舒", "PERSON"), ("天气", "THEME")]
