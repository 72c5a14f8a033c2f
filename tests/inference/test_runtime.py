import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from spacy_bigcnn.crf.lattice import Lattice, Posterior
from spacy_bigcnn.crf.layer import CRF
from spacy_bigcnn.features.folding import standard_folding
from spacy_bigcnn.inference import quantized
from spacy_bigcnn.inference.calibration import calibration_error, fit_temperature
from spacy_bigcnn.inference.compiled import CompiledNetwork
from spacy_bigcnn.inference.matmul import Affine, affine
from spacy_bigcnn.inference.runtime import to_tensors
from spacy_bigcnn.inference.windows import Windows
from spacy_bigcnn.nn.layout import Layout

MODEL = "components.ner.model"
fold = standard_folding()


def rounded(x):
    scales = np.abs(x).max(axis=1, keepdims=True) / np.float32(127)
    return np.rint(x / scales) * scales


@pytest.mark.parametrize("n_rows", [1, 5, 6, 10, 203])
def test_affine_equals_numpy_on_the_rounded_numbers_and_ignores_the_other_rows(n_rows):
    rng = np.random.default_rng(n_rows)
    x, weight, bias = (rng.normal(size=shape).astype(np.float32) for shape in [(n_rows, 37), (70, 37), 70])
    layer = Affine.pack(torch.from_numpy(weight), torch.from_numpy(bias))
    result = affine(x, 37, layer)
    assert result[:, :70] == pytest.approx(rounded(x) @ rounded(weight).T + bias, abs=1e-4)
    assert (affine(x[:1], 37, layer) == result[:1]).all()


def test_a_cpu_without_vector_extensions_gives_the_same_products(tmp_path):
    program = (
        "import torch; from spacy_bigcnn.inference.matmul import Affine, affine; torch.manual_seed(0);"
        "print(affine(torch.randn(10, 37).numpy(), 37, Affine.pack(torch.randn(70, 37)))[:, :70].tolist())"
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
    tagger = toy.build(preset, toy.overrides[preset] | overrides, steps=3).get_pipe("ner").tagger
    network = tagger.network.eval()
    assert CompiledNetwork.supports(network)
    texts = tagger.folding([text for text, _ in toy.invent(31)])
    inputs = {name: feature(texts, training=False) for name, feature in tagger.features.items()}
    expected, _ = network(to_tensors(inputs, network.device), Layout(texts.lengths, network.device))
    expected = expected.detach().numpy()
    errors = abs(tagger.lattice(texts).emissions - expected) / abs(expected).max()
    assert errors.mean() < 0.01 and errors.max() < 0.05
    tagger.int8 = False
    tagger.weights_changed()
    assert tagger.lattice(texts).emissions == pytest.approx(expected, abs=1e-4)


def test_windows_leave_bigcnn_exact(toy):
    tagger = toy.build("bigcnn", toy.overrides["bigcnn"]).get_pipe("ner").tagger
    texts = tagger.folding(["林晓舟昨天从广州飞往沈阳" * 15])
    whole = tagger.lattice(texts).emissions
    tagger.window = 7
    tagger.weights_changed()
    assert tagger.lattice(texts).emissions == pytest.approx(whole, abs=1e-4)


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
    honest = Lattice(emissions, np.ones_like(emissions, bool), np.arange(len(emissions) + 1), crf.moves())
    spans = honest.best_spans()
    correct = rng.random(len(spans)) < Posterior(honest).of_spans(spans)
    gold = {tuple(span) for span in spans[correct].tolist()}
    assert fit_temperature(honest, gold) == 1
    assert fit_temperature(honest.tempered(0.5), gold) == pytest.approx(2, rel=0.13)
    assert calibration_error(np.array([0.95, 0.95, 0.25, 0.25]), np.array([1, 0, 0, 0])) == pytest.approx(
        0.35
    )


def test_int8_is_close_to_float32_and_ignores_the_batch(toy, monkeypatch):
    monkeypatch.setattr(quantized, "_NARROWEST", 0)
    tagger = toy.build("bigcnn", toy.overrides["bigcnn"] | {f"{MODEL}.width": 70}).get_pipe("ner").tagger
    texts = [text for text, _ in toy.invent(9)]
    rounded = tagger.lattice(tagger.folding(texts)).emissions
    alone = tagger.lattice(tagger.folding(texts[:1])).emissions
    assert rounded[: len(alone)] == pytest.approx(alone, abs=1e-5)
    tagger.int8 = False
    tagger.weights_changed()
    exact = tagger.lattice(tagger.folding(texts)).emissions
    assert 0 < np.abs(rounded - exact).mean() < 0.05 * np.abs(exact).mean()
