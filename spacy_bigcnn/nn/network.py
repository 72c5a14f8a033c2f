from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor, nn

from ..crf.layer import CRF
from .basics import dropout, linear
from .contrastive import ContrastiveLoss, Pass
from .embeddings import Embedding
from .encoders import Encoder
from .layout import Layout

# A new label starts out all but impossible, so that adding it changes no prediction.
_NEW_TAG_BIAS = -10.0


class Network(nn.Module):
    """Embeddings side by side, an encoder, and a score for each tag.

    projections: for some features, a width to map them to first (MCL, eq. 7).
    width: what the encoder is given, if not the embeddings' total width.
    """

    def __init__(
        self,
        *,
        embeddings: Mapping[str, Embedding],
        projections: Mapping[str, int],
        width: int | None,
        encoder: Callable[..., Encoder],
        losses: Mapping[str, Callable[..., ContrastiveLoss]],
        n_tags: int,
    ) -> None:
        super().__init__()
        widths = {name: embedding.width for name, embedding in embeddings.items()}
        self.input_widths = {**widths, **projections}
        total = sum(self.input_widths.values())
        width = width or total
        self.embeddings = nn.ModuleDict(embeddings)
        self.projections = nn.ModuleDict({name: linear(widths[name], to) for name, to in projections.items()})
        self.narrowing = nn.Identity() if width == total else linear(total, width)
        self.encoder = encoder(input_width=width)
        self.output = linear(self.encoder.output_width, n_tags)
        self.crf = CRF(n_tags)
        self.losses = nn.ModuleDict(
            {name: loss(widths=widths, input_width=width) for name, loss in losses.items()}
        )

    @property
    def device(self) -> torch.device:
        return self.output.weight.device

    def forward(
        self,
        inputs: Mapping[str, Sequence[Tensor]],
        layout: Layout,
        *,
        drop: float = 0,
        codes: Tensor | None = None,
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Emissions (chars, tags), and the extra losses if the characters' `codes` are given."""
        embedded = {name: dropout(embed(*inputs[name]), drop) for name, embed in self.embeddings.items()}
        parts = [self.projections[name](x) if name in self.projections else x for name, x in embedded.items()]
        hidden = self.encoder(self.narrowing(torch.cat(parts, dim=1)), layout)
        losses = {}
        if codes is not None:
            batch = Pass(codes, embedded, hidden, layout, self.encoder)
            losses = {name: loss.weight * loss(batch) for name, loss in self.losses.items()}
        return self.output(dropout(hidden, drop)), losses

    @torch.no_grad()
    def grow(self, n_tags: int) -> None:
        """Add tags at the end, keeping what was learned for the others."""
        output, crf = nn.Linear(self.output.in_features, n_tags), CRF(n_tags)
        output.weight.zero_()
        output.bias.fill_(_NEW_TAG_BIAS)
        for old, new in ((self.output, output), (self.crf, crf)):
            for known, grown in zip(old.parameters(), new.to(self.device).parameters()):
                grown[tuple(map(slice, known.shape))] = known
        self.output, self.crf = output, crf
