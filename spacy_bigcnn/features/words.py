from collections import Counter
from dataclasses import dataclass

import numpy as np
import torch

from ..nn.embeddings import TunedEmbedding
from .base import Feature, Resources, State
from .folding import Folding
from .segmenter import Segmenter
from .texts import Texts
from .trie import Trie
from .vectors import SCALE

# Words this rare keep their pretrained vector or, if they have none, train the one for unknown words.
_RARE = 2
_UNCHANGED = 1  # the row of changes that all such words with a vector share


@dataclass
class Words(Feature):
    """The vector of the word that holds each character (BiGCNN, eq. 3)."""

    width: int

    resources = ("vectors", "most_vectors", "segmenter")

    def fit(self, texts: Texts, folding: Folding, resources: Resources) -> TunedEmbedding:
        vectors = resources.word_vectors()
        self._segmenter = resources.segmenter()
        counts = Counter(self._segmenter(texts, remember=True).strings())
        common = folding([word for word, count in counts.items() if count > _RARE])
        pretrained = folding(vectors.words)
        self._trie = Trie(pretrained + common)
        ids = self._trie.ids(common)

        # For each word, its row in either table. The last column serves an unknown word's id, -1.
        self._rows = np.zeros((2, len(self._trie) + 1), np.int32)
        self._rows[0, : len(pretrained)] = vectors.rows + 1
        self._rows[1, : len(pretrained)] = _UNCHANGED
        self._rows[1, ids] = 2 + np.arange(len(ids))

        embedding = self.embedding()
        table = vectors.resized(self.width)
        embedding.pretrained.data[1:] = torch.from_numpy(table[: len(embedding.pretrained) - 1])
        # Words without a vector start uniform, as in Ma and Hovy 2016.
        lacking = torch.from_numpy(np.unique(self._rows[1, self._rows[0] == 0]))
        embedding.change.data[lacking] = SCALE * 3**0.5 * (2 * torch.rand(len(lacking), self.width) - 1)
        return embedding

    def embedding(self) -> TunedEmbedding:
        pretrained_rows, tuned_rows = (self._rows.max(axis=1) + 1).tolist()
        return TunedEmbedding(pretrained_rows=pretrained_rows, tuned_rows=tuned_rows, width=self.width)

    def __call__(self, texts: Texts, *, training: bool) -> list[np.ndarray]:
        words = self._segmenter(texts, remember=training)
        return list(self._rows[:, np.repeat(self._trie.ids(words), words.lengths)].astype(np.int64))

    def state(self) -> State:
        segmenter = np.frombuffer(self._segmenter.serialized, np.uint8)
        return self._trie.state("words") | {"rows": self._rows, "segmenter": segmenter}

    def load(self, state: State) -> None:
        self._trie, self._rows = Trie.from_state(state, "words"), state["rows"]
        self._segmenter = Segmenter(state["segmenter"].tobytes())
