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


@dataclass
class Words(Feature):
    """The vector of the word that holds each character (BiGCNN, eq. 3)."""

    width: int

    def fit(self, texts: Texts, folding: Folding, resources: Resources) -> TunedEmbedding:
        vectors = resources.word_vectors()
        self._segmenter = resources.segmenter()
        self._pretrained, self._rows = Trie(folding(vectors.words)), np.append(vectors.rows + 1, 0)
        self._seen = Trie(folding(sorted(set(self._segmenter(texts, remember=True).strings()))))
        embedding = self.embedding()
        table = vectors.resized(self.width)
        embedding.pretrained.data[1:] = torch.from_numpy(table[: len(embedding.pretrained) - 1])
        # Training words without a vector start uniform, as in Ma and Hovy 2016.
        lacking = torch.from_numpy(np.flatnonzero(self._pretrained.ids(self._seen.words) < 0) + 1)
        embedding.change.data[lacking] = torch.empty(len(lacking), self.width).uniform_(-1, 1) * (
            SCALE * 3**0.5
        )
        return embedding

    def embedding(self) -> TunedEmbedding:
        return TunedEmbedding(
            pretrained_rows=int(self._rows.max()) + 1, tuned_rows=len(self._seen) + 1, width=self.width
        )

    def __call__(self, texts: Texts, *, training: bool) -> tuple[np.ndarray, np.ndarray]:
        words = self._segmenter(texts, remember=training)
        # An unknown word's id, -1, leads to row 0 of both tables.
        pretrained, tuned = self._rows[self._pretrained.ids(words)], self._seen.ids(words) + 1
        return np.repeat(pretrained, words.lengths).astype(np.int64), np.repeat(tuned, words.lengths)

    def state(self) -> State:
        return {
            **self._pretrained.state("pretrained"),
            **self._seen.state("seen"),
            "rows": self._rows.astype(np.int32),
            "segmenter": np.frombuffer(self._segmenter.serialized, np.uint8),
        }

    def load(self, state: State) -> None:
        self._pretrained, self._seen = Trie.from_state(state, "pretrained"), Trie.from_state(state, "seen")
        self._rows, self._segmenter = state["rows"], Segmenter(state["segmenter"].tobytes())
