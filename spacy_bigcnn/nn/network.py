"""The whole torch network, assembled from an `Architecture`."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import MismatchedWeights
from ..model import Architecture, Model, Weights, grow_tags, tag_axes
from ..tags import count_tags
from .basics import dropout, linear, to_device
from .bert import BertEmbedding
from .catalogue import build
from .contrastive import Activations
from .crf import CRF
from .layout import Layout
from .nesting import InnerHead


class Network(nn.Module):
    """Embeddings side by side, an encoder, and a score for each tag.

    :param architecture: With its features fitted, since they decide the embeddings' sizes.
    :param n_labels: How many labels it scores.
    :param depth: How many levels of entities it finds inside the outermost.
    """

    def __init__(self, architecture: Architecture, n_labels: int, depth: int = 0) -> None:
        super().__init__()
        features = architecture.features
        embeddings = {name: build(feature.embedding()) for name, feature in features.items()}
        widths = {name: embedding.width for name, embedding in embeddings.items()}
        projections = {name: to for name, feature in features.items() if (to := feature.projected_width())}
        self.input_widths = {**widths, **projections}
        total = sum(self.input_widths.values())
        width = architecture.width or total
        self.embeddings = nn.ModuleDict(embeddings)
        self.projections = nn.ModuleDict({name: linear(widths[name], to) for name, to in projections.items()})
        self.narrowing = nn.Identity() if width == total else linear(total, width)
        self.encoder = build(architecture.encoder, input_width=width)
        self.output = linear(self.encoder.output_width, count_tags(n_labels))
        self.crf = CRF(count_tags(n_labels))
        self.inner = nn.ModuleList()
        self.deepen(depth)
        self.losses = nn.ModuleDict(
            {
                name: build(loss, widths=widths, input_width=width)
                for name, loss in architecture.losses.items()
            }
        )

    @classmethod
    def from_model(cls, model: Model, device: str) -> "Network":
        """The network of `model`, on `device`. Do not train it: on a CPU it shares `model`'s arrays."""
        # Building draws random weights, and an evaluation must not advance the generator that training uses.
        with torch.random.fork_rng(devices=[]):
            network = cls(model.architecture, len(model.labels), len(model.heads) - 1)
        try:
            network.load_state_dict(
                {n: torch.from_numpy(w).float() for n, w in model.weights.items()}, assign=True
            )
        except RuntimeError as error:
            raise MismatchedWeights from error
        return network.to(device)

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return self.output.weight.device

    def forward(
        self,
        inputs: Mapping[str, Sequence[np.ndarray]],
        lengths: np.ndarray,
        *,
        drop: float = 0,
        codes: np.ndarray | None = None,
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Emissions (chars, levels * tags), outermost level first, and the contrastive losses by name.

        :param inputs: Each feature's arrays.
        :param lengths: (texts,), in characters.
        :param drop: The dropout rate.
        :param codes: The characters' code points. Without them no loss is computed.
        """
        layout = Layout(lengths, self.device)
        embedded = {name: dropout(self.embed(name, inputs[name]), drop) for name in self.embeddings}
        parts = [self.projections[name](x) if name in self.projections else x for name, x in embedded.items()]
        hidden = self.encoder(self.narrowing(torch.cat(parts, dim=1)), layout)
        losses = {}
        if codes is not None and self.losses:
            batch = Activations(to_device(codes, self.device), embedded, hidden, layout, self.encoder)
            losses = {name: loss.weight * loss(batch) for name, loss in self.losses.items()}
        hidden = dropout(hidden, drop)
        emissions = [head.output(hidden) for head in (self, *self.inner)]
        return torch.cat(emissions, dim=1) if self.inner else emissions[0], losses

    def embed(self, name: str, arrays: Sequence[np.ndarray]) -> Tensor:
        """(chars, width): the embedding of the feature `name`, given that feature's `arrays`."""
        return self.embeddings[name](*(to_device(array, self.device) for array in arrays))

    def pretrained_parameters(self) -> set[nn.Parameter]:
        """BERT's parameters, which are fine-tuned at a learning rate of their own."""
        return {
            p
            for each in self.embeddings.values()
            if isinstance(each, BertEmbedding)
            for p in each.parameters()
        }

    def set_weights(self, weights: Weights) -> None:
        """Copy in `weights`, which may be only some of the network's."""
        with torch.no_grad():
            for name, array in weights.items():
                self.get_parameter(name).copy_(torch.from_numpy(array))

    def grow(self, n_labels: int) -> None:
        """Add tags at the end for `n_labels` in all, keeping what was learned for the others."""
        known = {name: p.numpy(force=True) for name, p in self.named_parameters() if tag_axes(name)}
        n_tags, depth, device = count_tags(n_labels), len(self.inner), self.device
        self.output, self.crf = nn.Linear(self.output.in_features, n_tags).to(device), CRF(n_tags).to(device)
        self.inner = nn.ModuleList()
        self.deepen(depth)
        self.set_weights(grow_tags(known, n_labels))

    def deepen(self, depth: int) -> None:
        """Add heads until there is one for each of `depth` levels inside the outermost."""
        while len(self.inner) < depth:
            head = InnerHead(input_width=self.output.in_features, n_tags=self.output.out_features)
            self.inner.append(head.to(self.device))
