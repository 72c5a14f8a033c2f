from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Protocol, Self

import numpy as np

from ..nn.embeddings import Embedding
from .folding import Folding
from .segmenter import Segmenter
from .texts import Texts
from .vectors import Vectors

State = dict[str, np.ndarray]


class Resources(Protocol):
    """What features may ask for when they are fitted. A missing one raises, saying how to get it."""

    font: str | None
    bert: str

    def word_vectors(self) -> Vectors: ...
    def char_vectors(self) -> Vectors | None: ...
    def lexicon(self) -> list[str] | None: ...
    def segmenter(self) -> Segmenter: ...


class Feature(ABC):
    """Settings from the config, then state from `fit` or `load`, then a function of folded text."""

    projection: int | None = None  # a width to map the embedding to
    requirements: Sequence[str] = ()  # what tagging needs beyond a plain install
    resources: Sequence[str] = ()  # the settings of `[initialize.components.ner]` that `fit` reads

    @abstractmethod
    def fit(self, texts: Texts, folding: Folding, resources: Resources) -> Embedding:
        """Learn from the training text, and return the embedding with its starting weights."""

    def inherit(self, parent: Self, texts: Texts) -> None:
        """In place of `fit`, take what a starting pipeline's feature has learned."""
        self.load(parent.state())

    @abstractmethod
    def embedding(self) -> Embedding:
        """A module of the right shape, for saved weights to be loaded into."""

    @abstractmethod
    def __call__(self, texts: Texts, *, training: bool) -> Sequence[np.ndarray]:
        """The embedding's arguments."""

    @abstractmethod
    def state(self) -> State: ...

    @abstractmethod
    def load(self, state: State) -> None: ...


def text_to_array(text: str) -> np.ndarray:
    return np.frombuffer(text.encode(), np.uint8)


def array_to_text(array: np.ndarray) -> str:
    return array.tobytes().decode()
