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

# Words this rare, if they have no vector, train the one vector that all unknown words share.
_RARE = 2


@dataclass
class Words(Feature):
    """The vector of the word that holds each character (BiGCNN, eq. 3).

    Words that share a pretrained vector, as in spaCy's pruned tables, are fine-tuned together.
    """

    width: int

    def fit(self, texts: Texts, folding: Folding, resources: Resources) -> TunedEmbedding:
        vectors = resources.word_vectors()
        self._segmenter = resources.segmenter()
        counts = Counter(self._segmenter(texts, remember=True).strings())
        seen = folding(list(counts))
        pretrained = folding(vectors.words)
        ids = Trie.of(pretrained).ids(seen)
        lacking = seen.select((ids < 0) & (np.array(list(counts.values())) > _RARE))
        self._trie = Trie.of(pretrained + lacking)

        seen_rows = np.unique(vectors.rows[ids[ids >= 0]])
        tuned_rows = np.zeros(len(vectors.table), np.int32)
        tuned_rows[seen_rows] = 1 + len(lacking) + np.arange(len(seen_rows))
        # For each word, its row in either table. The last column serves an unknown word's id, -1.
        self._rows = np.zeros((2, len(self._trie) + 1), np.int32)
        self._rows[:, : len(pretrained)] = vectors.rows + 1, tuned_rows[vectors.rows]
        self._rows[1, len(pretrained) : -1] = 1 + np.arange(len(lacking))

        embedding = self.embedding()
        table = vectors.resized(self.width)
        embedding.pretrained.data[1:] = torch.from_numpy(table[: len(embedding.pretrained) - 1])
        # Training words without a vector start uniform, as in Ma and Hovy 2016.
        embedding.change.data[: 1 + len(lacking)].uniform_(-SCALE * 3**0.5, SCALE * 3**0.5)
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
