"""Embeddings of how a character is written. Each sees a batch's distinct characters once."""

import torch
from torch import Tensor, nn

from ..features.vectors import SCALE
from .basics import init_convolution, run_lstm
from .embeddings import Embedding


class GlyphEmbedding(Embedding):
    """A 3×3 convolution with `width` filters over the bitmap, max-pooled (BiGCNN, eq. 4)."""

    def __init__(self, *, width: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(1, width, kernel_size=3)
        init_convolution(self.convolution, keep=1)
        self.width = width

    @torch.no_grad()
    def standardize(self, bitmaps: Tensor, inverse: Tensor) -> None:
        """Shift and scale the convolution so that its output has mean 0 and the word vectors' scale.

        Most characters contain nearly every 3×3 patch. So the maximum is large and much the same for all of
        them, and it would otherwise outweigh the other features.

        :param bitmaps: With `inverse`, the training text as `forward` takes it.
        """
        output = self(bitmaps, torch.arange(len(bitmaps)))
        frequencies = torch.bincount(inverse, minlength=len(bitmaps)) / len(inverse)
        mean = frequencies @ output
        deviation = (frequencies @ (output - mean).square()).mean().sqrt()
        gain = SCALE / deviation.clamp(min=SCALE / 10)  # A text of one character has no deviation.
        self.convolution.weight *= gain
        assert self.convolution.bias is not None
        self.convolution.bias.sub_(mean).mul_(gain)

    def forward(self, bitmaps: Tensor, inverse: Tensor) -> Tensor:
        """(distinct, side, side), (chars,) -> (chars, width)

        :param inverse: Each character's index among the distinct ones.
        """
        # There are only 512 binary 3×3 patches. So it is cheaper to convolve each once, and to take for
        # each bitmap the maximum over the patches that it contains.
        pixels = bitmaps.short()
        rows = pixels[:, :, :-2] + 2 * pixels[:, :, 1:-1] + 4 * pixels[:, :, 2:]
        patch_ids = (rows[:, :-2] + 8 * rows[:, 1:-1] + 64 * rows[:, 2:]).flatten(1).long()
        absent = torch.full((len(bitmaps), 512), -torch.inf, device=bitmaps.device).scatter_(1, patch_ids, 0)
        patches = (
            torch.arange(512, device=bitmaps.device)[:, None] >> torch.arange(9, device=bitmaps.device)
        ) & 1
        responses = self.convolution(patches.view(512, 1, 3, 3).float()).flatten(1).float()
        strongest = (absent[:, None, :] + responses.detach().T.contiguous()).max(dim=2).indices
        return responses.gather(0, strongest).index_select(0, inverse)


class RadicalEmbedding(Embedding):
    """The last state of an LSTM over the character's components (BiGCNN, §3.6).

    :param n_radicals: How many different components there are, counting 0 for none.
    :param width: Of a component's vector and of the LSTM.
    """

    def __init__(self, *, n_radicals: int, width: int) -> None:
        super().__init__()
        self.radicals = nn.Embedding(n_radicals, width)
        self.lstm = nn.LSTM(width, width, batch_first=True)
        self.width = width

    def forward(self, radicals: Tensor, lengths: Tensor, inverse: Tensor) -> Tensor:
        """(distinct, longest), (distinct,), (chars,) -> (chars, width)

        :param radicals: The ids of each distinct character's components, padded beyond its `lengths`.
        :param inverse: Each character's index among the distinct ones.
        """
        states = run_lstm(self.lstm, self.radicals(radicals))
        return states[torch.arange(len(lengths), device=lengths.device), lengths - 1].index_select(0, inverse)
