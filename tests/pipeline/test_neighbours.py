"""Living beside other pipes and tokenizers."""

import pytest
import spacy
from spacy.tokens import Doc, Span
from spacy.training import Example

import spacy_bigcnn
from spacy_bigcnn.errors import InputError


@pytest.fixture
def by_words(nlp, resources):
    words = spacy.load(resources.segmenter)
    words.add_pipe("ner", source=nlp)
    return words


def test_a_rulers_entities_are_untouched(nlp):
    ruler = nlp.add_pipe("entity_ruler", first=True)
    ruler.add_patterns([{"label": "COMPANY", "pattern": "青岚科技", "id": "q1"}])
    doc = nlp("青岚科技聘请林晓舟。")
    assert [(ent.text, ent.label_, ent.id_) for ent in doc.ents] == [
        ("青岚科技", "COMPANY", "q1"),
        ("林晓舟", "PER", ""),
    ]
    assert [ent._.score is None for ent in doc.ents] == [True, False]


def test_earlier_entities_outrank_the_dictionary_and_may_sit_on_whitespace(nlp, toy):
    nlp.get_pipe("ner").dictionary.add("青岚科技", "ORG")
    nlp.get_pipe("ner").dictionary.block("\t青岚")
    doc = nlp.make_doc("\t青岚科技聘请林晓舟。")
    doc.set_ents([Span(doc, 0, 3, "PER")], default="missing")
    doc = nlp(doc)
    assert toy.found(doc)[0] == ("\t青岚", "PER")
    assert ("林晓舟", "PER") in toy.found(doc)
    assert doc.has_annotation("ENT_IOB", require_complete=True)


def test_blocked_tokens_stay_blocked(nlp, toy):
    doc = nlp.make_doc("青岚科技聘请林晓舟。")
    doc.set_ents([], blocked=[doc[0:4]], default="missing")
    assert toy.found(nlp(doc)) == [("林晓舟", "PER")]


def test_first_in_the_pipeline_it_splits_tokens(by_words, toy):
    assert "杭州人" in [token.text for token in by_words.make_doc("他是杭州人。")]
    doc = by_words("他是杭州人。")
    assert toy.found(doc) == [("杭州", "LOC")]
    assert [token.text for token in doc] == ["他", "是", "杭州", "人", "。"]


def test_splitting_keeps_a_rulers_entity_and_spreads_it_to_no_other_token(by_words):
    by_words.add_pipe("entity_ruler", first=True).add_patterns(
        [{"label": "X", "pattern": "。", "id": "stop"}]
    )
    doc = by_words("他是杭州人。")
    assert [(ent.text, ent.id_) for ent in doc.ents] == [("杭州", ""), ("。", "stop")]
    assert [token.ent_id_ for token in doc] == ["", "", "", "", "stop"]


def test_after_a_tagger_entities_keep_to_token_edges(nlp):
    words, tags = ["他", "是", "杭州人", "。", "林晓舟", "到了"], ["PN", "VC", "NN", "PU", "NR", "VV"]
    nlp.get_pipe("ner").dictionary.add("杭州", "LOC")
    doc = nlp(Doc(nlp.vocab, words=words, spaces=[False] * 6, tags=tags))
    assert [(token.text, token.tag_) for token in doc] == list(zip(words, tags))
    assert "林晓舟" in [ent.text for ent in doc.ents]


def test_it_learns_entities_that_miss_the_predicted_tokens(toy, resources):
    nlp = toy.build("mcl", toy.scratch)
    (example,) = toy.to_examples(nlp, [("他是杭州人。", [(2, 4, "LOC")])])
    nlp.tokenizer = spacy.load(resources.segmenter, vocab=nlp.vocab).tokenizer
    example = Example(nlp.make_doc(example.text), example.reference)
    for _ in range(30):
        nlp.update([example])
    assert nlp.evaluate([example])["ents_f"] == 1


@pytest.mark.parametrize("plain_optimizer", [False, True])
def test_it_trains_beside_another_component(toy, plain_optimizer):
    nlp = toy.build("mcl", toy.scratch)
    nlp.add_pipe("textcat", config={"model": {"@architectures": "spacy.TextCatBOW.v3", **BAG_OF_WORDS}})
    examples = toy.to_examples(nlp, toy.invent(40))
    for example in examples:
        example.reference.cats = {
            "trip": float("飞" in example.text),
            "other": float("飞" not in example.text),
        }
    optimizer = nlp.initialize(lambda: examples)
    if plain_optimizer:
        optimizer = spacy.registry.optimizers.get("Adam.v1")(0.03)
    for _ in range(80):
        nlp.update(examples, sgd=optimizer)
    with nlp.use_params(optimizer.averages):
        scores = nlp.evaluate(examples)
    assert scores["ents_f"] > 0.95
    assert scores["cats_macro_auc"] > 0.95


BAG_OF_WORDS = {"exclusive_classes": True, "ngram_size": 1, "no_output_layer": False, "length": 1024}


def test_the_scorer_goes_by_characters(nlp):
    reference = Doc(nlp.vocab, words=["南京市", "好"], spaces=[False] * 2, ents=["B-LOC", "O"])
    predicted = Doc(nlp.vocab, words=[*"南京市好"], spaces=[False] * 4, ents=["B-LOC", "I-LOC", "O", "O"])
    assert nlp.get_pipe("ner").score([Example(predicted, reference)])["ents_f"] == 0


def test_labels_can_be_renamed_but_not_merged(nlp, toy):
    nlp.get_pipe("ner").rename_labels({"PER": "PERSON"})
    assert toy.found(nlp("林晓舟到了")) == [("林晓舟", "PERSON")]
    for renames in ({"LOC": "ORG"}, {"GPE": "PLACE"}):
        with pytest.raises(InputError, match="a name of its own"):
            nlp.get_pipe("ner").rename_labels(renames)


def test_a_doc_of_one_token_is_split_too(nlp, toy):
    assert toy.found(nlp(Doc(nlp.vocab, words=["林晓舟到了"], spaces=[False]))) == [("林晓舟", "PER")]


def test_splitting_makes_one_pass_and_keeps_what_the_doc_carried(nlp, toy):
    class Unsplittable(Doc):
        def retokenize(self):
            raise AssertionError("The retokenizer passes over the whole Doc for each cut.")

    doc = Unsplittable(nlp.vocab, words=["他是杭州人。", "\n"] * 50, spaces=[False, True] * 50)
    text, doc.user_data["id"], doc.cats, doc[-1].norm_ = doc.text, 7, {"news": 1.0}, "break"
    assert nlp(doc) is doc
    assert toy.found(doc).count(("杭州", "LOC")) == 50
    assert (doc.text, doc.user_data["id"], doc.cats) == (text, 7, {"news": 1.0})
    assert doc[-1].norm_ == "break"


def test_each_candidate_has_its_own_score():
    nlp = spacy_bigcnn.load(config={"components.ner.candidates_above": 0.001})
    doc = nlp("华盛顿和长安都说，青岚离白云不远。")
    for copy in (doc, Doc(nlp.vocab).from_bytes(doc.to_bytes())):
        group = copy.spans["candidates"]
        assert len({(span.start, span.end) for span in group}) < len(group)
        assert [span._.score for span in group] == list(group.attrs["scores"])
