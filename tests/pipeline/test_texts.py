"""Any text, in any company, from any number of workers."""

import multiprocessing
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
import spacy
import srsly
import torch
from spacy.tokens import Doc, Span

from spacy_bigcnn.chardoc import make_doc

ODD = "  \t\n\r\u3000\u200b\u200d\0\x1f\ufeff😀𠮷㈱…İßＡé。！”a1"


def arbitrary_texts(seed, count=40):
    rng = random.Random(seed)

    def piece():
        anything = chr(rng.choice([rng.randrange(0xD800), rng.randrange(0xE000, 0x110000)]))
        return rng.choice([rng.choice(ODD), rng.choice(ODD), anything, "林晓舟", "杭州", "Blue Lake"])

    return ["".join(piece() for _ in range(rng.choice([0, 1, 5, 20, 200]))) for _ in range(count)]


def test_tokens_are_those_of_spacys_character_segmenter():
    stock = spacy.blank("zh")
    for text in arbitrary_texts(0):
        ours, theirs = make_doc(stock.vocab, text), stock(text)
        assert [(t.text, t.whitespace_) for t in ours] == [(t.text, t.whitespace_) for t in theirs]


@pytest.mark.parametrize("preset", ["fast", "accurate", "bert", "bigcnn", "mcl", "bigcnn_bert", "mcl_bert"])
def test_invariants_hold_for_arbitrary_unicode_and_random_weights(toy, preset):
    nlp, texts = toy.build(preset, toy.overrides[preset]), arbitrary_texts(1)
    docs = list(nlp.pipe(texts))
    assert sum(len(doc.ents) for doc in docs) > 50
    for text, doc in zip(texts, docs, strict=True):
        assert doc.text == text
        assert all(a.end_char <= b.start_char for a, b in pairwise(doc.ents))
        for ent in doc.ents:
            assert text[ent.start_char : ent.end_char] == ent.text == ent.text.strip()
            assert type(ent._.score) is float and 0 <= ent._.score <= 1
        assert toy.scored(nlp(text)) == [pytest.approx(entity, abs=1e-4) for entity in toy.scored(doc)]


def test_empty_texts_keep_their_places(nlp):
    assert [doc.text for doc in nlp.pipe(["", "杭州", " "])] == ["", "杭州", " "]
    assert not nlp("").ents


def test_whitespace_stays_outside_and_offsets_do_not_drift(nlp, toy):
    assert toy.scored(nlp("\t\u3000林晓舟到了"))[0][:3] == (2, 5, "PER")
    assert all(ent.text == ent.text.strip() for ent in nlp("备注：    ").ents)
    doc = nlp("她加入Blue  Lake实验室。\n林晓舟到了")
    assert [entity[:3] for entity in toy.scored(doc)] == [(3, 16, "ORG"), (18, 21, "PER")]


@pytest.mark.parametrize(
    ("text", "plain"),
    [("顾南在ＩＢＭ工作。", "顾南在IBM工作。"), ("林曉舟昨天從廣州飛往瀋陽", "林晓舟昨天从广州飞往沈阳")],
)
def test_width_and_script_make_no_difference(nlp, toy, text, plain):
    assert toy.scored(nlp(text)) == toy.scored(nlp(plain)) != []


def test_a_name_across_every_window_edge_is_found_once_and_whole(nlp, toy):
    sentence = "林晓舟昨天从广州飞往沈阳，"
    window = nlp.get_pipe("ner").shim.architecture.window
    doc = nlp(sentence * window)  # 13 and the window share no factor, so a cut falls at every place.
    assert toy.found(doc) == [("林晓舟", "PER"), ("广州", "LOC"), ("沈阳", "LOC")] * window


def test_a_million_characters_and_no_more(nlp):
    doc = nlp("青岚科技聘请林晓舟。" * 100_000)
    assert len(doc.ents) == 200_000
    with pytest.raises(ValueError, match="exceeds maximum"):
        nlp("杭" * (nlp.max_length + 1))


def test_scores_survive_serialisation(nlp, toy):
    doc = nlp("青岚科技聘请林晓舟。")
    assert toy.scored(Doc(nlp.vocab).from_bytes(doc.to_bytes())) == toy.scored(doc)
    as_json = srsly.json_loads(srsly.json_dumps(doc.to_json(underscore=["score"])))
    assert [span["value"] for span in as_json["underscore_span"]["score"]] == pytest.approx(
        [ent._.score for ent in doc.ents]
    )


def test_threshold_and_candidates(toy):
    nlp, text = toy.build("mcl", toy.scratch, steps=12), "林晓舟昨天从广州飞往沈阳。"
    ner, entities = nlp.get_pipe("ner"), toy.scored(nlp(text))
    ner.threshold, ner.candidates_above = max(score for *_, score in entities), 0.01
    doc = nlp(text)
    assert len(entities) > 1
    assert toy.scored(doc) == [max(entities, key=lambda entity: entity[3])]
    group = doc.spans["candidates"]
    candidates = {(s.start_char, s.end_char, s.label_, p) for s, p in zip(group, group.attrs["scores"])}
    assert candidates > set(entities)
    assert min(group.attrs["scores"]) > 0.01


@pytest.mark.parametrize(("method", "preset"), [("fork", "mcl"), ("fork", "bigcnn"), ("spawn", "mcl")])
def test_processes_give_the_results_of_one(toy, method, preset, monkeypatch, request):
    nlp, texts = toy.build(preset, toy.overrides[preset]), [text for text, _ in toy.invent(20)]
    torch.set_num_threads(2)
    request.addfinalizer(lambda: torch.set_num_threads(1))
    torch.ones(300, 300) @ torch.ones(300, 300)  # Starts the threads that a fork would lose.
    expected = [[pytest.approx(entity, abs=1e-5) for entity in toy.scored(doc)] for doc in nlp.pipe(texts)]
    monkeypatch.setattr(spacy.language, "mp", multiprocessing.get_context(method))
    assert [toy.scored(doc) for doc in nlp.pipe(texts, n_process=2, batch_size=5)] == expected


def test_threads_and_pickles_give_the_same_results(nlp, toy):
    texts = [text for text, _ in toy.invent(300)]
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda text: toy.scored(nlp(text)), texts))
    assert threaded == [toy.scored(doc) for doc in pickle.loads(pickle.dumps(nlp)).pipe(texts)]


def test_a_memory_zone_keeps_nothing_and_loses_no_label(nlp, toy):
    nlp.get_pipe("ner").dictionary.add("天气", "话题")
    sizes = len(list(nlp.vocab)), len(nlp.vocab.strings)
    for seed in range(2):
        with nlp.memory_zone():
            list(nlp.pipe(arbitrary_texts(seed)))
            assert toy.found(nlp("青岚科技聘请林晓舟。")) == [("青岚科技", "ORG"), ("林晓舟", "PER")]
            assert toy.found(nlp("今天天气不错。")) == [("天气", "话题")]
        assert (len(list(nlp.vocab)), len(nlp.vocab.strings)) == sizes


def test_an_unpickled_pipe_registers_its_scores(nlp):
    pickled = pickle.dumps(nlp)
    Span.remove_extension("score")
    assert pickle.loads(pickled)("林晓舟到了").ents[0]._.score > 0.5
