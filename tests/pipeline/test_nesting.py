"""Entities inside entities, from training to each way out."""

import json

import pytest
import spacy
import srsly
from typer.testing import CliRunner

from spacy_bigcnn.cli import app
from spacy_bigcnn.corpus import read_corpus
from spacy_bigcnn.decoding import sections

TEXT = "她加入Blue Lake实验室。"
LEVELS = [(3, 15, "ORG"), (3, 12, "LOC"), (3, 7, "COLOUR")]


@pytest.fixture(scope="module")
def folder(toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nested")
    rows = [{"text": text, "label": entities} for text, entities in toy.invent(300, nested=True)]
    srsly.write_jsonl(folder / "train.jsonl", rows)
    options = [part for key, value in toy.scratch.items() for part in (f"--{key}", json.dumps(value))]
    run(
        "train",
        folder / "train.jsonl",
        "--preset",
        "mcl",
        "-o",
        folder,
        "--training.max_epochs",
        12,
        *options,
    )
    return folder


@pytest.fixture
def nested(folder):
    return spacy.load(folder / "model-best")


def run(*arguments, stdin=None):
    return CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False).stdout


def test_every_level_is_learned_by_default(nested, toy):
    doc = nested(TEXT)
    assert toy.found(doc) == [("Blue Lake实验室", "ORG")]
    assert [entity[:3] for entity in toy.scored(doc)] == LEVELS
    scores = list(doc.spans["sc"].attrs["scores"])
    assert scores == [span._.score for span in doc.spans["sc"]] == sorted(scores, reverse=True)
    assert list(nested.get_pipe("ner").extract([TEXT, ""])) == [toy.scored(doc), []]
    assert "COLOUR" in nested.meta["performance"]["ents_per_type"]


def test_a_flat_model_sets_no_spans(nlp):
    assert not nlp(TEXT).spans


def test_the_dictionary_and_new_labels_reach_inner_entities(nested, toy):
    ner = nested.get_pipe("ner")
    ner.add_label("DRUG")
    ner.dictionary.block("blue")
    assert [entity[:3] for entity in toy.scored(nested(TEXT))] == LEVELS[:2]
    nested.update(toy.to_examples(nested, [("服用布洛芬", [(2, 5, "NEW")])]), sgd=False)
    assert [entity[:3] for entity in toy.scored(nested(TEXT))] == LEVELS[:2]


def test_a_word_tokenizers_tokens_are_split_for_inner_entities(nested, toy):
    doc = nested(spacy.tokens.Doc(nested.vocab, words=["她加入", "远岫大学", "。"], spaces=[False] * 3))
    assert [span.text for span in doc.spans["sc"]] == ["远岫大学", "远岫"]


def test_evaluate_tag_and_convert_carry_them(folder, tmp_path):
    model, metrics, report = folder / "model-best", tmp_path / "metrics.json", tmp_path / "report.html"
    run("evaluate", model, folder / "train.jsonl", "--output", metrics, "--report", report)
    counts = srsly.read_json(metrics)["counts"]["COLOUR"]
    assert counts["gold"] == counts["correct"] > 0
    for name in ("out.jsonl", "out.conll", "out.html"):
        run("tag", "--model", model, "--output", tmp_path / name, stdin=TEXT)
    run("convert", tmp_path / "out.jsonl", tmp_path / "out.spacy")
    assert read_corpus(tmp_path / "out.spacy").records[0].entities == tuple(sorted(LEVELS))
    assert read_corpus(tmp_path / "out.conll").records[0].entities == (LEVELS[0],)
    assert "Blue</mark> Lake</mark>实验室</mark>" in (tmp_path / "out.html").read_text("utf-8")


def test_a_text_in_sections_gives_what_the_whole_does(nested, toy, monkeypatch):
    text = "".join(text for text, _ in toy.invent(2500, seed=4))
    ner = nested.get_pipe("ner")
    ner.candidates_above = 0.2
    ner.dictionary.add("天气", "TOPIC")
    nested.add_pipe("entity_ruler", first=True).add_patterns([{"label": "TIME", "pattern": "昨天"}])

    def results():
        _, doc = nested.pipe(["顾南", text])
        return toy.scored(doc), [(span.start_char, span.label_) for span in doc.spans["candidates"]]

    whole, candidates = results()
    monkeypatch.setattr(sections, "_CELLS", 0)
    assert len(text) > 2 * sections.section_length(1)
    joined, joined_candidates = results()
    assert [entity[:3] for entity in joined] == [entity[:3] for entity in whole]
    assert [e[3] or 0 for e in joined] == pytest.approx([e[3] or 0 for e in whole], abs=1e-4)
    assert joined_candidates == candidates
