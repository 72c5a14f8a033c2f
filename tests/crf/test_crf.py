from itertools import pairwise, product

import numpy as np
import pytest
import torch
import torchcrf

from spacy_bigcnn.crf.lattice import Lattice, Posterior
from spacy_bigcnn.nn.crf import CRF
from spacy_bigcnn.tags import Entity, encode, legal_transitions

N_TAGS = 9
LABELS = ["A", "B"]
NAMES = ["O", *(f"{role}-{label}" for label in LABELS for role in "BIES")]


def is_legal(path):
    names = ["O", *(NAMES[tag] for tag in path), "O"]
    return all(
        (b[0] in "IE" and a[2:] == b[2:]) if a[0] in "BI" else b[0] in "OBS" for a, b in pairwise(names)
    )


def random_lattice(seed, lengths, *, share_allowed=1.0, scale=1.0):
    torch.manual_seed(seed)
    crf = CRF(N_TAGS)
    for parameter in crf.parameters():
        torch.nn.init.normal_(parameter)
    emissions = torch.randn(sum(lengths), N_TAGS) * scale
    allowed = (torch.rand(emissions.shape) < share_allowed).numpy()
    allowed[:, 0] = True
    return crf, Lattice(emissions.numpy(), allowed, np.cumsum([0, *lengths]), crf.to_transitions())


def all_paths(crf, lattice):
    """Every legal, allowed path of a single text, with its score."""
    start, end, pairs = (parameter.detach().double().numpy() for parameter in crf.parameters())
    return {
        path: start[path[0]]
        + end[path[-1]]
        + sum(pairs[move] for move in pairwise(path))
        + sum(float(lattice.emissions[i, tag]) for i, tag in enumerate(path))
        for path in product(*map(np.flatnonzero, lattice.allowed))
        if is_legal(path)
    }


def test_legal_transitions_are_those_of_bioes():
    first, pairs, last = legal_transitions(N_TAGS)
    for path in product(range(N_TAGS), repeat=3):
        assert is_legal(path) == (first[path[0]] and pairs[path[:2]] and pairs[path[1:]] and last[path[2]])


@pytest.mark.parametrize("seed", range(8))
def test_against_brute_force(seed):
    length = 1 + seed % 4
    crf, lattice = random_lattice(seed, [length], share_allowed=1 if seed < 4 else 0.7)
    scores = all_paths(crf, lattice)
    log_partition = np.logaddexp.reduce(list(scores.values()))
    posterior = Posterior(lattice)
    assert posterior.log_partition == pytest.approx(log_partition, abs=1e-5)
    assert tuple(lattice.best_path()) == max(scores, key=scores.get)

    expected = {}
    for start, end, label in product(range(length), range(1, length + 1), range(2)):
        if start < end:
            tags = tuple(encode([Entity(start, end, LABELS[label])], length, LABELS)[start:end])
            matching = [score for path, score in scores.items() if path[start:end] == tags]
            expected[start, end, label] = np.exp(np.array(matching) - log_partition).sum()
    assert posterior.of_spans(np.array(list(expected))) == pytest.approx(list(expected.values()), abs=1e-6)
    likely = {tuple(span) for span in posterior.spans_above(0.05).tolist()}
    assert likely == {span for span, probability in expected.items() if probability > 0.05}


def test_loss_gradients_and_paths_equal_pytorch_crf():
    lengths = [7, 1, 4]
    crf, lattice = random_lattice(0, lengths)
    gold = lattice._replace(emissions=-lattice.emissions).best_path()
    emissions = torch.tensor(lattice.emissions, requires_grad=True)
    loss = crf.loss(emissions, gold[:, None] == np.arange(N_TAGS), lattice.offsets)
    gradients = torch.autograd.grad(loss, [emissions, *crf.parameters()])

    reference = torchcrf.CRF(N_TAGS)
    reference.load_state_dict(crf.state_dict())
    first, pairs, last = legal_transitions(N_TAGS)
    for parameter, legal in zip(reference.parameters(), (first, last, pairs)):
        parameter.data[~torch.from_numpy(legal)] = -1e4
    padded, tags, mask = (
        torch.nn.utils.rnn.pad_sequence(x.split(lengths))
        for x in (emissions, torch.from_numpy(gold), torch.ones(len(gold), dtype=torch.bool))
    )
    expected = -reference(padded, tags, mask)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(gradients, torch.autograd.grad(expected, [emissions, *reference.parameters()]))
    assert lattice.best_path().tolist() == [tag for path in reference.decode(padded, mask) for tag in path]


def test_a_certain_teacher_gives_the_loss_of_gold_tags():
    crf, lattice = random_lattice(1, [5, 0, 3, 4])
    gold = lattice._replace(emissions=-lattice.emissions).best_path()[:, None] == np.arange(N_TAGS)
    teacher = gold.astype(np.float32)
    teacher[5:8] = 0  # The middle text keeps its mask.
    emissions = torch.tensor(lattice.emissions, requires_grad=True)
    hard = crf.loss(emissions, gold, lattice.offsets)
    soft = crf.loss(emissions, gold | teacher.any(axis=1, keepdims=True), lattice.offsets, teacher)
    inputs = [emissions, *crf.parameters()]
    torch.testing.assert_close(soft, hard)
    torch.testing.assert_close(torch.autograd.grad(soft, inputs), torch.autograd.grad(hard, inputs))


def test_unknown_text_teaches_nothing():
    crf, lattice = random_lattice(2, [6, 2])
    assert crf.loss(torch.from_numpy(lattice.emissions), lattice.allowed, lattice.offsets).item() == 0


@pytest.mark.parametrize("scale", [1, 30, 3000])
def test_paths_are_legal_and_allowed_whatever_the_weights(scale):
    _, lattice = random_lattice(scale, [0, 300, 1, 0, 50], share_allowed=0.8, scale=scale)
    lattice.allowed[10:30] = encode([Entity(0, 20, "B")], 20, LABELS)[:, None] == np.arange(N_TAGS)
    path = lattice.best_path()
    assert all(is_legal(path[start:end]) for start, end in pairwise(lattice.offsets))
    assert lattice.allowed[np.arange(len(path)), path].all()
    posterior = Posterior(lattice)
    assert posterior.tags.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert posterior.of_spans(np.array([[10, 30, 1]])) == pytest.approx(1)


@pytest.mark.parametrize("scale", [2, 8])
def test_skipping_unlikely_tags_changes_no_path_and_hardly_a_score(scale):
    torch.manual_seed(scale)
    n_labels, length = 30, 600
    crf = CRF(1 + 4 * n_labels)
    for parameter in crf.parameters():
        torch.nn.init.normal_(parameter)
    emissions, transitions = scale * torch.randn(length, crf.num_tags), crf.to_transitions()
    lattice = Lattice(emissions.numpy(), np.ones(emissions.shape, bool), np.array([0, length]), transitions)
    dense, scores = torchcrf.CRF(crf.num_tags), torch.from_numpy(transitions.scores).clamp(min=-1e4)
    for parameter, part in zip(dense.parameters(), (scores[-1, :-1], scores[:-1, -1], scores[:-1, :-1])):
        parameter.data = part
    assert [lattice.best_path().tolist()] == dense.decode(emissions[:, None].double())
    exact = emissions[:, None].double().requires_grad_()
    dense._compute_normalizer(exact, torch.ones(length, 1, dtype=torch.bool)).backward()
    assert Posterior(lattice, 1e-5 / n_labels).tags == pytest.approx(exact.grad[:, 0].numpy(), abs=1e-4)
