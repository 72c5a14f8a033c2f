import numpy as np
import pytest
import torch
from torch.nn import functional as F

from spacy_bigcnn.nn.basics import dropout
from spacy_bigcnn.nn.catalogue import build
from spacy_bigcnn.nn.encoders import grn
from spacy_bigcnn.nn.glyphs import GlyphEmbedding
from spacy_bigcnn.nn.layout import Layout
from spacy_bigcnn.pipeline.architectures import make_bigcnn, make_bilstm

WIDTH = 6


def layout(*lengths):
    return Layout(np.array(lengths), torch.device("cpu"))


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def test_each_direction_sees_six_characters_on_its_own_side():
    encoder, x = build(make_bigcnn(), input_width=WIDTH), torch.randn(21, WIDTH)
    perturbed = x.clone()
    perturbed[10] += 1
    change = (encoder(perturbed, layout(21)) - encoder(x, layout(21))).abs()
    forward, backward = (half.sum(dim=1).nonzero().flatten().tolist() for half in change.chunk(2, dim=1))
    assert forward == list(range(10, 17))
    assert backward == list(range(4, 11))


def test_a_layer_is_equations_5_to_10():
    stack = build(make_bigcnn(depth=1), input_width=WIDTH).stacks[0]
    convolutions, gate = stack.convolutions[0], stack.gates[0]
    for parameter in stack.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    x, i = torch.randn(5, WIDTH), 3
    v, b = gate.from_input.weight.split(WIDTH), gate.from_input.bias.split(WIDTH)
    mixed = 0
    for k in range(3):
        h = convolutions.kernels[k](torch.cat([x[i - back] for back in range(k + 1)]))
        mixed = mixed + h * torch.sigmoid(gate.from_convolved[k].weight @ h + v[k] @ x[i] + b[k])
    w_update, w_reset = gate.from_mixed.weight.split(WIDTH)
    update = torch.sigmoid(w_update @ mixed + v[3] @ x[i] + b[3])
    reset = torch.sigmoid(w_reset @ mixed + v[4] @ x[i] + b[4])
    torch.testing.assert_close(stack(x, layout(5))[i], mixed * update + x[i] * reset)


def test_bilstm_equals_torchs_bidirectional_lstm():
    encoder, x = build(make_bilstm(4), input_width=WIDTH), torch.randn(9, WIDTH)
    reference = torch.nn.LSTM(WIDTH, 4, bidirectional=True)
    for theirs, ours in zip(reference.parameters(), encoder.parameters(), strict=True):
        theirs.data = ours.data
    expected = torch.cat([reference(text)[0] for text in x.split([2, 6, 1])])
    torch.testing.assert_close(encoder(x, layout(2, 6, 1)), expected)


def test_glyph_embedding_is_a_max_pooled_convolution():
    embedding, bitmaps = GlyphEmbedding(width=5), (torch.rand(3, 24, 24) < 0.1).to(torch.uint8)
    which = torch.tensor([2, 0, 2, 1])
    expected = F.max_pool2d(embedding.convolution(bitmaps[:, None].float()), 22).flatten(1)[which]
    actual = embedding(bitmaps, which)
    torch.testing.assert_close(actual, expected)
    weights = list(embedding.parameters())
    torch.testing.assert_close(*(torch.autograd.grad(y.square().sum(), weights) for y in (actual, expected)))


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(rate):
    dropped = dropout(torch.ones(999, 101), rate)
    assert (dropped == 0).float().mean().item() == pytest.approx(rate, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.02)


def test_grn_in_slices_is_its_formula_text_by_text(monkeypatch):
    monkeypatch.setitem(grn._MAX_GATES, "cpu", 4 * 5 * 3)
    encoder, x, lengths = grn.GRN(input_width=WIDTH, width=3), torch.randn(9, WIDTH), [5, 1, 3]
    layout = Layout(np.array(lengths), x.device)
    context, expected = torch.stack(encoder.convolutions(x, layout)).amax(dim=0).tanh(), []
    for text in context.split(lengths):
        own, other = encoder.relation(text).chunk(2, dim=1)
        expected.append((torch.sigmoid(own[:, None] + other) * text).mean(dim=1).tanh())
    torch.testing.assert_close(encoder(x, layout), torch.cat(expected))
