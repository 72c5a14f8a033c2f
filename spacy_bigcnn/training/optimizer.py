"""The optimizer of the presets: torch's algorithms behind thinc's interface."""

import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from ..errors import MissingExtra, require_training_extra
from ..pipeline.shim import TaggerShim, TorchStepper

try:
    require_training_extra("Training")
except MissingExtra as error:
    # `spacy train` imports this module to read its config, and shows any other exception as a traceback.
    sys.exit(f"Error: {error}")

import torch
from torch.nn import Parameter

_ALGORITHMS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "sgd": partial(torch.optim.SGD, momentum=0.9, fused=True),
    "adamax": partial(torch.optim.Adamax, foreach=True),
    "adamw": partial(torch.optim.AdamW, betas=(0.9, 0.98), fused=True),
}
_RATE_OF_OTHER_PIPES = 0.001  # spaCy's default, with its Adam


class TorchOptimizer(TorchStepper):
    """Updates the `ner` pipe with a torch optimizer, and any other pipe with thinc's Adam.

    :param algorithm: For all parameters but BERT's, which always get AdamW. "sgd" has a momentum of 0.9.
    :param learn_rate: The learning rate before warm-up and decay.
    :param decay: From (epoch, number of epochs) to a factor on the learning rates.
    :param warmup_steps: Over how many steps the learning rates rise linearly from 0.
    :param weight_decay: As torch's `algorithm` takes it. It does not apply to BERT.
    :param grad_clip: The largest norm of the whole gradient, or 0 for no clipping.
    :param bert_learn_rate: The learning rate of BERT's parameters.
    :param average_decay: The decay of a moving average of the weights, which is then evaluated and saved in
        their place. 0 turns it off.
    """

    def __init__(
        self,
        *,
        algorithm: Literal["sgd", "adamax", "adamw"],
        learn_rate: float,
        decay: Callable,
        warmup_steps: int = 0,
        weight_decay: float = 0.0,
        grad_clip: float = 5.0,
        bert_learn_rate: float = 3e-5,
        average_decay: float = 0.0,
    ) -> None:
        super().__init__(float(learn_rate), use_averages=average_decay > 0)
        self._settings = _Settings(algorithm, learn_rate, bert_learn_rate, weight_decay)
        self._decay, self._warmup_steps = decay, warmup_steps
        self._grad_clip, self._average_decay = grad_clip, average_decay
        self._pipes: dict[int, _PipeState] = {}

    def __call__(self, key: Any, weights: Any, gradient: Any, *, lr_scale: float = 1.0) -> Any:
        """Update an array of another pipe with thinc's Adam, at spaCy's default learning rate."""
        return super().__call__(
            key, weights, gradient, lr_scale=lr_scale * _RATE_OF_OTHER_PIPES / self.learn_rate
        )

    @torch.no_grad()
    def step(self, owner: TaggerShim, *, scale: float) -> None:
        """Update the parameters of `owner` on their gradients, multiplied by `scale` and then clipped."""
        pipe = self._state_for(owner)
        parameters = pipe.parameters
        gradients = [p.grad for p in parameters.values() if p.grad is not None]
        norm = _norm(gradients)
        torch._foreach_mul_(
            gradients, (self._grad_clip / norm).clamp(max=scale) if self._grad_clip else scale
        )
        pipe.steps += 1
        factor = self._decay(owner.epoch, owner.epochs) * min(1, pipe.steps / max(self._warmup_steps, 1))
        for optimizer in pipe.optimizers:
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * factor
            optimizer.step()
        if self.averages is not None:
            # The average spans the last tenth of the steps so far, until it reaches its set length.
            share = max(1 - self._average_decay, 10 / (pipe.steps + 9))
            torch._foreach_lerp_(list(pipe.averages.values()), list(parameters.values()), share)

    def state(self, owner: TaggerShim) -> dict[str, Any]:
        """What a checkpoint keeps for `owner`: the step count, the averages and torch's optimizer states."""
        pipe = self._pipes[owner.id]
        return {
            "steps": pipe.steps,
            "averages": pipe.averages,
            "torch": [o.state_dict() for o in pipe.optimizers],
        }

    def load(self, owner: TaggerShim, state: dict[str, Any]) -> None:
        """Restore what the method `state` returned for `owner`."""
        pipe = self._state_for(owner)
        pipe.steps = state["steps"]
        for name, average in state["averages"].items():
            pipe.averages[name].copy_(average)
        for optimizer, saved in zip(pipe.optimizers, state["torch"], strict=True):
            optimizer.load_state_dict(saved)

    def _state_for(self, owner: TaggerShim) -> "_PipeState":
        """The torch optimizers and averages for `owner`, built anew whenever its parameters are replaced.

        They cannot be built once: spaCy makes the optimizer before there are parameters, and a new label
        replaces some. The parameters that remain keep their state.
        """
        parameters = owner.trainable.parameters()
        old = self._pipes.get(owner.id) or _PipeState({}, [], {})
        kept = {name for name, parameter in parameters.items() if old.parameters.get(name) is parameter}
        if len(kept) == len(parameters):
            return old
        optimizers = self._settings.build(
            parameters.values(), owner.trainable.network.pretrained_parameters()
        )
        pipe = self._pipes[owner.id] = _PipeState(parameters, optimizers, {}, old.steps)
        for before, after in zip(old.optimizers, pipe.optimizers):
            for parameter in after.param_groups[0]["params"]:
                if parameter in before.state:
                    after.state[parameter] = before.state[parameter]
                elif isinstance(after, torch.optim.SGD):  # Its fused step needs all buffers or none.
                    after.state[parameter] = {"momentum_buffer": torch.zeros_like(parameter)}
        if self.averages is not None:
            for name, parameter in parameters.items():
                pipe.averages[name] = old.averages[name] if name in kept else parameter.detach().clone()
                self.averages[owner.id, name] = pipe.averages[name]  # type: ignore[assignment]
        return pipe


@dataclass
class _PipeState:
    parameters: dict[str, Parameter]
    optimizers: list[torch.optim.Optimizer]
    averages: dict[str, torch.Tensor]
    steps: int = 0


@dataclass
class _Settings:
    algorithm: str
    learn_rate: float
    bert_learn_rate: float
    weight_decay: float

    def build(
        self, parameters: Collection[Parameter], pretrained: Collection[Parameter]
    ) -> list[torch.optim.Optimizer]:
        """BERT always gets AdamW, at its own rate: it does not fine-tune well under SGD."""
        bert = [p for p in parameters if p in pretrained]
        rest = [p for p in parameters if p not in pretrained]
        optimizers = [_ALGORITHMS[self.algorithm](rest, lr=self.learn_rate, weight_decay=self.weight_decay)]
        return [*optimizers, _ALGORITHMS["adamw"](bert, lr=self.bert_learn_rate)] if bert else optimizers


def _norm(gradients: list[torch.Tensor]) -> torch.Tensor:
    """The L2 norm of all `gradients` together, computed in the way that is fastest on their device."""
    if gradients[0].is_cuda:
        return torch.nn.utils.get_total_norm(gradients)
    return torch.stack([gradient.flatten() @ gradient.flatten() for gradient in gradients]).sum().sqrt()
