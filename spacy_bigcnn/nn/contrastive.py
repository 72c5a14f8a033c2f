"""MCL's two losses. They serve training only. The paper's equations swap the names; these follow its text."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..errors import InputError
from .basics import linear
from .layout import Layout


class Pass(NamedTuple):
    """What the network computed for a batch."""

    codes: Tensor  # (chars,) code points
    embedded: Mapping[str, Tensor]  # by feature name
    hidden: Tensor  # the encoder's output
    layout: Layout
    encoder: Callable[[Tensor, Layout], Tensor]


class ContrastiveLoss(nn.Module):
    def __init__(self, *, widths: Mapping[str, int], temperature: float, weight: float) -> None:
        super().__init__()
        if not {"characters", "lexicon"} <= widths.keys():
            raise InputError("The contrastive losses need features named `characters` and `lexicon`.")
        self.temperature = temperature
        self.weight = weight


class CrossGranularityLoss(ContrastiveLoss):
    """CCL (eq. 12): each character should pick out its own matched words among those of its text.

    Summed over the first occurrence of each distinct character in a text, and divided by 10.
    """

    def __init__(
        self, *, widths: Mapping[str, int], input_width: int, temperature: float, weight: float
    ) -> None:
        super().__init__(widths=widths, temperature=temperature, weight=weight)
        self.mlp = nn.Sequential(nn.ReLU(), linear(widths["lexicon"], widths["characters"]))

    def forward(self, batch: Pass) -> Tensor:
        layout = batch.layout
        characters = layout.pad(F.normalize(batch.embedded["characters"].float()))
        words = layout.pad(F.normalize(self.mlp(batch.embedded["lexicon"]).float()))
        similarity = torch.einsum("itd,jtd->tij", characters, words).float() / self.temperature
        codes = layout.pad(batch.codes[:, None])[:, :, 0].T
        repeated = (codes[:, :, None] == codes[:, None, :]).tril(-1).any(dim=2)
        ignored = repeated | layout.is_padding
        own = (
            similarity.masked_fill(ignored[:, None, :], -torch.inf)
            .log_softmax(dim=2)
            .diagonal(dim1=1, dim2=2)
        )
        return -own.masked_fill(ignored, 0).sum() / 10


class BiGranularityLoss(ContrastiveLoss):
    """BCL (eq. 13-16): the encoding of the full input should be nearer to that of the character
    with the words it begins than to that of the character alone. Summed over characters."""

    def __init__(
        self, *, widths: Mapping[str, int], input_width: int, temperature: float, weight: float
    ) -> None:
        super().__init__(widths=widths, temperature=temperature, weight=weight)
        self.begun_width = widths["lexicon"] // 4
        self.positive = linear(widths["characters"] + self.begun_width, input_width)
        self.negative = linear(widths["characters"], input_width)

    def forward(self, batch: Pass) -> Tensor:
        characters, begun = batch.embedded["characters"], batch.embedded["lexicon"][:, : self.begun_width]
        inputs = torch.cat([self.positive(torch.cat([characters, begun], dim=1)), self.negative(characters)])
        encoded = batch.encoder(inputs, batch.layout.twice()).float().unflatten(0, (2, -1))
        positive, negative = F.cosine_similarity(batch.hidden.float(), encoded, dim=2) / self.temperature
        return F.softplus(negative - positive).sum()
