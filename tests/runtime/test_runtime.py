import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from spacy_bigcnn.crf.lattice import Lattice, Posterior
from spacy_bigcnn.decoding.calibration import calibration_error, fit_temperature
from spacy_bigcnn.nn import quantized
from spacy_bigcnn.nn.crf import CRF
from spacy_bigcnn.predictor import Predictor
from spacy_bigcnn.runtime.compiled import CompiledNetwork
from spacy_bigcnn.runtime.matmul import QuantizedLinear, quantized_linear
from spacy_bigcnn.text.folding import standard_folding
from spacy_bigcnn.text.windows import Windows

MODEL = "components.ner.model"
fold = standard_folding()


def rounded(x):
    scales = np.abs(x).max(axis=1, keepdims=True) / np.float32(127)
    return np.rint(x / scales) * scales


@pytest.mark.parametrize("n_rows", [1, 5, 6, 10, 203])
def test_affine_equals_numpy_on_the_rounded_numbers_and_ignores_the_other_rows(n_rows):
    rng = np.random.default_rng(n_rows)
    x, weight, bias = (rng.normal(size=shape).astype(np.float32) for shape in [(n_rows, 37), (70, 37), 70])
    layer = QuantizedLinear.pack(weight, bias)
    result = quantized_linear(x, 37, layer)
    assert result[:, :70] == pytest.approx(rounded(x) @ rounded(weight).T + bias, abs=1e-4)
    assert (quantized_linear(x[:1], 37, layer) == result[:1]).all()


def test_a_cpu_without_vector_extensions_gives_the_same_products(tmp_path):
    program = (
        "import numpy as np; from spacy_bigcnn.runtime.matmul import QuantizedLinear, quantized_linear;"
        "x = np.random.default_rng(0).standard_normal((80, 37), np.float32);"
        "print(quantized_linear(x[:10], 37, QuantizedLinear.pack(x[10:]))[:, :70].tolist())"
    )
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    own, plain = (
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | cpu)
        for cpu in ({}, generic)
    )
    assert own == plain


@pytest.mark.parametrize(
    ("preset", "overrides"),
    [("fast", {}), ("mcl", {}), ("mcl", {f"{MODEL}.encoder.depth": 2, f"{MODEL}.width": 10})],
)
def test_compiled_network_equals_torch_but_for_rounding(toy, preset, overrides):
    shim = toy.build(preset, toy.overrides[preset] | overrides, steps=3).get_pipe("ner").shim
    network, model = shim.trainable.network.eval(), shim.predictor.model
    assert CompiledNetwork.supports(model.architecture)
    texts = model.folding([text for text, _ in toy.invent(31)])
    inputs = {name: feature(texts) for name, feature in model.architecture.features.items()}
    expected = network(inputs, texts.lengths)[0].detach().numpy()
    errors = abs(shim.predictor.emissions(texts) - expected) / abs(expected).max()
    assert errors.mean() < 0.01 and errors.max() < 0.05
    assert changed(shim.predictor, int8=False).emissions(texts) == pytest.approx(expected, abs=1e-4)


def changed(predictor, **settings):
    return Predictor(replace(predictor.model, architecture=replace(predictor.model.architecture, **settings)))


@pytest.mark.parametrize("preset", ["mcl", "bigcnn"])
def test_a_predictor_stays_as_it_is_while_training_goes_on(toy, preset):
    nlp = toy.build(preset, toy.overrides[preset], steps=1)
    ner, texts = nlp.get_pipe("ner"), fold(["林晓舟到了"])
    predictor = ner.predictor
    before = predictor.emissions(texts)
    nlp.update(toy.to_examples(nlp, toy.invent(8)))
    assert (predictor.emissions(texts) == before).all()
    assert (ner.predictor.emissions(texts) != before).any()


def test_windows_leave_bigcnn_exact(toy):
    predictor = toy.build("bigcnn", toy.overrides["bigcnn"]).get_pipe("ner").predictor
    texts = fold(["林晓舟昨天从广州飞往沈阳" * 15])
    assert changed(predictor, window=7).emissions(texts) == pytest.approx(
        predictor.emissions(texts), abs=1e-4
    )


def test_lines_are_read_apart_and_long_lines_by_sentence():
    texts = fold(["甲。乙\n“丙丙丙。”丁丁！？戊", "", "己"])
    assert Windows.plan(texts, 8).read(texts).strings() == [
        "甲。乙",
        "\n",
        "“丙丙丙。”",
        "丁丁!?",
        "戊",
        "己",
    ]


def test_overconfident_scores_are_tempered_and_good_ones_left():
    rng = np.random.default_rng(0)
    crf = CRF(5)
    for parameter in crf.parameters():
        torch.nn.init.zeros_(parameter)
    emissions = np.zeros((20_000, 5), np.float32)
    emissions[:, 4] = rng.uniform(0, 4, len(emissions))
    honest = Lattice(
        emissions, np.ones_like(emissions, bool), np.arange(len(emissions) + 1), crf.to_transitions()
    )
    spans = honest.best_spans()
    correct = rng.random(len(spans)) < Posterior(honest).of_spans(spans)
    gold = {tuple(span) for span in spans[correct].tolist()}
    assert fit_temperature(honest, gold) == 1
    assert fit_temperature(honest.tempered(0.5), gold) == pytest.approx(2, rel=0.13)
    assert calibration_error(np.array([0.95, 0.95, 0.25, 0.25]), np.array([1, 0, 0, 0])) == pytest.approx(
        0.35
    )


@pytest.mark.parametrize(
    ("preset", "overrides"),
    [("bigcnn", {f"{MODEL}.width": 70}), ("mcl_bert", {f"{MODEL}.features.bert.int8": True})],
)
def test_int8_is_close_to_float32_and_ignores_the_batch(toy, monkeypatch, preset, overrides):
    monkeypatch.setattr(quantized, "_MIN_WIDTH", 0)
    predictor = toy.build(preset, toy.overrides[preset] | overrides).get_pipe("ner").predictor
    texts = [text for text, _ in toy.invent(9)]
    rounded, alone = (predictor.emissions(fold(part)) for part in (texts, texts[:1]))
    assert rounded[: len(alone)] == pytest.approx(alone, abs=1e-5)
    exact = changed(predictor, int8=False).emissions(fold(texts))
    assert 0 < np.abs(rounded - exact).mean() < 0.05 * np.abs(exact).mean()
