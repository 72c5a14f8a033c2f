import random
import struct
from types import SimpleNamespace

import numpy as np
import pytest

from spacy_bigcnn.errors import InputError
from spacy_bigcnn.features.bert import Bert
from spacy_bigcnn.features.characters import Characters
from spacy_bigcnn.features.glyphs import Glyphs
from spacy_bigcnn.features.lexicon import SoftLexicon
from spacy_bigcnn.features.shapes import Shapes
from spacy_bigcnn.features.vectors import SCALE, Vectors, read_word2vec
from spacy_bigcnn.features.words import Words
from spacy_bigcnn.pipeline.pretrained import read_input_table
from spacy_bigcnn.pipeline.resources import Resources
from spacy_bigcnn.text.folding import standard_folding
from spacy_bigcnn.text.texts import to_text
from spacy_bigcnn.text.trie import Trie

fold = standard_folding()


def having(**given):
    return Resources(
        **{f"{name}_{'path' if name == 'font' else 'name'}": value for name, value in given.items()}
    )


def fit(feature, texts, resources):
    return feature.fit(texts, fold, resources, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("他在ＩＢＭ工作１２", "他在ibm工作12"),
        ("林曉舟昨天從廣州飛往瀋陽", "林晓舟昨天从广州飞往沈阳"),
        ("㈱…İ😀𠮷", "㈱…İ😀𠮷"),
        ("\t\u3000\xa0\r\n\u2028", "   \n\n\n"),
    ],
)
def test_folding_is_one_to_one(text, folded):
    assert fold.string(text) == folded


def test_folding_twice_changes_nothing():
    once = fold.string(to_text(fold.changes[0]))
    assert fold.string(once) == once


@pytest.mark.parametrize("seed", range(5))
def test_trie_finds_what_a_search_finds(seed):
    rng = random.Random(seed)
    words, texts = (["".join(rng.choices("ab𠮷\0", k=rng.randrange(n))) for _ in range(60)] for n in (5, 12))
    trie = Trie.from_state(Trie(fold(words)).state("words"), "words")
    expected, base = [], 0
    for text in texts:
        spans = [(i, j) for i in range(len(text)) for j in range(i + 1, len(text) + 1) if text[i:j] in words]
        expected += [[base + i, base + j, words.index(text[i:j])] for i, j in spans]
        base += len(text)
    assert trie.matches(fold(texts)).tolist() == expected
    assert trie.ids(fold(texts)).tolist() == [words.index(t) if t and t in words else -1 for t in texts]


def test_soft_lexicon_is_equations_3_to_6():
    words = ["杭州", "杭州人", "州", "苏州"]
    given = SimpleNamespace(
        word_vectors=lambda: Vectors(words, np.arange(4), np.eye(4)), lexicon=lambda: None
    )
    feature = SoftLexicon(width=4)
    # 杭州 counts three times, since it is not counted inside 杭州人; 州 and 苏州 never do.
    fit(feature, fold(["杭州", "杭州", "去杭州", "杭州人"]), given)
    smoothing = np.quantile([3, 1], 0.1)
    frequency = dict(zip(words, np.array([3, 1, 0, 0]) + smoothing))
    rows, offsets, weights = feature(fold(["杭州人", "苏州"]))

    def sets(i):
        bounds = offsets[4 * i : 4 * i + 5]
        return [{words[rows[n]]: weights[n] for n in range(*bounds[k : k + 2])} for k in range(4)]

    share = {w: pytest.approx(4 * z / (sum(frequency.values()) - smoothing)) for w, z in frequency.items()}
    assert sets(1) == [{}, {"杭州人": share["杭州人"]}, {"杭州": share["杭州"]}, {"州": share["州"]}]
    assert sets(3) == [{"苏州": 4}, {}, {}, {}]


def test_a_users_lexicon_matches_words_that_have_no_vector(resources, tmp_path):
    (tmp_path / "words.txt").write_text("\ufeff杭州\r\n\r\n沈阳\r\n", "utf-8")
    feature = SoftLexicon(width=4)
    fit(feature, fold(["杭州"]), having(vectors=resources.vectors, lexicon=str(tmp_path / "words.txt")))
    sizes = np.diff(feature(fold(["沈阳广州"])).offsets).reshape(4, 4)
    assert sizes.tolist() == [[1, 0, 0, 0], [0, 0, 1, 0], [0] * 4, [0] * 4]


def test_a_word_unseen_in_training_gets_its_vector(resources):
    feature = Words(width=8)
    embedding = fit(
        feature, fold(["在广州"] * 3), having(vectors=resources.vectors, segmenter=resources.segmenter)
    )
    pretrained, tuned = feature(fold(["苏州 广州龘"]))
    suzhou, guangzhou = (resources.words.index(word) + 1 for word in ("苏州", "广州"))
    assert pretrained.tolist() == [suzhou, suzhou, 0, guangzhou, guangzhou, 0]
    assert not embedding["change"][tuned[:2]].any()
    assert len(set(tuned.tolist())) == 3  # unchanged, unknown, and 广州's own


def test_a_character_unseen_in_training_has_a_glyph(resources):
    feature = Glyphs(width=2)
    fit(feature, fold(["杭"]), having(font=resources.font))
    bitmaps, which = feature(fold(["河杭龘😀"]))
    river, hang, not_in_font, emoji = bitmaps[which]
    assert river.any() and hang.any() and (river != hang).any()
    assert not not_in_font.any() and not emoji.any()


