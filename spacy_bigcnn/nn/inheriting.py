"""Starting a network from another's weights, also where it is wider or has more features."""

import torch
from torch import Tensor, nn

from ..errors import InputError
from ..model import tag_axes
from .network import Network

_LSTM_GATES = 4


@torch.no_grad()
def inherit(network: Network, parent: Network) -> None:
    """Copy into `network` every weight that `parent` has too, except those that depend on the labels.

    Where a layer has grown, weights from its new inputs to its inherited units start at zero, so that those
    units compute what they did before.
    """
    parent_weights = dict(parent.named_parameters())
    for name, weight in network.named_parameters():
        if name not in parent_weights or tag_axes(name):
            continue
        old: Tensor = parent_weights[name]
        if name == "narrowing.weight":
            old = _align_columns(old, parent, network)
        if weight.shape == old.shape:
            weight.copy_(old)
        elif _may_grow(network, name) and all(new >= known for new, known in zip(weight.shape, old.shape)):
            blocks = 1 if name.startswith("narrowing.") else _LSTM_GATES
            grown, old = weight.unflatten(0, (blocks, -1)), old.unflatten(0, (blocks, -1))
            grown[:, : old.shape[1]] = 0
            grown[tuple(map(slice, old.shape))] = old
        else:
            raise InputError(
                f"The starting pipeline's {name} does not fit the size that this config asks for. "
                "To change it, train from scratch: --paths.start null"
            )


def _may_grow(network: Network, name: str) -> bool:
    """Whether the weight `name` may be larger than the parent's: the input projection's or an LSTM's.

    Of stacked LSTMs only the first may grow, since the inputs of a later one would change places.
    """
    owner = network.get_submodule(name.rpartition(".")[0])
    return owner is network.narrowing or (isinstance(owner, nn.LSTM) and ".0." in name)


def _align_columns(weight: Tensor, parent: Network, network: Network) -> Tensor:
    """Move each feature's columns of `weight` from their place in `parent` to their place in `network`.

    Features that `parent` lacks get zeros.
    """
    columns = dict(zip(parent.input_widths, weight.split(list(parent.input_widths.values()), dim=1)))
    parts = [
        columns.get(name, weight.new_zeros(len(weight), width))
        for name, width in network.input_widths.items()
    ]
    return torch.cat(parts, dim=1)
