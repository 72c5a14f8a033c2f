"""Pretrained word vectors for characters, by way of a word segmenter."""

from collections import Counter
from dataclasses import dataclass
from typing import override

import numpy as np
from numpy.random import Generator

from ..specs import ModuleSpec
from ..text.folding import Folding
from ..text.texts import Texts
from ..text.trie import Trie
from .base import Arrays, Feature, Resources
from .segmenter import Segmenter
from .vectors import SCALE

# A rare word gets no trained offset of its own in `TunedEmbedding`. Those that have a pretrained vector
# share the offset in `_RARE_ROW`, and the others share row 0, which trains it for unknown words.
_MAX_RARE_COUNT = 2
_RARE_ROW = 1


@dataclass
class Words(Feature):
    """The vector of the word that holds each character (BiGCNN, eq. 3).

    :param width: The pretrained vectors are reduced or padded to this.
    """

    width: int

    requirements = ("spacy-pkuseg>=1.0",)
    resources = ("vectors", "most_vectors", "segmenter")

    @override
    def fit(self, texts: Texts, folding: Folding, resources: Resources, rng: Generator) -> Arrays:
        vectors = resources.word_vectors()
        self._segmenter = resources.segmenter()
        counts = Counter(self._segmenter(texts, cache=True).strings())
        common = folding([word for word, count in counts.items() if count > _MAX_RARE_COUNT])
        pretrained = folding(vectors.words)
        self._trie = Trie(pretrained + common)
        ids = self._trie.ids(common)

        # Each word's row among the pretrained vectors and among the offsets.
        # An unknown word has the id -1, which picks the extra last column.
        self._rows = np.zeros((2, len(self._trie) + 1), np.int32)
        self._rows[0, : len(pretrained)] = vectors.rows + 1
        self._rows[1, : len(pretrained)] = _RARE_ROW
        self._rows[1, ids] = 2 + np.arange(len(ids))

        pretrained_rows, tuned_rows = self._rows.max(axis=1) + 1
        table = np.pad(vectors.resized(self.width)[: pretrained_rows - 1], ((1, 0), (0, 0)))
        change = np.zeros((tuned_rows, self.width), np.float32)
        # Words without a vector start uniform, as in Ma and Hovy 2016.
        missing = np.unique(self._rows[1, self._rows[0] == 0])
        change[missing] = SCALE * 3**0.5 * rng.uniform(-1, 1, (len(missing), self.width))
        return {"pretrained": table, "change": change}

    @override
    def embedding(self) -> ModuleSpec:
        pretrained_rows, tuned_rows = (self._rows.max(axis=1) + 1).tolist()
        return ModuleSpec(
            "TunedEmbedding", pretrained_rows=pretrained_rows, tuned_rows=tuned_rows, width=self.width
        )

    def __call__(self, texts: Texts, rng: Generator | None = None) -> list[np.ndarray]:
        """The rows of each character's word in the two tables of `TunedEmbedding`, each (chars,)."""
        words = self._segmenter(texts, cache=rng is not None)
        return list(self._rows[:, np.repeat(self._trie.ids(words), words.lengths)].astype(np.int64))

    @override
    def state(self) -> Arrays:
        segmenter = np.frombuffer(self._segmenter.serialized, np.uint8)
        return self._trie.state("words") | {"rows": self._rows, "segmenter": segmenter}

    @override
    def load(self, state: Arrays) -> None:
        self._trie, self._rows = Trie.from_state(state, "words"), state["rows"]
        self._segmenter = Segmenter(state["segmenter"].tobytes())
