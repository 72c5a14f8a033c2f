"""A pretrained Hugging Face encoder as one of the network's embeddings."""

from typing import Any, Self

from torch import Tensor
from torch.nn import functional as F

from ..errors import InputError, import_extra
from .embeddings import Embedding


class BertEmbedding(Embedding):
    """Gives each character the last hidden state of the word piece that holds it.

    `features.bert.Bert` explains the settings `frozen`, `frozen_layers`, `dropout` and `int8`.

    :param config: The Hugging Face model's config. The caller loads the weights afterwards.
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
        """Set the training `mode`, but stay in evaluation mode if BERT's own dropout is turned off."""
        return super().train(mode and self.dropout)

    def forward(self, pieces: Tensor, attention_mask: Tensor, piece_of: Tensor) -> Tensor:
        """(sequences, longest), (sequences, longest), (chars,) -> (chars, width)

        :param pieces: Word-piece ids, padded.
        :param attention_mask: 1 for a word piece and 0 for padding.
        :param piece_of: For each character, 1 + its piece's index in the flattened `pieces`; or 0 if the
            tokenizer dropped it, which gives a zero vector.
        """
        states = self.transformer(input_ids=pieces, attention_mask=attention_mask).last_hidden_state
        return F.pad(states.flatten(0, 1), (0, 0, 1, 0)).index_select(0, piece_of)
