"""Each test runs on the real GPU where torch has one, and otherwise on the simulated one of conftest.py."""

import json
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import spacy
import srsly
import torch
from thinc.api import require_cpu
from typer.testing import CliRunner

from spacy_bigcnn.cli import app
from spacy_bigcnn.errors import InputError
from spacy_bigcnn.nn.basics import autocast, run_lstm
from spacy_bigcnn.pipeline.component import Recognizer
from spacy_bigcnn.pipeline.loading import load_pipeline, use_gpu

pytestmark = pytest.mark.usefixtures("gpu")

MODEL = "components.ner.model"
# The presets, and the encoder that none of them has.
KINDS = ["fast", "accurate", "bert", "bigcnn", "mcl", "bigcnn_bert", "mcl_bert", "grn"]
GRN = {f"{MODEL}.encoder": {"@layers": "spacy-bigcnn.GRN.v1", "width": 8}}
# In 8 bits, a barely trained model's near ties would fall either way.
EXACT = {f"{MODEL}.int8": False}


def build(toy, kind, *, steps=0):
    preset, changes = ("bigcnn", GRN) if kind == "grn" else (kind, {})
    return toy.build(preset, toy.overrides[preset] | changes | EXACT, steps=steps)


def network_of(nlp):
    return nlp.get_pipe("ner").shim.trainable.network


def assert_same_entities(toy, one, other):
    texts = [text for text, _ in toy.invent(30, seed=1)]
    expected = [[pytest.approx(entity, abs=0.01) for entity in toy.scored(doc)] for doc in one.pipe(texts)]
    assert any(expected)
    assert [toy.scored(doc) for doc in other.pipe(texts)] == expected


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@contextmanager
def no_waiting():
    """Whatever would wait for the GPU to finish its queue raises an error."""
    torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


# The simulator itself. On a real GPU, these check that CUDA does what the simulator says it does.


@pytest.mark.parametrize(
    "mix",
    [
        lambda on_gpu, on_cpu: on_gpu + on_cpu,
        lambda on_gpu, on_cpu: torch.cat([on_cpu, (2 * on_gpu)[1:]]),
        lambda on_gpu, on_cpu: on_gpu.cpu() * on_cpu.to(on_gpu.device),
        lambda on_gpu, on_cpu: torch.nn.Linear(2, 2).to("cuda")(on_cpu),
        lambda on_gpu, on_cpu: on_cpu[on_gpu.long()],
    ],
    ids=["sum", "list", "moved", "module", "index"],
)
def test_the_device_refuses_tensors_from_another(mix):
    with pytest.raises(RuntimeError, match="same device"):
        mix(torch.ones(2, 2, device="cuda"), torch.ones(2, 2))


def test_the_device_gives_numpy_only_a_copy():
    tensor = torch.ones(2, device="cuda")
    with pytest.raises(TypeError, match="can't convert cuda:0"):
        tensor.numpy()
    tensor.numpy(force=True)[:] = 0
    assert tensor.tolist() == [1, 1]


@pytest.mark.parametrize(
    "wait",
    [lambda x: x.sum().item(), lambda x: x.cpu(), lambda x: x[x > 0], lambda x: torch.ones(2).to(x.device)],
    ids=["item", "download", "mask", "upload"],
)
def test_the_device_tells_when_it_is_waited_for(wait):
    tensor = torch.ones(2, device="cuda")
    with no_waiting(), pytest.raises(RuntimeError, match="synchronizing"):
        wait(tensor)


# Choosing the GPU


def test_a_gpu_that_is_not_there_gets_one_line():
    with pytest.raises(InputError, match=r"^There is no GPU 99: [^\n]*$"):
        use_gpu(99)


def test_cupy_beside_a_cpu_build_of_torch_gets_one_line():
    one_line = r"^There is no GPU 0: [^\n]*CPU build[^\n]*\Z"
    use_gpu(0)  # This leaves thinc as `spacy.prefer_gpu()` does, which asks only CuPy.
    with patch("torch.cuda.is_available", return_value=False):
        with pytest.raises(InputError, match=one_line):
            spacy.blank("zh").add_pipe("bigcnn_ner")
        with pytest.raises(InputError, match=one_line):
            load_pipeline("ready", gpu_id=0)


# Tagging


@pytest.mark.parametrize("kind", KINDS)
def test_a_cpu_model_gives_the_same_entities_on_a_gpu(toy, kind, tmp_path):
    on_cpu = build(toy, kind, steps=30)
    on_cpu.to_disk(tmp_path)
    on_gpu = load_pipeline(str(tmp_path), gpu_id=0)
    assert on_gpu.get_pipe("ner").predictor.device == "cuda:0"
    assert_same_entities(toy, on_cpu, on_gpu)
    assert network_of(on_gpu).device.type == "cuda"


@pytest.mark.parametrize("kind", ["bigcnn", "grn"])
@pytest.mark.parametrize("training", [False, True], ids=["tagging", "training"])
def test_a_forward_pass_does_not_wait_for_the_gpu(toy, kind, training):
    use_gpu(0)
    trainable = build(toy, kind).get_pipe("ner").shim.trainable
    texts = trainable.folding([text for text, _ in toy.invent(8)])
    inputs = {name: feature(texts) for name, feature in trainable.architecture.features.items()}
    network = trainable.network.train(training)
    with torch.inference_mode(not training), autocast("cuda", enabled=training):
        network(inputs, texts.lengths)  # CUDA's libraries may wait while they start up.
        with no_waiting():
            emissions, _ = network(inputs, texts.lengths, drop=0.5 if training else 0)
    assert emissions.is_cuda


