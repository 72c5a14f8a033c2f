import pytest
import spacy
import torch
from thinc.api import require_cpu

from spacy_bigcnn.errors import InputError
from spacy_bigcnn.pipeline.loading import load_pipeline, use_gpu

PRESETS = ["fast", "accurate", "bigcnn", "mcl", "bigcnn_bert", "mcl_bert"]
# In 8 bits, a barely trained model's near ties would fall either way.
EXACT = {"components.ner.model.int8": False}

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


@pytest.fixture(autouse=True)
def back_to_the_cpu():
    yield
    require_cpu()


def test_a_gpu_that_is_not_there_gets_one_line():
    with pytest.raises(InputError, match=r"^There is no GPU 99: [^\n]*$"):
        use_gpu(99)


def assert_same_entities(toy, one, other):
    texts = [text for text, _ in toy.invent(30, seed=1)]
    expected = [[pytest.approx(entity, abs=0.01) for entity in toy.scored(doc)] for doc in one.pipe(texts)]
    assert [toy.scored(doc) for doc in other.pipe(texts)] == expected


@needs_gpu
@pytest.mark.parametrize("preset", PRESETS)
def test_a_cpu_model_gives_the_same_entities_on_a_gpu(toy, preset, tmp_path):
    on_cpu = toy.build(preset, toy.overrides[preset] | EXACT, steps=30)
    on_cpu.to_disk(tmp_path)
    on_gpu = load_pipeline(str(tmp_path), gpu_id=0)
    assert on_gpu.get_pipe("ner").shim.trainable.network.device.type == "cuda"
    assert_same_entities(toy, on_cpu, on_gpu)


@needs_gpu
@pytest.mark.parametrize("preset", PRESETS)
def test_a_model_trains_on_a_gpu_and_loads_on_a_cpu(toy, preset, tmp_path):
    assert spacy.prefer_gpu()
    on_gpu = toy.build(preset, toy.overrides[preset] | EXACT)
    examples = toy.to_examples(on_gpu, toy.invent(16))
    losses = [on_gpu.update(examples)["ner"] for _ in range(30)]
    assert losses[-1] < losses[0]
    assert on_gpu.get_pipe("ner").shim.trainable.network.device.type == "cuda"
    on_gpu.to_disk(tmp_path)
    require_cpu()
    assert_same_entities(toy, on_gpu, spacy.load(tmp_path))
