"""Reading Hugging Face models, to start a network from."""

from typing import Any

import numpy as np

from ..errors import InputError, import_extra
from ..features.base import PretrainedEncoder
from ..features.vectors import Vectors

DEFAULT_BERT = "google-bert/bert-base-chinese"
_MOST_PIECES = 512


def load_pretrained(name: str, *, layers: int | None = None) -> tuple[Any, Any]:
    """The tokenizer and the encoder of the model `name`, with only its lowest `layers` if that is given."""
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


def read_encoder(name: str, *, layers: int | None = None) -> PretrainedEncoder:
    """The model `name`, with only its lowest `layers` if given, as JSON and arrays that need no torch."""
    tokenizer, transformer = load_pretrained(name, layers=layers)
    pieces = tokenizer.backend_tokenizer
    pieces.no_padding()
    positions = getattr(transformer.config, "max_position_embeddings", _MOST_PIECES)
    # RoBERTa's family spends two of its positions on padding.
    pieces.enable_truncation(_MOST_PIECES if positions >= _MOST_PIECES else positions - 2)
    weights = {key: weight.numpy(force=True) for key, weight in transformer.named_parameters()}
    return PretrainedEncoder(transformer.config.to_json_string(use_diff=False), pieces.to_str(), weights)


def read_input_table(name: str) -> Vectors:
    """The word pieces of the model `name`, with their input embeddings."""
    tokenizer, transformer = load_pretrained(name)
    pieces = dict(sorted(tokenizer.get_vocab().items(), key=lambda item: item[1]))
    table = transformer.get_input_embeddings().weight.float().numpy(force=True)
    return Vectors(list(pieces), np.array(list(pieces.values())), table)
