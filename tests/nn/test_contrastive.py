"""Each loss against a transcription with loops, a sentence at a time."""

import numpy as np
import pytest
import torch
from torch.nn.functional import cosine_similarity

from spacy_bigcnn.nn.catalogue import build
from spacy_bigcnn.nn.contrastive import Activations
from spacy_bigcnn.nn.layout import Layout
from spacy_bigcnn.pipeline.architectures import make_bcl, make_bigcnn, make_bilstm, make_ccl

TEXTS = ["州州杭州人", "杭", "人在杭州"]
LENGTHS = [len(text) for text in TEXTS]
SIZES = {"widths": {"characters": 3, "lexicon": 8}, "input_width": 11}


def layout(lengths):
    return Layout(np.array(lengths), torch.device("cpu"))


def make_pass(encoder):
    torch.manual_seed(0)
    encoder = build(encoder, input_width=11)
    embedded = {name: torch.randn(sum(LENGTHS), width) for name, width in SIZES["widths"].items()}
    hidden = encoder(torch.cat(list(embedded.values()), dim=1), layout(LENGTHS))
    return Activations(torch.tensor([*map(ord, "".join(TEXTS))]), embedded, hidden, layout(LENGTHS), encoder)


def test_ccl():
    batch, loss, expected = make_pass(make_bilstm(4)), build(make_ccl(), **SIZES), 0
    characters, words = (batch.embedded[name].split(LENGTHS) for name in ("characters", "lexicon"))
    for text, x, y in zip(TEXTS, characters, words):
        firsts = {text.index(character) for character in text}
        for i in firsts:
            weights = {j: torch.exp(cosine_similarity(x[i], loss.mlp(y[j]), dim=0) / 0.3) for j in firsts}
            expected += -torch.log(weights[i] / sum(weights.values())) / 10
    torch.testing.assert_close(loss(batch), expected)
    assert all(gradient.isfinite().all() for gradient in torch.autograd.grad(loss(batch), loss.parameters()))


@pytest.mark.parametrize("encoder", [make_bilstm(4), make_bigcnn()])
def test_bcl(encoder):
    batch, expected = make_pass(encoder), 0
    loss = build(make_bcl(), **SIZES)
    characters, words = (batch.embedded[name].split(LENGTHS) for name in ("characters", "lexicon"))
    for x, y, original in zip(characters, words, batch.hidden.split(LENGTHS)):
        positive = batch.encoder(loss.positive(torch.cat([x, y[:, :2]], dim=1)), layout([len(x)]))
        negative = batch.encoder(loss.negative(x), layout([len(x)]))
        for i in range(len(x)):
            near, far = (
                torch.exp(cosine_similarity(original[i], h[i], dim=0) / 0.05) for h in (positive, negative)
            )
            expected += -torch.log(near / (near + far))
    torch.testing.assert_close(loss(batch), expected, rtol=1e-4, atol=1e-4)