def test_missing_resources_say_how_to_get_them(resources):
    for feature, given, advice in [
        (Glyphs(width=2), having(font=resources.latin_font), "no Chinese glyphs.*apt install"),
        (Glyphs(width=2), having(font=resources.vectors), "not a font"),
        (Words(width=2), having(), "spacy download zh_core_web_md"),
        (Words(width=2), having(vectors=resources.vectors), "spacy download zh_core_web_sm"),
        (SoftLexicon(width=2), having(vectors=resources.segmenter), "has no word vectors"),
    ]:
        with pytest.raises(InputError, match=advice):
            fit(feature, fold(["杭州"]), given)


def test_word_pieces_are_aligned_by_offsets_past_the_models_limit(resources):
    feature = Bert()
    fit(feature, fold([""]), having(bert=resources.bert))
    pieces, _, piece_of = feature(fold(["Blue Lake人", "杭州" * 50]))
    vocabulary = read_input_table(resources.bert).words
    named = [vocabulary[pieces.flatten()[n - 1]] if n else None for n in piece_of]
    assert named == [*["blue"] * 4, None, "la", "la", "##ke", "##ke", "人", *"杭州" * 50]
    assert pieces.shape[1] <= 40


def test_character_vectors_come_from_a_models_input_table(resources):
    feature = Characters(width=8)
    weight = fit(feature, fold(["人"]), having(char_vectors=resources.bert))["weight"]
    words, _, table = read_input_table(resources.bert)
    (row,) = feature(fold(["杭"])).rows
    theirs = table[words.index("杭")]
    assert weight[row] / np.linalg.norm(weight[row]) == pytest.approx(
        theirs / np.linalg.norm(theirs), abs=1e-5
    )


BINARY = b"".join(f"{word} ".encode() + struct.pack("<2f", n, 32) + b"\n" for n, word in enumerate("杭州人"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("v.txt", "3 2\n杭 0 32\n州 1 32 \n人 2 32".encode()),
        ("v.vec", "\ufeff3 2\r\n杭\t0\t32\r\n\r\n州 1.0 3.2e1\r\n人 2 32\r\n".encode()),
        ("v.bin", b"3 2\n" + BINARY),
        ("v.bin", b"3 2\n" + BINARY.replace(b"\n", b"")),
    ],
)
def test_word2vec_files(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    words, _, table = read_word2vec(tmp_path / name, limit=2)
    assert (words, table.tolist()) == (["杭", "州"], [[0, 32], [1, 32]])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("v.txt", "杭 0 1\n".encode(), "starts with a line"),
        ("v.txt", b"", "starts with a line"),
        ("v.txt", "2 2\n杭 0 1\n州 1\n".encode(), "entry 2"),
        ("v.txt", "2 2\n杭 0 1\n州 1 2 3\n".encode(), "entry 2"),
        ("v.txt", "3 2\n杭 0 1\n".encode(), "ends after 1"),
        ("v.txt", "1 2\n杭 nan 1\n".encode(), "NaN"),
        ("v.txt", b"3 2\n" + BINARY, "named .bin"),
        ("v.bin", b"3 2\n" + BINARY[:-4], "entry 3"),
    ],
)
def test_bad_word2vec_files(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_word2vec(tmp_path / name, limit=10)


def test_a_lexicon_may_have_further_columns(tmp_path):
    (tmp_path / "words.txt").write_text("杭州 900 ns\n青岚科技 nt\n广州\t3\nblue lake\niphone 15\n", "utf-8")
    assert having(lexicon=str(tmp_path / "words.txt")).lexicon() == [
        "杭州",
        "青岚科技",
        "广州",
        "blue lake",
        "iphone 15",
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [("v.txt", "2 2\n杭州 0.5 1\n广州 2 -3\n".encode()), ("v.bin", b"2 2\na 12345678\nb 87654321\n")],
)
def test_damaged_vectors_are_sound_or_give_one_line(fuzz, name, content, tmp_path):
    def read():
        vectors = read_word2vec(tmp_path / name, limit=10**12)
        assert len(vectors.words) == len(vectors.table) > 0 and np.isfinite(vectors.table).all()

    (tmp_path / name).write_bytes(content)
    fuzz(tmp_path / name, read, rounds=400)


def test_folding_leaves_simplified_text_alone():
    text = "什么著名的乾隆，叱吒风云，拚命慰藉"
    assert fold.string(text) == text.replace("，", ",")
    assert fold.string("什麼什麽，以後關於特徵") == "什么什么,以后关于特征"


def test_glyphs_start_centred_and_as_large_as_other_features(resources, toy):
    texts = fold([text for text, _ in toy.invent(200)])
    shim = toy.build("bigcnn", toy.overrides["bigcnn"]).get_pipe("ner").shim
    feature = shim.trainable.architecture.features["glyphs"]
    output = shim.trainable.network.embed("glyphs", feature(texts)).detach()
    assert output.mean(dim=0).abs().max() < 1e-3
    assert output.std().item() == pytest.approx(SCALE, rel=0.05)


def test_shapes_tell_the_case_that_folding_hides():
    def rows(*texts):
        return Shapes(width=4)(fold(texts).select(np.arange(len(texts)))).rows.tolist()

    assert rows("用Meta") == rows("和Ｗｏｒｄ") != rows("用meta") != rows("用META")
    assert rows("A", "b") == rows("A") + rows("b")
