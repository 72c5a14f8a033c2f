"""Embeddings. Each maps one feature's arrays to `(chars, width)`."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .basics import linear


class Embedding(nn.Module):
    width: int


class TableEmbedding(Embedding):
    """Sums table rows into `sets` bags a character, and sets those side by side.

    In training, each entry is left out with probability `drop`, so that the network learns what
    to do without it.
    """

    def __init__(
        self, *, rows: int, width: int, sets: int = 1, frozen: bool = False, drop: float = 0
    ) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(rows, width), requires_grad=not frozen)
        self.width = width * sets
        self.drop = drop

    def forward(self, rows: Tensor, offsets: Tensor, weights: Tensor) -> Tensor:
        if self.training and self.drop:
            weights = weights * (torch.rand_like(weights) >= self.drop)
        pooled = F.embedding_bag(
            rows, self.weight, offsets, mode="sum", per_sample_weights=weights, include_last_offset=True
        )
        return pooled.view(-1, self.width)


class MlpEmbedding(TableEmbedding):
    """One row a character, then ReLU and a linear map (MCL, eq. 8)."""

    def __init__(self, *, rows: int, width: int, drop: float = 0) -> None:
        super().__init__(rows=rows, width=width, drop=drop)
        self.mlp = nn.Sequential(nn.ReLU(), linear(width, width))

    def forward(self, rows: Tensor, offsets: Tensor, weights: Tensor) -> Tensor:
        return self.mlp(super().forward(rows, offsets, weights))


class TunedEmbedding(Embedding):
    """Pretrained vectors, fine-tuned (BiGCNN, eq. 3).

    Only words of the training text can move, and words that share a row of a pruned table must move
    apart, so the table stays fixed and a small one holds the changes. Row 0 of each is "no such word".
    """

    def __init__(self, *, pretrained_rows: int, tuned_rows: int, width: int) -> None:
        super().__init__()
        self.pretrained = nn.Parameter(torch.zeros(pretrained_rows, width), requires_grad=False)
        self.change = nn.Parameter(torch.zeros(tuned_rows, width))
        self.width = width

    def forward(self, pretrained_rows: Tensor, tuned_rows: Tensor) -> Tensor:
        return F.embedding(pretrained_rows, self.pretrained) + F.embedding(tuned_rows, self.change)
