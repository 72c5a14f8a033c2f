import json
import pickle

import pytest
import spacy

from spacy_bigcnn.errors import InputError


@pytest.fixture
def dictionary(nlp):
    return nlp.get_pipe("ner").dictionary


def matched(nlp, text):
    """The text and the label, or else the mode, of each match, by start."""
    ner = nlp.get_pipe("ner")
    spans, entries = ner.dictionary.matches(ner.shim.folding([text]))
    found = sorted(zip(spans.tolist(), entries))
    return [(text[start:end], entry.label or entry.mode) for (start, end), entry in found]


def test_case_matters_but_width_and_script_do_not(nlp, dictionary):
    dictionary.add("US", "A", case_sensitive=True)
    dictionary.add("ｉＰｈｏｎｅ雲", "B", case_sensitive=True)
    dictionary.add("Straße Ω", "C", case_sensitive=True)
    text = "😀İus，US，ＵＳ，Us，BUS，USa，iPhone云，IPHONE云，iphone雲，Straße\u3000Ω，Straẞe Ω，Straße ω"
    assert matched(nlp, text) == [("US", "A"), ("ＵＳ", "A"), ("iPhone云", "B"), ("Straße\u3000Ω", "C")]
    assert ["ＵＳ" in dictionary, "us" in dictionary] == [True, False]


def test_each_spelling_has_its_own_entry_which_beats_the_one_for_any_case(nlp, dictionary):
    dictionary.add("WHO", "ORG", case_sensitive=True)
    dictionary.block("who", case_sensitive=True)
    dictionary.add("WHO", "BAND")
    assert matched(nlp, "WHO，who，Who") == [("WHO", "ORG"), ("who", "block"), ("Who", "BAND")]
    dictionary.remove("WHO", case_sensitive=True)
    assert matched(nlp, "WHO，who") == [("WHO", "BAND"), ("who", "block")]
    dictionary.remove("who")
    assert matched(nlp, "WHO，who") == [("who", "block")]
    with pytest.raises(InputError, match="with case_sensitive=False; pass True"):
        dictionary.remove("who")


def test_a_case_sensitive_block_leaves_other_spellings_to_the_model(nlp, dictionary, toy):
    dictionary.block("ibm", case_sensitive=True)
    assert [toy.found(nlp(f"她加入{name}。")) for name in ("IBM", "ibm")] == [[("IBM", "ORG")], []]


def test_a_term_without_letters_has_one_entry(nlp, dictionary):
    dictionary.add("杭州", "LOC", case_sensitive=True)
    dictionary.block("杭州")
    assert matched(nlp, "杭州") == [("杭州", "block")]
    dictionary.remove("杭州", case_sensitive=True)
    assert len(dictionary) == 0


def test_entries_from_a_file_are_saved_and_renamed(nlp, dictionary, tmp_path):
    lines = [
        "US\tCOUNTRY\tcase-sensitive",
        "IT\tTOPIC\tprefer\tCase-Sensitive",
        "it\t\tcase_sensitive, block",
        "AI\tTOPIC",
    ]
    (tmp_path / "terms.tsv").write_text("\n".join(lines), "utf-8")
    dictionary.load(tmp_path / "terms.tsv")
    nlp.get_pipe("ner").rename_labels({"COUNTRY": "GPE"})
    assert json.loads(dictionary.to_bytes()) == [
        {"label": "TOPIC", "mode": "always", "terms": ["ai"]},
        {"label": "GPE", "mode": "always", "case_sensitive": True, "terms": ["US"]},
        {"label": "TOPIC", "mode": "prefer", "case_sensitive": True, "terms": ["IT"]},
        {"label": "", "mode": "block", "case_sensitive": True, "terms": ["it"]},
    ]
    nlp.to_disk(tmp_path / "model")
    for copy in (spacy.load(tmp_path / "model"), pickle.loads(pickle.dumps(nlp))):
        assert matched(copy, "us，US，It，it，Ai") == [("US", "GPE"), ("it", "block"), ("Ai", "TOPIC")]


def test_saved_entries_without_the_mark_match_in_any_case(nlp, dictionary):
    dictionary.add("IT", "TOPIC", case_sensitive=True)
    dictionary.from_bytes(b'[{"label": "GPE", "mode": "always", "terms": ["us"]}]')
    assert matched(nlp, "US，us，IT") == [("US", "GPE"), ("us", "GPE")]


@pytest.mark.parametrize(
    ("options", "message"), [("case", "not 'case'"), ("prefer\tblock", "both `prefer` and `block`")]
)
def test_bad_options_are_named_and_nothing_is_added(dictionary, tmp_path, options, message):
    (tmp_path / "terms.tsv").write_text(f"杭州\tLOC\nUS\tLOC\t{options}\n", "utf-8")
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        dictionary.load(tmp_path / "terms.tsv")
    assert len(dictionary) == 0
