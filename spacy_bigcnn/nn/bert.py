from typing import Any, Self

from torch import Tensor
from torch.nn import functional as F

from ..errors import InputError, import_extra
from .embeddings import Embedding


class BertEmbedding(Embedding):
    """Gives each character the last hidden state of the word piece that holds it.

    :param config: A Hugging Face model's. The weights are left for the caller to fill.
    :param frozen: See `features.bert.Bert` for this and the other settings.
    """

    def __init__(
        self, *, config: dict[str, Any], frozen: bool, frozen_layers: int, dropout: bool, int8: bool
    ) -> None:
        super().__init__()
        transformers = import_extra("transformers", extra="bert")
        with import_extra("transformers.initialization", extra="bert").no_init_weights():
            transformer = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(**config))
        if frozen_layers and not hasattr(getattr(transformer, "encoder", None), "layer"):
            raise InputError("frozen_layers needs a model with BERT's layout of layers.")
        self.transformer = transformer.requires_grad_(not frozen)
        if frozen_layers:
            transformer.embeddings.requires_grad_(False)
            transformer.encoder.layer[:frozen_layers].requires_grad_(False)
        self.dropout, self.int8 = dropout and not frozen, int8
        self.width = transformer.config.hidden_size
        self.train()

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and self.dropout)

    def forward(self, pieces: Tensor, attended: Tensor, piece_of: Tensor) -> Tensor:
        """pieces, attended: (sequences, longest). piece_of: (chars,), 1 + the flat index, or 0 for none."""
        states = self.transformer(input_ids=pieces, attention_mask=attended).last_hidden_state
        return F.pad(states.flatten(0, 1), (0, 0, 1, 0)).index_select(0, piece_of)
