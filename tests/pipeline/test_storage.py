import json
import random
import shutil

import pytest
import spacy

from spacy_bigcnn.errors import InputError
from spacy_bigcnn.pipeline.loading import load_pipeline

FILES = ["tagger.json", "weights.safetensors", "features.safetensors", "dictionary.json"]


@pytest.fixture
def saved(trained_path, tmp_path):
    return shutil.copytree(trained_path, tmp_path / "model")


@pytest.mark.parametrize("name", FILES)
def test_a_missing_truncated_or_altered_file_is_named(saved, name):
    path = saved / "ner" / name
    content, rng = path.read_bytes(), random.Random(0)
    place = rng.choice([n for n, byte in enumerate(content[:2000]) if byte > 32])
    for damaged in (b"", content[: len(content) // 2], content[:place] + b"#" + content[place + 1 :]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=f"{name} is damaged"):
            spacy.load(saved)
    path.unlink()
    with pytest.raises(InputError, match=f"{name} is missing"):
        spacy.load(saved)


@pytest.mark.parametrize(
    ("change", "cause"), [({"format": 99}, "format 99.*upgrade"), ({"labels": ["A"]}, "damaged")]
)
def test_a_newer_format_or_an_edited_manifest_is_refused(saved, change, cause):
    path = saved / "ner" / "tagger.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=cause):
        spacy.load(saved)


def test_a_config_that_does_not_fit_the_weights_is_refused(saved):
    with pytest.raises(InputError, match="not saved from the model"):
        spacy.load(saved, config={"components.ner.model.encoder.width": 7})


def test_bytes_round_trip(nlp, toy):
    copy = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    assert toy.scored(copy("林晓舟到了")) == toy.scored(nlp("林晓舟到了")) != []


def test_a_saved_pipeline_needs_none_of_its_resources(toy, resources, tmp_path):
    overrides = dict(toy.overrides["bigcnn_bert"])
    own = tmp_path / "resources"
    own.mkdir()
    for name in ("vectors", "font", "segmenter", "bert"):
        copy = shutil.copy if name in ("vectors", "font") else shutil.copytree
        overrides[f"paths.{name}"] = str(copy(getattr(resources, name), own / name))
    nlp = toy.build("bigcnn_bert", overrides)
    nlp.to_disk(tmp_path / "model")
    shutil.rmtree(own)
    assert nlp.meta["requirements"] == [
        "pytorch-crf>=0.7.2",
        "spacy-pkuseg>=1.0",
        "torch>=2.13",
        "transformers>=5.27",
    ]
    text = "林晓舟昨天从广州飞往沈阳。"
    assert toy.scored(spacy.load(tmp_path / "model")(text)) == toy.scored(nlp(text)) != []


@pytest.mark.parametrize("name", ["config.cfg", "meta.json", "vocab/strings.json", "ner/tagger.json"])
def test_any_damage_leaves_a_working_pipeline_or_gives_one_line(fuzz, saved, name):
    fuzz(saved / name, lambda: load_pipeline(str(saved))("林晓舟到了"), rounds=30)
