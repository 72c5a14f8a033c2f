import json
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..errors import InputError, import_extra
from ..nn.bert import BertEmbedding
from .base import Feature, Resources, State, array_to_text, text_to_array
from .folding import Folding
from .texts import Texts

_MOST_PIECES = 512


def load_pretrained(name: str, *, layers: int | None = None) -> tuple[Any, Any]:
    """The tokenizer and the encoder of a Hugging Face model."""
    transformers = import_extra("transformers", extra="bert")
    # Its report of the unused pretraining heads reads like an error.
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        config = transformers.AutoConfig.from_pretrained(name)
        if layers and layers > config.num_hidden_layers:
            raise ValueError(f"it has only {config.num_hidden_layers} layers")
        config.num_hidden_layers = layers or config.num_hidden_layers
        return tokenizer, transformers.AutoModel.from_pretrained(name, config=config, dtype="float32")
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot load the Hugging Face model {name}: {str(error).splitlines()[0]}") from None
    finally:
        transformers.logging.set_verbosity(verbosity)


@dataclass
class Bert(Feature):
    """A Hugging Face encoder's states. Its config and tokenizer are saved with the pipeline.

    frozen: train none of it.
    layers: keep only this many of the lowest layers.
    frozen_layers: train neither the input table nor this many of the lowest layers.
    dropout: use the encoder's own dropout in training.
    int8: on a CPU, tag with 8-bit products.
    """

    frozen: bool = False
    layers: int | None = None
    frozen_layers: int = 0
    dropout: bool = True
    int8: bool = False

    requirements = ("transformers>=5.27",)
    resources = ("bert",)

    def fit(self, texts: Texts, folding: Folding, resources: Resources) -> BertEmbedding:
        tokenizer, transformer = load_pretrained(resources.bert, layers=self.layers)
        config = transformer.config
        pieces = tokenizer.backend_tokenizer
        pieces.no_padding()
        positions = getattr(config, "max_position_embeddings", _MOST_PIECES)
        # RoBERTa's family spends two of its positions on padding.
        pieces.enable_truncation(_MOST_PIECES if positions >= _MOST_PIECES else positions - 2)
        self.load(
            {
                "config": text_to_array(config.to_json_string(use_diff=False)),
                "tokenizer": text_to_array(pieces.to_str()),
            }
        )
        return self._wrap(transformer)

    def inherit(self, parent: Self, texts: Texts) -> None:
        if self.layers not in (None, parent.layers):
            raise InputError(
                "A starting pipeline's BERT keeps its layers; to change them, train from scratch."
            )
        super().inherit(parent, texts)

    def embedding(self) -> BertEmbedding:
        transformers = import_extra("transformers", extra="bert")
        config = transformers.AutoConfig.for_model(**json.loads(array_to_text(self._state["config"])))
        return self._wrap(transformers.AutoModel.from_config(config))

    def _wrap(self, transformer: Any) -> BertEmbedding:
        if self.frozen_layers and not hasattr(getattr(transformer, "encoder", None), "layer"):
            raise InputError("frozen_layers needs a model with BERT's layout of layers.")
        return BertEmbedding(
            transformer=transformer,
            frozen=self.frozen,
            frozen_layers=self.frozen_layers,
            dropout=self.dropout,
            int8=self.int8,
        )

    def __call__(self, texts: Texts, *, training: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sequences = [
            (start, sequence)
            for start, text in zip(texts.offsets, texts.strings())
            for first in [self._tokenizer.encode(text)]
            for sequence in (first, *first.overflowing)
        ]
        longest = max(len(sequence) for _, sequence in sequences) or 1
        pieces, attended = np.zeros((2, len(sequences), longest), np.int64)
        piece_of = np.zeros(len(texts.codes), np.int64)
        for n, (start, sequence) in enumerate(sequences):
            pieces[n, : len(sequence)], attended[n, : len(sequence)] = sequence.ids, 1
            for piece, (left, right) in enumerate(sequence.offsets, start=1 + n * longest):
                piece_of[start + left : start + right] = piece
        return pieces, attended, piece_of

    def state(self) -> State:
        return self._state

    def load(self, state: State) -> None:
        self._state = state
        tokenizers = import_extra("tokenizers", extra="bert")
        self._tokenizer = tokenizers.Tokenizer.from_str(array_to_text(state["tokenizer"]))
