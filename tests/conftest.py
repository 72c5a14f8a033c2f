import os
import random
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import spacy
import srsly
import torch
from spacy.training import Example
from thinc.api import fix_random_seed

from spacy_bigcnn.errors import InputError
from spacy_bigcnn.training.presets import make_config

os.environ["HF_HUB_OFFLINE"] = "1"
torch.set_num_threads(1)

NAMES = {
    "PER": ["林晓舟", "周沐白", "苏晚晴", "顾南", "欧阳澈"],
    "LOC": ["杭州", "广州", "沈阳", "长江", "白云山"],
    "ORG": ["青岚科技", "远岫大学", "Blue Lake实验室", "IBM"],
}
INSIDE = {"Blue Lake实验室": [(0, 9, "LOC"), (0, 4, "COLOUR")], "远岫大学": [(0, 2, "LOC")]}
FRAMES = [
    "{PER}昨天从{LOC}飞往{LOC}。",
    "{ORG}聘请{PER}。",
    "{PER}在{ORG}工作。",
    "他是{LOC}人。",
    "她加入{ORG}。",
    "{PER}到了",
    "今天天气不错。",
    "我在{LOC}上班",
]
MODEL = "components.ner.model"


def invent(count, seed=0, nested=False):
    """(text, entities) in a language small enough to be learned in a second."""
    rng, rows = random.Random(seed), []
    for _ in range(count):
        text, entities = "", []
        for n, part in enumerate(rng.choice(FRAMES).replace("}", "{").split("{")):
            if n % 2:
                name = rng.choice(NAMES[part])
                entities.append((len(text), len(text) + len(name), part))
                entities += [(len(text) + a, len(text) + b, c) for a, b, c in INSIDE.get(name, ()) if nested]
            text += name if n % 2 else part
        rows.append((text, entities))
    return rows


def to_examples(nlp, rows):
    examples = []
    for text, entities in rows:
        reference = nlp.make_doc(text)
        spans = [reference.char_span(*entity) for entity in entities]
        reference.set_ents(spacy.util.filter_spans(spans))
        if len(reference.ents) < len(spans):
            reference.spans["sc"] = spans
        examples.append(Example(nlp.make_doc(text), reference))
    return examples


def build(preset, overrides, *, steps=0, nested=False):
    fix_random_seed(0)
    nlp = spacy.util.load_model_from_config(make_config(preset, overrides), auto_fill=True)
    examples = to_examples(nlp, invent(200, nested=nested))
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(steps):
        nlp.update(random.sample(examples, 16), sgd=optimizer, drop=0.1)
    return nlp


SPLINTERS = [
    b"",
    b"\n",
    b"\t",
    b" ",
    b"-1",
    b"9" * 30,
    b"null",
    b"[]",
    b"{}",
    b'"',
    b"\xff",
    b"\0",
    b"B-",
    b"<",
    b"nan",
]


def damage(content, rng):
    """Cut short, or with a few stretches or whole fields replaced by others or by splinters of syntax."""
    if rng.random() < 0.1:
        return content[: rng.randint(0, len(content))]
    for _ in range(rng.randint(1, 3)):
        fields = [field.span() for field in re.finditer(rb'"[^"]*"|\[[^][]*\]|[\w\x80-\xff-]+', content)]
        fields += [(start := rng.randint(0, len(content)), start + rng.randint(0, 3)) for _ in range(9)]
        (start, end), other = rng.choice(fields), content[slice(*rng.choice(fields))]
        content = content[:start] + rng.choice([other, rng.choice(SPLINTERS)]) + content[end:]
    return content


@pytest.fixture
def fuzz():
    """Damages a file again and again. `read` may return, or give one clear line; nothing else."""

    def fuzz(path, read, rounds=150):
        content, rng, refused = path.read_bytes(), random.Random(0), 0
        for _ in range(rounds):
            path.write_bytes(damage(content, rng))
            try:
                read()
            except InputError as error:
                assert "\n" not in str(error)
                refused += 1
        path.write_bytes(content)
        read()
        assert refused

    return fuzz


def found(doc):
    return [(ent.text, ent.label_) for ent in doc.ents]


def scored(doc):
    return [(ent.start_char, ent.end_char, ent.label_, ent._.score) for ent in doc.spans.get("sc", doc.ents)]


