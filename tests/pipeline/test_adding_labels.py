import pickle

import pytest
import spacy

import spacy_bigcnn
from spacy_bigcnn.chardoc import ANNOTATED_LABELS
from spacy_bigcnn.decoding.decode import Prediction, ScoredEntity
from spacy_bigcnn.decoding.merging import merge

DRUGS = [("每天服用青霉素两次", [(4, 7, "DRUG")]), ("停用胰岛素", [(2, 5, "DRUG")])]
SYMPTOMS = [("患者有头痛", [(3, 5, "SYMPTOM")]), ("咳嗽三天", [(0, 2, "SYMPTOM")])]


@pytest.fixture
def learn(toy, tmp_path):
    """Train on `rows`, in which only `labels` are marked, and return the saved pipeline loaded again."""

    def learn(nlp, rows, labels, steps=40):
        examples, optimizer = toy.to_examples(nlp, rows), nlp.resume_training()
        for example in examples if labels else ():
            example.reference.user_data[ANNOTATED_LABELS] = labels
        for _ in range(steps):
            nlp.update(examples, sgd=optimizer)
        nlp.to_disk(tmp_path / "model")
        return spacy.load(tmp_path / "model")

    return learn


def results(nlp, texts, labels):
    found = enumerate(nlp.get_pipe("ner").extract(texts))
    return {(n, *e[:3]): e.score for n, entities in found for e in entities if e.label in labels}


def test_old_labels_keep_their_results_through_two_added_ones(toy, learn):
    nlp = spacy_bigcnn.load()
    texts, old = ["苹果CEO库克访华", "林晓舟在杭州加入了阿里巴巴。"], nlp.get_pipe("ner").labels
    before = results(nlp, texts, old)
    assert len(before) >= 4
    nlp = learn(nlp, DRUGS, ["DRUG"])
    drugs = results(nlp, [text for text, _ in DRUGS], ["DRUG"])
    assert list(drugs) == [(0, 4, 7, "DRUG"), (1, 2, 5, "DRUG")]
    nlp = learn(nlp, SYMPTOMS, ["SYMPTOM"])
    for copy in (nlp, pickle.loads(pickle.dumps(nlp))):
        assert results(copy, texts, old) == before
        assert results(copy, [text for text, _ in DRUGS], ["DRUG"]) == drugs
        assert ("头痛", "SYMPTOM") in toy.found(copy("患者有头痛"))


def test_a_frozen_label_can_be_renamed_and_constrained(nlp, toy, learn):
    nlp = learn(nlp, DRUGS, ["DRUG"])
    ner = nlp.get_pipe("ner")
    ner.rename_labels({"PER": "PERSON"})
    ner.dictionary.block("广州")
    ner.dictionary.add("飞往", "VERB")
    ner.candidates_above = 0.5
    doc = nlp("林晓舟昨天从广州飞往沈阳。")
    assert toy.found(doc) == [("林晓舟", "PERSON"), ("飞往", "VERB"), ("沈阳", "LOC")]
    candidates = [(span.text, span.label_) for span in doc.spans["candidates"] if span.label_ != "DRUG"]
    assert candidates == toy.found(doc)


def test_training_on_a_frozen_label_changes_it(nlp, toy, learn):
    nlp = learn(learn(nlp, DRUGS, ["DRUG"]), [("青霉素到了", [(0, 3, "PER")])], None)
    assert toy.found(nlp("青霉素到了")) == [("青霉素", "PER")]
    assert nlp.get_pipe("ner").predictor.model.frozen == ()


def test_of_overlapping_entities_a_sure_old_one_or_else_the_likelier_stays_with_what_is_inside_it():
    def prediction(entities, inner=()):
        return Prediction([ScoredEntity(*e) for e in entities], [ScoredEntity(*e) for e in inner], [])

    latest = prediction([(0, 4, "NEW", 0.8), (5, 9, "NEW", 0.99), (10, 12, "OLD", 1)], [(5, 7, "NEW", 0.5)])
    frozen = prediction([(3, 5, "OLD", 0.7), (6, 9, "OLD", 0.95)], [(3, 4, "OLD", 0.6), (6, 8, "OLD", 0.7)])
    assert merge(latest, [(frozen, {"OLD"})]) == prediction(
        [(0, 4, "NEW", 0.8), (6, 9, "OLD", 0.95)], [(6, 8, "OLD", 0.7)]
    )