def test_workers_that_tag_on_a_gpu_are_spawned(gpu, toy, tmp_path, monkeypatch):
    start_methods = []

    class SimulatedPool(ThreadPoolExecutor):
        """Another process would not have the simulated GPU, so a thread does the work."""

        def submit(self, work, *arguments):
            def on_the_gpu():
                with gpu:
                    return work(*arguments)

            return super().submit(on_the_gpu)

    def make_pool(n_process, context, **settings):
        start_methods.append(context.get_start_method())
        return SimulatedPool(1) if gpu else ProcessPoolExecutor(n_process, context, **settings)

    monkeypatch.setattr("spacy_bigcnn.bulk.workers.ProcessPoolExecutor", make_pool)
    monkeypatch.setattr("spacy_bigcnn.bulk.workers._worker", None)  # The thread's must not outlive the test.
    monkeypatch.chdir(tmp_path)
    toy.build("mcl", toy.scratch | EXACT, steps=30).to_disk("model")
    Path("texts.txt").write_text("\n".join(text for text, _ in toy.invent(10)), "utf-8")

    def entities(*options):
        assert run("tag", "texts.txt", "--model", "model", "--output", "out.jsonl", *options).exit_code == 0
        rows = srsly.read_jsonl("out.jsonl")
        return [[(ent["start"], ent["end"], ent["label"]) for ent in row["ents"]] for row in rows]

    expected = entities()
    assert any(expected)
    assert entities("--n-process", 2, "--gpu-id", 0) == expected
    assert start_methods == ["spawn"]


# Training


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_trains_on_a_gpu_and_loads_on_a_cpu(toy, kind, tmp_path):
    use_gpu(0)
    on_gpu = build(toy, kind)
    examples = toy.to_examples(on_gpu, toy.invent(16))
    losses = [on_gpu.update(examples, drop=0.1)["ner"] for _ in range(20)]
    assert losses[-1] < losses[0]
    assert all(parameter.is_cuda for parameter in network_of(on_gpu).parameters())
    on_gpu.to_disk(tmp_path)
    require_cpu()
    assert_same_entities(toy, on_gpu, spacy.load(tmp_path))


def test_an_lstm_gets_float32_outside_autocast():
    lstm, seen = torch.nn.LSTM(4, 4).to("cuda"), []
    lstm.register_forward_pre_hook(
        lambda _, inputs: seen.append((inputs[0].dtype, torch.is_autocast_enabled("cuda")))
    )
    with torch.autocast("cuda", torch.float16):
        x = torch.ones(3, 2, 4, device="cuda") @ torch.ones(4, 4, device="cuda")
        assert x.dtype == torch.float16
        assert run_lstm(lstm, x).dtype == torch.float32
    assert seen == [(torch.float32, False)]


def test_weights_are_averaged_on_the_gpu_and_saved_from_there(toy, tmp_path):
    use_gpu(0)
    nlp = toy.build("mcl", toy.scratch | EXACT | {"training.optimizer.average_decay": 0.5})
    examples, optimizer = toy.to_examples(nlp, toy.invent(16)), nlp.create_optimizer()

    def bias(nlp):
        return nlp.get_pipe("ner").predictor.model.weights["output.bias"]

    expected = 0
    for step in range(1, 16):
        nlp.update(examples, sgd=optimizer)
        expected += max(0.5, 10 / (step + 9)) * (bias(nlp) - expected)
    latest = bias(nlp)
    assert all(average.is_cuda for average in optimizer.averages.values())
    with nlp.use_params(optimizer.averages):
        nlp.to_disk(tmp_path)
        require_cpu()
        saved = spacy.load(tmp_path)
        assert_same_entities(toy, nlp, saved)
    assert bias(saved) == pytest.approx(expected, abs=1e-5)
    assert bias(saved) != pytest.approx(latest, abs=1e-5)
    assert np.array_equal(bias(nlp), latest)


@contextmanager
def interrupted_after(steps):
    update, calls = Recognizer.update, iter(range(steps))

    def interrupting(*arguments, **options):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return update(*arguments, **options)

    with patch.object(Recognizer, "update", interrupting):
        yield


def test_a_run_resumed_on_a_gpu_ends_as_an_unbroken_one(gpu, toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    srsly.write_jsonl("train.jsonl", [{"text": text, "label": ents} for text, ents in toy.invent(80)])
    settings = toy.scratch | {
        "training.max_steps": 24,
        "training.eval_frequency": 8,
        "training.optimizer.average_decay": 0.9,
    }
    options = [part for name, value in settings.items() for part in (f"--{name}", json.dumps(value))]

    def train(output, *more):
        return run("train", "train.jsonl", "--preset", "mcl", "--gpu-id", 0, "--output", output, *more)

    def weights(output):
        return Path(output, "model-best/ner/weights.safetensors").read_bytes()

    assert train("whole", *options).exit_code == 0
    at_the_end = torch.cuda.get_rng_state()

    with interrupted_after(8):  # just after the first checkpoint
        assert train("broken", *options).exit_code == 130
    checkpoint = torch.load("broken/.run/checkpoint.pt", map_location="cpu", weights_only=True)
    assert torch.equal(checkpoint["cuda_random"], torch.cuda.get_rng_state())
    assert not torch.equal(checkpoint["cuda_random"], at_the_end)  # Dropout draws from it.
    assert weights("broken") != weights("whole")

    with interrupted_after(16):  # It has no steps to spare for starting over.
        assert train("broken", "--resume").exit_code == 0
    assert torch.equal(torch.cuda.get_rng_state(), at_the_end)
    if gpu:  # A real one adds up gradients in no fixed order, so no two runs give the same bits.
        assert weights("broken") == weights("whole")
