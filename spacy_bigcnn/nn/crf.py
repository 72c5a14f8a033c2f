"""The CRF's parameters and loss in torch. The sums over paths are left to the kernels in `crf/`."""

from typing import Any

import numpy as np
import torch
import torchcrf
from torch import Tensor

from ..crf.lattice import Lattice, Posterior
from ..crf.transitions import Transitions
from ..errors import InputError
from .basics import to_device

_TOLERANCE = 1e-7  # Gradients then err by about 1e-5, and most tags are pruned.


class CRF(torchcrf.CRF):
    """pytorch-crf's parameters, on packed texts, with only legal BIOES paths and compiled kernels.

    :param num_tags: `tags.count_tags` of the number of labels.
    """

    def to_transitions(self) -> Transitions:
        """The transition scores as the kernels take them."""
        return _to_transitions(self.start_transitions, self.transitions, self.end_transitions)

    def loss(
        self, emissions: Tensor, allowed: np.ndarray, offsets: np.ndarray, teacher: np.ndarray | None = None
    ) -> Tensor:
        """log Z(all legal paths) - log Z(allowed paths), summed over texts.

        :param emissions: (chars, tags), the network's scores.
        :param allowed: (chars, tags), the tags that agree with the annotation.
        :param offsets: (texts + 1,), where each text starts, and where the last ends.
        :param teacher: (chars, tags), soft targets. A text whose rows hold tag probabilities instead of
            zeros is scored by cross-entropy against those.
        """
        parameters = self.start_transitions, self.transitions, self.end_transitions
        return _Loss.apply(emissions.float(), *parameters, allowed, offsets, teacher)


def _to_transitions(*parameters: Tensor) -> Transitions:
    return Transitions.from_parameters(*(parameter.numpy(force=True) for parameter in parameters))


class _Loss(torch.autograd.Function):
    """The loss with a hand-written gradient: expected counts under the model, less the target's."""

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
        score, tags, counts = _gold_target(lattice) if teacher is None else _mixed_target(lattice, teacher)
        gradients = (model.tags - tags, model.transition_counts - counts)
        ctx.save_for_backward(
            *(to_device(gradient.astype(np.float32), emissions.device) for gradient in gradients)
        )
        return emissions.new_full((), model.log_partition - score)

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        d_emissions, d_transitions = ctx.saved_tensors
        d = scale * d_transitions  # The last row is for start transitions, the last column for end ones.
        return scale * d_emissions, d[-1, :-1], d[:-1, :-1], d[:-1, -1], None, None, None


def _gold_target(lattice: Lattice) -> tuple[float, np.ndarray, np.ndarray]:
    """The log-partition, tag marginals and expected transition counts of the allowed paths."""
    posterior = Posterior(lattice, _TOLERANCE, counting=True)
    if not np.isfinite(posterior.log_partition):
        raise InputError("The CRF's loss is not finite: training has diverged. Lower the learning rate.")
    return posterior.log_partition, posterior.tags, posterior.transition_counts


def _mixed_target(lattice: Lattice, teacher: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """As `_gold_target`, but a text with `teacher` rows gives its expected score and counts under them."""
    emissions, allowed, offsets, transitions = lattice
    is_soft = teacher.any(axis=1)
    gold_offsets = np.concatenate([[0], np.cumsum(~is_soft)])[offsets]
    score, gold_tags, counts = _gold_target(
        Lattice(emissions[~is_soft], allowed[~is_soft], gold_offsets, transitions)
    )
    tags = teacher.copy()
    tags[~is_soft] = gold_tags

    # The teacher gives only each character's marginals. To estimate its transition counts, take
    # neighbouring tags to be independent, and renormalise over the legal transitions.
    legal = np.isfinite(transitions.scores)
    chain = np.insert(np.pad(teacher, ((0, 0), (0, 1))), offsets, np.eye(len(legal))[-1], axis=0)
    before, after = chain[:-1], chain[1:]
    soft_counts = (before / np.maximum(after @ legal.T, 1e-9)).T @ after * legal
    score += (teacher * emissions).sum() + soft_counts[legal] @ transitions.scores[legal]
    return score, tags, counts + soft_counts
