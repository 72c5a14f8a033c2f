"""Runs the Python examples of the docs, and compares what they print with the block that follows."""

import re
from pathlib import Path

import pytest
import spacy

import spacy_bigcnn

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
STOCK = "zh_core_web_sm"


@pytest.fixture
def stock_pipeline(monkeypatch, resources):
    """Where the real one is not installed: a word tokenizer, and rules for two of its labels."""
    if spacy.util.is_package(STOCK):
        return
    stand_in, load = spacy.load(resources.segmenter), spacy.load
    patterns = [{"label": "DATE", "pattern": "昨天"}, {"label": "MONEY", "pattern": "三百元"}]
    stand_in.add_pipe("entity_ruler", name="ner").add_patterns(patterns)
    monkeypatch.setattr(spacy, "load", lambda name, **rest: stand_in if name == STOCK else load(name, **rest))


@pytest.mark.parametrize("page", ["README.md", "README.zh.md", "docs/applications.md"])
def test_examples_print_what_the_page_says(page, capsys, stock_pipeline):
    examples, names = EXAMPLE.findall((ROOT / page).read_text("utf-8")), {}
    assert examples
    for code, output in examples:
        exec(code, names)
        assert capsys.readouterr().out == output


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"`[^`\n]+`", "", page.read_text("utf-8"))
        for target in re.findall(r"\]\((?!http)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


@pytest.mark.skipif(not spacy.util.is_package(STOCK), reason=f"{STOCK} is not installed")
@pytest.mark.parametrize("first", [True, False])
def test_it_replaces_the_stock_ner_and_the_tagger_and_parser_still_work(first):
    nlp, text = spacy.load(STOCK, exclude="ner"), "林晓舟在杭州工作，他是杭州人。"
    before = [(token.text, token.tag_, token.dep_) for token in nlp(text)]
    nlp.add_pipe("ner", source=spacy_bigcnn.load(), **{"first" if first else "last": True})
    doc = nlp(text)
    assert [ent.text for ent in doc.ents][:2] == ["林晓舟", "杭州"]
    assert doc.has_annotation("TAG", require_complete=True) and doc.has_annotation("DEP")
    assert first or [(token.text, token.tag_, token.dep_) for token in doc] == before
