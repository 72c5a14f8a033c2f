"""MCL's two contrastive losses, which are used only in training.

The paper's equations swap the two names; the names here follow its text.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..errors import InputError
from .basics import linear
from .layout import Layout


class Activations(NamedTuple):
    """What the network's forward pass computed for a batch, as the losses need it.

    :param codes: (chars,), the characters' code points.
    :param embedded: Each feature's embedding (chars, width), by name.
    :param hidden: (chars, output_width), the encoder's output.
    :param layout: Where each text lies among the rows.
    :param encoder: For a loss that encodes other inputs too.
    """

    codes: Tensor
    embedded: Mapping[str, Tensor]
    hidden: Tensor
    layout: Layout
    encoder: Callable[[Tensor, Layout], Tensor]


class ContrastiveLoss(nn.Module):
    """The settings that both losses have.

    :param widths: Of each feature's embedding, by name. It must have `characters` and `lexicon`.
    :param temperature: Divides the cosine similarities.
    :param weight: The network multiplies the loss by this before it is added to the CRF's.
    """

    def __init__(self, *, widths: Mapping[str, int], temperature: float, weight: float) -> None:
        super().__init__()
        if not {"characters", "lexicon"} <= widths.keys():
            raise InputError("The contrastive losses need features named `characters` and `lexicon`.")
        self.temperature = temperature
        self.weight = weight


class CrossGranularityLoss(ContrastiveLoss):
    """CCL (eq. 12): each character should pick out its own matched words among those of its text.

    Summed over the first occurrence of each distinct character in a text, and divided by 10.

    It does not use `input_width`, which the network passes to every loss.
    """

    def __init__(
        self, *, widths: Mapping[str, int], input_width: int, temperature: float, weight: float
    ) -> None:
        super().__init__(widths=widths, temperature=temperature, weight=weight)
        self.mlp = nn.Sequential(nn.ReLU(), linear(widths["lexicon"], widths["characters"]))

    def forward(self, batch: Activations) -> Tensor:
        """The character and lexicon embeddings of `batch`, each (chars, width) -> a scalar"""
        layout = batch.layout
        characters = layout.pad(F.normalize(batch.embedded["characters"].float()))
        words = layout.pad(F.normalize(self.mlp(batch.embedded["lexicon"]).float()))
        similarity = torch.einsum("itd,jtd->tij", characters, words).float() / self.temperature
        codes = layout.pad(batch.codes[:, None])[:, :, 0].T
        repeated = (codes[:, :, None] == codes[:, None, :]).tril(-1).any(dim=2)
        ignored = repeated | layout.is_padding
        log_probabilities = (
            similarity.masked_fill(ignored[:, None, :], -torch.inf)
            .log_softmax(dim=2)
            .diagonal(dim1=1, dim2=2)
        )
        return -log_probabilities.masked_fill(ignored, 0).sum() / 10


class BiGranularityLoss(ContrastiveLoss):
    """BCL (eq. 13-16): the words that begin at a character should show in its encoding.

    The anchor is the encoding of the full input. The positive is that of the character with the lexicon's B
    set, and the negative that of the character alone. Summed over characters.

    :param input_width: Of the encoder's input, to which the positive and the negative are projected.
    """

    def __init__(
        self, *, widths: Mapping[str, int], input_width: int, temperature: float, weight: float
    ) -> None:
        super().__init__(widths=widths, temperature=temperature, weight=weight)
        self.begun_width = widths["lexicon"] // 4
        self.positive = linear(widths["characters"] + self.begun_width, input_width)
        self.negative = linear(widths["characters"], input_width)

    def forward(self, batch: Activations) -> Tensor:
        """The embeddings and the encoder's output in `batch`, each (chars, width) -> a scalar"""
        characters, b_set = batch.embedded["characters"], batch.embedded["lexicon"][:, : self.begun_width]
        inputs = torch.cat([self.positive(torch.cat([characters, b_set], dim=1)), self.negative(characters)])
        encoded = batch.encoder(inputs, batch.layout.twice()).float().unflatten(0, (2, -1))
        positive, negative = F.cosine_similarity(batch.hidden.float(), encoded, dim=2) / self.temperature
        return F.softplus(negative - positive).sum()
