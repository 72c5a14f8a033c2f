from typing import Any

import numpy as np
import torch
import torchcrf
from torch import Tensor

from ..crf.lattice import Lattice, Posterior
from ..crf.transitions import Transitions
from ..errors import InputError
from .basics import to_device

_TOLERANCE = 1e-9  # Far below what float32 gradients can show.


class CRF(torchcrf.CRF):
    """pytorch-crf's parameters, on packed texts, with only legal BIOES paths and compiled kernels."""

    def to_transitions(self) -> Transitions:
        """The transition scores as the kernels take them."""
        return _to_transitions(self.start_transitions, self.transitions, self.end_transitions)

    def loss(
        self, emissions: Tensor, allowed: np.ndarray, offsets: np.ndarray, teacher: np.ndarray | None = None
    ) -> Tensor:
        """log Z(all legal paths) - log Z(allowed paths), summed over texts.

        emissions, allowed, teacher: (chars, tags). A text whose `teacher` rows hold tag
        probabilities instead of zeros is scored by cross-entropy against those.
        """
        parameters = self.start_transitions, self.transitions, self.end_transitions
        return _Loss.apply(emissions.float(), *parameters, allowed, offsets, teacher)


def _to_transitions(*parameters: Tensor) -> Transitions:
    return Transitions.from_parameters(*(parameter.numpy(force=True) for parameter in parameters))


class _Loss(torch.autograd.Function):
    """The gradient of a log-partition is its expected counts, which the kernels return anyway."""

    @staticmethod
    def forward(
        ctx: Any,
        emissions: Tensor,
        start: Tensor,
        pairs: Tensor,
        end: Tensor,
        allowed: np.ndarray,
        offsets: np.ndarray,
        teacher: np.ndarray | None,
    ) -> Tensor:
        transitions = _to_transitions(start, pairs, end)
        lattice = Lattice(emissions.contiguous().numpy(force=True), allowed, offsets, transitions)
        model = Posterior(lattice._replace(allowed=np.ones_like(allowed)), _TOLERANCE, counting=True)
        score, tags, counts = _target(lattice) if teacher is None else _mixed_target(lattice, teacher)
        gradients = (model.tags - tags, model.transition_counts - counts)
        ctx.save_for_backward(
            *(to_device(gradient.astype(np.float32), emissions.device) for gradient in gradients)
        )
        return emissions.new_full((), model.log_partition - score)

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        d_emissions, d_transitions = ctx.saved_tensors
        d = scale * d_transitions  # Its last row and column are the start's and the end's.
        return scale * d_emissions, d[-1, :-1], d[:-1, :-1], d[:-1, -1], None, None, None


def _target(lattice: Lattice) -> tuple[float, np.ndarray, np.ndarray]:
    posterior = Posterior(lattice, _TOLERANCE, counting=True)
    if not np.isfinite(posterior.log_partition):
        raise InputError("The CRF's loss is not finite: training has diverged. Lower the learning rate.")
    return posterior.log_partition, posterior.tags, posterior.transition_counts


def _mixed_target(lattice: Lattice, teacher: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    emissions, allowed, offsets, transitions = lattice
    taught = teacher.any(axis=1)
    gold_offsets = np.concatenate([[0], np.cumsum(~taught)])[offsets]
    score, gold_tags, counts = _target(
        Lattice(emissions[~taught], allowed[~taught], gold_offsets, transitions)
    )
    tags = teacher.copy()
    tags[~taught] = gold_tags

    # The teacher's move counts, taking neighbours as independent apart from what is legal.
    legal = np.isfinite(transitions.scores)
    chain = np.insert(np.pad(teacher, ((0, 0), (0, 1))), offsets, np.eye(len(legal))[-1], axis=0)
    before, after = chain[:-1], chain[1:]
    taught_counts = (before / np.maximum(after @ legal.T, 1e-9)).T @ after * legal
    score += (teacher * emissions).sum() + taught_counts[legal] @ transitions.scores[legal]
    return score, tags, counts + taught_counts
