"""Embeddings. Each maps one feature's arrays to `(chars, width)`."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .basics import linear


class Embedding(nn.Module):
    """The base class. A subclass sets `width`, the size of its output for one character."""

    width: int


class TableEmbedding(Embedding):
    """An embedding bag: weighted sums of table rows, `sets` of them a character, concatenated.

    :param rows: How many rows the table has.
    :param width: Of the table. The output is `sets` times as wide.
    :param frozen: Do not train the table.
    :param drop: In training, the probability of leaving each entry out of its bag, so that the network
        learns to do without it.
    """

    def __init__(
        self, *, rows: int, width: int, sets: int = 1, frozen: bool = False, drop: float = 0
    ) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(rows, width), requires_grad=not frozen)
        self.width = width * sets
        self.drop = drop

    def forward(self, rows: Tensor, offsets: Tensor, weights: Tensor) -> Tensor:
        """(entries,), (chars * sets + 1,), (entries,) -> (chars, sets * width); see `features.base.Bags`."""
        if self.training and self.drop:
            weights = weights * (torch.rand_like(weights) >= self.drop)
        pooled = F.embedding_bag(
            rows, self.weight, offsets, mode="sum", per_sample_weights=weights, include_last_offset=True
        )
        return pooled.view(-1, self.width)


class MlpEmbedding(TableEmbedding):
    """One row a character, then ReLU and a linear map (MCL, eq. 8). Arguments as for `TableEmbedding`."""

    def __init__(self, *, rows: int, width: int, drop: float = 0) -> None:
        super().__init__(rows=rows, width=width, drop=drop)
        self.mlp = nn.Sequential(nn.ReLU(), linear(width, width))

    def forward(self, rows: Tensor, offsets: Tensor, weights: Tensor) -> Tensor:
        """(chars,), (chars + 1,), (chars,) -> (chars, width)"""
        return self.mlp(super().forward(rows, offsets, weights))


class TunedEmbedding(Embedding):
    """Pretrained word vectors, fine-tuned (BiGCNN, eq. 3), as a frozen vector plus a trained offset.

    Only words of the training text get gradients, so the table of offsets is small. It also lets words that
    share a row of pruned vectors learn different embeddings. Row 0 of each table is for unknown words.

    :param pretrained_rows: The size of the frozen table.
    :param tuned_rows: The size of the table of offsets.
    """

    def __init__(self, *, pretrained_rows: int, tuned_rows: int, width: int) -> None:
        super().__init__()
        self.pretrained = nn.Parameter(torch.zeros(pretrained_rows, width), requires_grad=False)
        self.change = nn.Parameter(torch.zeros(tuned_rows, width))
        self.width = width

    def forward(self, pretrained_rows: Tensor, tuned_rows: Tensor) -> Tensor:
        """Each character's word's row in either table: (chars,), (chars,) -> (chars, width)"""
        return F.embedding(pretrained_rows, self.pretrained) + F.embedding(tuned_rows, self.change)
