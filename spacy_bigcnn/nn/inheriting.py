"""Starting a network from another's weights, also where it is wider or has more features."""

import torch
from torch import Tensor, nn

from ..errors import InputError
from ..model import tag_axes
from .network import Network

_LSTM_GATES = 4


@torch.no_grad()
def inherit(network: Network, parent: Network) -> None:
    """Take the weights of every part that `parent` has too, apart from those of its labels.

    Weights from new inputs to inherited units start at zero, so those units compute what they did before.
    """
    theirs = dict(parent.named_parameters())
    for name, weight in network.named_parameters():
        if name not in theirs or tag_axes(name):
            continue
        old: Tensor = theirs[name]
        if name == "narrowing.weight":
            old = _by_feature(old, parent, network)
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
    owner = network.get_submodule(name.rpartition(".")[0])
    return owner is network.narrowing or (isinstance(owner, nn.LSTM) and ".0." in name)


def _by_feature(weight: Tensor, parent: Network, network: Network) -> Tensor:
    """`parent`'s columns in the places of the same features in `network`, and zeros for the others."""
    columns = dict(zip(parent.input_widths, weight.split(list(parent.input_widths.values()), dim=1)))
    parts = [
        columns.get(name, weight.new_zeros(len(weight), width))
        for name, width in network.input_widths.items()
    ]
    return torch.cat(parts, dim=1)
