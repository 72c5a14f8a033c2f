from typing import Any

import numpy as np
import torch
import torchcrf
from torch import Tensor

from ..errors import InputError
from ..tags import legal_moves
from .kernels import Moves
from .lattice import Lattice, Posterior


class CRF(torchcrf.CRF):
    """pytorch-crf's parameters, on packed texts, with only legal BIOES paths and compiled kernels."""

    legal: Tensor

    def __init__(self, n_tags: int) -> None:
        super().__init__(n_tags)
        first, pairs, last = map(torch.from_numpy, legal_moves(n_tags))
        self.register_buffer("legal", _with_edges(first, pairs, last), persistent=False)

    def move_scores(self) -> Tensor:
        scores = _with_edges(self.start_transitions, self.transitions, self.end_transitions)
        return scores.masked_fill(~self.legal, -torch.inf)

    def moves(self) -> Moves:
        return Moves.from_scores(self.move_scores().numpy(force=True))

    def loss(
        self, emissions: Tensor, allowed: np.ndarray, offsets: np.ndarray, teacher: np.ndarray | None = None
    ) -> Tensor:
        """log Z(all legal paths) - log Z(allowed paths), summed over texts.

        emissions, allowed, teacher: (chars, tags). A text whose `teacher` rows hold tag
        probabilities instead of zeros is scored by cross-entropy against those.
        """
        return _Loss.apply(emissions.float(), self.move_scores(), allowed, offsets, teacher)


def _with_edges(first: Tensor, pairs: Tensor, last: Tensor) -> Tensor:
    edge_row = torch.cat([first, first.new_zeros(1)])
    return torch.cat([torch.cat([pairs, last[:, None]], dim=1), edge_row[None]])


class _Loss(torch.autograd.Function):
    """The gradient of a log-partition is its expected counts, which the kernels return anyway."""

    @staticmethod
    def forward(
        ctx: Any,
        emissions: Tensor,
        move_scores: Tensor,
        allowed: np.ndarray,
        offsets: np.ndarray,
        teacher: np.ndarray | None,
    ) -> Tensor:
        moves = Moves.from_scores(move_scores.numpy(force=True))
        lattice = Lattice(emissions.contiguous().numpy(force=True), allowed, offsets, moves)
        model = Posterior(lattice._replace(allowed=np.ones_like(allowed)))
        score, tags, counts = _target(lattice) if teacher is None else _mixed_target(lattice, teacher)
        gradients = (model.tags - tags, model.move_counts - counts)
        ctx.save_for_backward(*(torch.from_numpy(gradient).to(emissions) for gradient in gradients))
        return emissions.new_tensor(model.log_partition - score)

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        d_emissions, d_moves = ctx.saved_tensors
        return scale * d_emissions, scale * d_moves, None, None, None


def _target(lattice: Lattice) -> tuple[float, np.ndarray, np.ndarray]:
    posterior = Posterior(lattice)
    if not np.isfinite(posterior.log_partition):
        raise InputError("The CRF's loss is not finite: training has diverged. Lower the learning rate.")
    return posterior.log_partition, posterior.tags, posterior.move_counts


def _mixed_target(lattice: Lattice, teacher: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    emissions, allowed, offsets, moves = lattice
    taught = teacher.any(axis=1)
    gold_offsets = np.concatenate([[0], np.cumsum(~taught)])[offsets]
    score, gold_tags, counts = _target(Lattice(emissions[~taught], allowed[~taught], gold_offsets, moves))
    tags = teacher.copy()
    tags[~taught] = gold_tags

    # The teacher's move counts, taking neighbours as independent apart from what is legal.
    legal = np.isfinite(moves.scores)
    chain = np.insert(np.pad(teacher, ((0, 0), (0, 1))), offsets, np.eye(len(legal))[-1], axis=0)
    before, after = chain[:-1], chain[1:]
    taught_counts = (before / np.maximum(after @ legal.T, 1e-9)).T @ after * legal
    score += (teacher * emissions).sum() + taught_counts[legal] @ moves.scores[legal]
    return score, tags, counts + taught_counts
