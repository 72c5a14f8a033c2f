"""The head that finds entities inside entities."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ..decoding.nesting import lay_out
from ..samples import Sample
from ..tags import OUTSIDE
from .basics import linear, to_device
from .crf import CRF

# O starts with a high score, so that a barely trained head finds nothing, which is usually right.
_OUTSIDE_BIAS = 4.0


class InnerHead(nn.Module):
    """Scores the tags of one depth, over the characters of each entity one level up.

    :param input_width: Of the encoder's output.
    :param n_tags: As many as the outermost level has.
    """

    def __init__(self, *, input_width: int, n_tags: int) -> None:
        super().__init__()
        self.output = linear(input_width, n_tags)
        self.output.bias.data[OUTSIDE] = _OUTSIDE_BIAS
        self.parent_bias = nn.Parameter(torch.zeros(n_tags, n_tags))
        self.crf = CRF(n_tags)

    def loss(
        self, emissions: Tensor, parents: np.ndarray, contents: Sequence[Sample], labels: Sequence[str]
    ) -> Tensor:
        """The CRF's loss inside the gold entities one level up.

        :param emissions: (chars, tags), this head's scores for the whole batch.
        :param parents: Rows (start, end, label index) in the batch.
        :param contents: For each parent, its text and the entities directly inside it.
        :param labels: The model's, in the order of their tags.
        """
        *indices, offsets = lay_out(parents)
        rows, tags = (to_device(each, emissions.device) for each in indices)
        scores = emissions.index_select(0, rows) + self.parent_bias.index_select(0, tags)
        return self.crf.loss(scores, np.concatenate([sample.allowed(labels) for sample in contents]), offsets)