@pytest.fixture(scope="session")
def toy(resources):
    """The helpers above, and the overrides that make each preset tiny and give it its resources."""
    vectors = {"paths.vectors": resources.vectors}
    bigcnn = {
        **vectors,
        "paths.segmenter": resources.segmenter,
        "paths.font": resources.font,
        f"{MODEL}.width": 16,
        f"{MODEL}.features.characters.width": 8,
        f"{MODEL}.features.words.width": 4,
        f"{MODEL}.features.glyphs.width": 4,
    }
    small = {
        **vectors,
        f"{MODEL}.features.characters.width": 12,
        f"{MODEL}.features.lexicon.width": 4,
        f"{MODEL}.encoder.width": 20,
    }
    bert = {"paths.bert": resources.bert}
    overrides = {
        "fast": {},
        "accurate": {**vectors, "paths.char_vectors": None},
        "bert": bert,
        "bigcnn": bigcnn,
        "bigcnn_bert": bigcnn | bert,
        "mcl": small,
        "mcl_bert": small | bert,
    }
    scratch = {
        **overrides["mcl"],
        f"{MODEL}.losses": None,
        "training.optimizer.learn_rate": 0.05,
        "training.batcher.size": 16,
        "training.dropout": 0.1,
    }
    return SimpleNamespace(
        invent=invent,
        to_examples=to_examples,
        build=build,
        found=found,
        scored=scored,
        overrides=overrides,
        scratch=scratch,  # `mcl`, cut down to learn the toy language in a few dozen steps
    )


@pytest.fixture(scope="session")
def trained_path(toy, tmp_path_factory):
    path = tmp_path_factory.mktemp("trained")
    build("mcl", toy.scratch, steps=150).to_disk(path)
    return path


@pytest.fixture
def nlp(trained_path):
    return spacy.load(trained_path)


@pytest.fixture(scope="session")
def resources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("resources")
    characters = sorted({*"".join(text for text, _ in invent(200)).lower()} - {" "})
    words = ["杭州", "杭州人", "广州", "青岚", "科技", "青岚科技", "昨天", "大学", "苏州", *characters]
    return SimpleNamespace(
        words=words,
        vectors=_write_vectors(folder / "vectors.txt", words),
        font=write_font(folder / "font.ttf", [*characters, *"中文的们这河"]),
        latin_font=write_font(folder / "latin.ttf", "abc"),
        segmenter=_write_segmenter(folder / "segmenter", [word for word in words if len(word) > 1]),
        bert=_write_bert(folder / "bert", characters),
    )


def _write_vectors(path, words):
    table = np.random.default_rng(0).normal(size=(len(words), 8))
    lines = [f"{word} {' '.join(f'{x:.4f}' for x in row)}" for word, row in zip(words, table)]
    path.write_text("\n".join([f"{len(words)} 8", *lines, ""]), "utf-8")
    return str(path)


def write_font(path, characters):
    """Each glyph is a triangle of its own."""
    from fontTools.fontBuilder import FontBuilder
    from fontTools.pens.ttGlyphPen import TTGlyphPen

    names = {ord(character): f"u{ord(character):05X}" for character in characters}
    glyphs = {}
    for name in [".notdef", *names.values()]:
        rng, pen = random.Random(name), TTGlyphPen(None)
        pen.moveTo((0, rng.randrange(400)))
        pen.lineTo((rng.randrange(900), 900))
        pen.lineTo((900, rng.randrange(400)))
        pen.closePath()
        glyphs[name] = pen.glyph()
    builder = FontBuilder(1000, isTTF=True)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap(names)
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    builder.setupHorizontalHeader(ascent=900, descent=-100)
    builder.setupNameTable({"familyName": "Triangles", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)
    return str(path)


def _write_segmenter(path, words):
    """A real pkuseg whose model makes each character a word, and whose user dictionary has `words`."""
    model = Path(f"{path}-model")
    model.mkdir()
    tags = {"B": 0, "B_single": 1, "I_end": 2, "I_first": 3, "I": 4}
    features = {"unigram": [], "bigram": [], "feature_to_idx": {"$$": 0}, "tag_to_idx": tags}
    srsly.write_msgpack(model / "features.msgpack", features)
    weights = np.zeros(len(tags) * (1 + len(tags)))
    weights[tags["B_single"]] = 1
    np.savez(model / "weights.npz", sizes=np.array([len(tags), 1]), w=weights)
    nlp = spacy.blank("zh", config={"nlp": {"tokenizer": {"segmenter": "pkuseg"}}})
    (model / "words.txt").write_text("\n".join(words), "utf-8")
    nlp.tokenizer.initialize(pkuseg_model=str(model), pkuseg_user_dict=str(model / "words.txt"))
    merger = nlp.tokenizer.pkuseg_seg.postprocesser
    merger.do_process, merger.common_words, merger.other_words = False, set(), set()
    nlp.to_disk(path)
    return str(path)


def _write_bert(path, characters):
    from transformers import BertConfig, BertModel, BertTokenizer

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "blue", "la", "##ke", *characters]
    BertTokenizer(vocab={piece: n for n, piece in enumerate(pieces)}).save_pretrained(path)
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(pieces), max_position_embeddings=40, **sizes)).save_pretrained(path)
    return str(path)
