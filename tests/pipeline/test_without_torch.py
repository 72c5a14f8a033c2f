"""What a plain install must do with models that were trained elsewhere."""

import json
import subprocess
import sys

import pytest

TEXT = "林晓舟昨天从广州飞往沈阳。"
PROGRAM = """
import json, sys
sys.modules.update(dict.fromkeys(["torch", "torchcrf", "opencc", "pygame", "spacy_pkuseg", "filelock"]))
import spacy
nlp = spacy.load(sys.argv[1])
ner = nlp.get_pipe("ner")
found = next(ner.extract([sys.argv[2]]))
ner.rename_labels({"PER": "PERSON"})
ner.dictionary.add("昨天", "DATE")
nlp.to_disk(sys.argv[1])
assert "DATE" in [ent.label_ for ent in spacy.load(sys.argv[1])(sys.argv[2]).ents]
print(json.dumps(found))
"""


def without_torch(nlp, folder):
    nlp.to_disk(folder)
    return subprocess.run([sys.executable, "-c", PROGRAM, folder, TEXT], capture_output=True, text=True)


@pytest.mark.parametrize("preset", ["fast", "accurate"])
def test_the_presets_tag_and_declare_nothing_more(toy, preset, tmp_path):
    nlp = toy.build(preset, toy.overrides[preset], steps=3, nested=preset == "fast")
    result = without_torch(nlp, tmp_path)
    assert [tuple(entity) for entity in json.loads(result.stdout or result.stderr)] == toy.scored(nlp(TEXT))
    assert nlp.meta["requirements"] == []


def test_a_model_that_needs_torch_says_what_to_install(toy, tmp_path):
    nlp = toy.build("bigcnn", toy.overrides["bigcnn"])
    assert "`train` extra" in without_torch(nlp, tmp_path).stderr.splitlines()[-1]
    assert "torch>=2.13" in nlp.meta["requirements"]
