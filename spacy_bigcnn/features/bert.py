import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError, import_extra
from ..nn.bert import BertEmbedding
from .base import Feature, Resources, State, array_to_text, text_to_array
from .folding import Folding
from .texts import Texts

_MOST_PIECES = 512


def load_pretrained(name: str) -> tuple[Any, Any]:
    """The tokenizer and the encoder of a Hugging Face model."""
    transformers = import_extra("transformers", extra="bert")
    # Its report of the unused pretraining heads reads like an error.
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        return tokenizer, transformers.AutoModel.from_pretrained(name, dtype="float32")
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot load the Hugging Face model {name}: {str(error).splitlines()[0]}") from None
    finally:
        transformers.logging.set_verbosity(verbosity)


@dataclass
class Bert(Feature):
    """A Hugging Face encoder's states. Its config and tokenizer are saved with the pipeline."""

    frozen: bool = False

    requirements = ("transformers>=5.27",)

    def fit(self, texts: Texts, folding: Folding, resources: Resources) -> BertEmbedding:
        tokenizer, transformer = load_pretrained(resources.bert)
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
        return BertEmbedding(transformer=transformer, width=config.hidden_size, frozen=self.frozen)

    def embedding(self) -> BertEmbedding:
        transformers = import_extra("transformers", extra="bert")
        config = transformers.AutoConfig.for_model(**json.loads(array_to_text(self._state["config"])))
        transformer = transformers.AutoModel.from_config(config)
        return BertEmbedding(transformer=transformer, width=config.hidden_size, frozen=self.frozen)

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
