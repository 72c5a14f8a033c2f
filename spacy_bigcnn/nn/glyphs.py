"""Embeddings of how a character is written. Each sees a batch's distinct characters once."""

import torch
from torch import Tensor, nn

from ..features.vectors import SCALE
from .basics import init_convolution, run_lstm
from .embeddings import Embedding


class GlyphEmbedding(Embedding):
    """A 3×3 convolution over the bitmap, max-pooled (BiGCNN, eq. 4)."""

    def __init__(self, *, width: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(1, width, kernel_size=3)
        init_convolution(self.convolution, keep=1)
        self.width = width

    @torch.no_grad()
    def standardize(self, bitmaps: Tensor, which: Tensor) -> None:
        """Shift and scale the convolution to give this text outputs of mean 0 and the word vectors' size.

        Most characters contain nearly every 3×3 patch. So the maximum is large and much the same for
        all of them, and left like that it drowns the other features.
        """
        output = self(bitmaps, torch.arange(len(bitmaps)))
        shares = torch.bincount(which, minlength=len(bitmaps)) / len(which)
        mean = shares @ output
        deviation = (shares @ (output - mean).square()).mean().sqrt()
        gain = SCALE / deviation.clamp(min=SCALE / 10)  # A text of one character has no deviation.
        self.convolution.weight *= gain
        assert self.convolution.bias is not None
        self.convolution.bias.sub_(mean).mul_(gain)

    def forward(self, bitmaps: Tensor, which: Tensor) -> Tensor:
        """(distinct, side, side), (chars,) -> (chars, width)"""
        # A binary bitmap has at most 512 kinds of patch, and the maximum depends only on which occur.
        pixels = bitmaps.short()
        rows = pixels[:, :, :-2] + 2 * pixels[:, :, 1:-1] + 4 * pixels[:, :, 2:]
        kinds = (rows[:, :-2] + 8 * rows[:, 1:-1] + 64 * rows[:, 2:]).flatten(1).long()
        absent = torch.full((len(bitmaps), 512), -torch.inf, device=bitmaps.device).scatter_(1, kinds, 0)
        patches = (
            torch.arange(512, device=bitmaps.device)[:, None] >> torch.arange(9, device=bitmaps.device)
        ) & 1
        responses = self.convolution(patches.view(512, 1, 3, 3).float()).flatten(1).float()
        strongest = (absent[:, None, :] + responses.detach().T.contiguous()).max(dim=2).indices
        return responses.gather(0, strongest).index_select(0, which)


class RadicalEmbedding(Embedding):
    """The last state of an LSTM over the character's components (BiGCNN, §3.6)."""

    def __init__(self, *, n_radicals: int, width: int) -> None:
        super().__init__()
        self.radicals = nn.Embedding(n_radicals, width)
        self.lstm = nn.LSTM(width, width, batch_first=True)
        self.width = width

    def forward(self, radicals: Tensor, lengths: Tensor, which: Tensor) -> Tensor:
        """(distinct, longest), (distinct,), (chars,) -> (chars, width)"""
        states = run_lstm(self.lstm, self.radicals(radicals))
        return states[torch.arange(len(lengths), device=lengths.device), lengths - 1].index_select(0, which)
