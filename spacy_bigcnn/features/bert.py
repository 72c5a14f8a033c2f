"""Word pieces for a pretrained Hugging Face encoder."""

import json
from dataclasses import dataclass
from typing import Self, override

import numpy as np
from numpy.random import Generator

from ..errors import InputError, import_extra
from ..specs import ModuleSpec
from ..text.folding import Folding
from ..text.texts import Texts
from .base import Arrays, Feature, Resources, array_to_text, text_to_array


@dataclass
class Bert(Feature):
    """A Hugging Face encoder's states. Its config and tokenizer are saved with the pipeline.

    :param frozen: Train none of it.
    :param layers: Keep only this many of the lowest layers.
    :param frozen_layers: Train neither the input embeddings nor this many of the lowest layers.
    :param dropout: Use the encoder's own dropout in training.
    :param int8: On a CPU, tag with 8-bit matrix products.
    """

    frozen: bool = False
    layers: int | None = None
    frozen_layers: int = 0
    dropout: bool = True
    int8: bool = False

    requirements = ("transformers>=5.27",)
    resources = ("bert",)

    @override
    def fit(self, texts: Texts, folding: Folding, resources: Resources, rng: Generator) -> Arrays:
        config, tokenizer, weights = resources.bert(self.layers)
        self.load({"config": text_to_array(config), "tokenizer": text_to_array(tokenizer)})
        return {f"transformer.{name}": weight for name, weight in weights.items()}

    @override
    def inherit(self, parent: Self, texts: Texts) -> None:
        if self.layers not in (None, parent.layers):
            raise InputError(
                "A starting pipeline's BERT keeps its layers; to change them, train from scratch."
            )
        super().inherit(parent, texts)

    @override
    def embedding(self) -> ModuleSpec:
        return ModuleSpec(
            "BertEmbedding",
            config=json.loads(array_to_text(self._state["config"])),
            frozen=self.frozen,
            frozen_layers=self.frozen_layers,
            dropout=self.dropout,
            int8=self.int8,
        )

    def __call__(
        self, texts: Texts, rng: Generator | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The arguments of `BertEmbedding.forward`. A text too long for BERT becomes several sequences."""
        sequences = [
            (start, sequence)
            for start, text in zip(texts.offsets, texts.strings())
            for first in [self._tokenizer.encode(text)]
            for sequence in (first, *first.overflowing)
        ]
        longest = max(len(sequence) for _, sequence in sequences) or 1
        pieces, attention_mask = np.zeros((2, len(sequences), longest), np.int64)
        piece_of = np.zeros(len(texts.codes), np.int64)
        for n, (start, sequence) in enumerate(sequences):
            pieces[n, : len(sequence)], attention_mask[n, : len(sequence)] = sequence.ids, 1
            for piece, (left, right) in enumerate(sequence.offsets, start=1 + n * longest):
                piece_of[start + left : start + right] = piece
        return pieces, attention_mask, piece_of

    @override
    def state(self) -> Arrays:
        return self._state

    @override
    def load(self, state: Arrays) -> None:
        self._state = state
        tokenizers = import_extra("tokenizers", extra="bert")
        self._tokenizer = tokenizers.Tokenizer.from_str(array_to_text(state["tokenizer"]))
