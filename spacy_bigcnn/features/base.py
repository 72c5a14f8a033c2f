"""What every feature implements, and the types that features share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np
from numpy.random import Generator

from ..specs import ModuleSpec
from ..text.folding import Folding
from ..text.texts import Texts
from .segmenter import Segmenter
from .vectors import Vectors

Arrays = dict[str, np.ndarray]


class Bags(NamedTuple):
    """The input of an embedding bag: for each bag, the table rows to sum and their weights.

    :param rows: (entries,) int64.
    :param offsets: (bags + 1,) int64. Bag `n` holds entries `offsets[n]:offsets[n + 1]`; an empty one sums
        to zero.
    :param weights: (entries,) float32.
    """

    rows: np.ndarray
    offsets: np.ndarray
    weights: np.ndarray

    @classmethod
    def single(cls, rows: np.ndarray) -> "Bags":
        """A bag for each of the `rows`, with weight 1: a plain embedding lookup."""
        return cls(rows, np.arange(len(rows) + 1), np.ones(len(rows), np.float32))


class PretrainedEncoder(NamedTuple):
    """A Hugging Face model: its `config` and `tokenizer` as JSON, and its `weights` by name."""

    config: str
    tokenizer: str
    weights: Arrays


class Resources(Protocol):
    """What features may ask for when they are fitted. A missing one raises, saying how to get it."""

    def word_vectors(self) -> Vectors:
        """Pretrained vectors of words."""

    def char_vectors(self) -> Vectors | None:
        """Pretrained vectors of characters, if any were given."""

    def lexicon(self) -> list[str] | None:
        """The words to match. None stands for all that have vectors."""

    def segmenter(self) -> Segmenter:
        """A word segmenter."""

    def font(self) -> str | None:
        """The path of a font. None stands for one of the system's."""

    def bert(self, layers: int | None) -> PretrainedEncoder:
        """A pretrained encoder, with only its lowest `layers` if that is given."""


@dataclass
class Feature(ABC):
    """Turns folded text into arrays for an embedding. Its fields are its settings in the config."""

    requirements: ClassVar[Sequence[str]] = ()  # what tagging needs beyond torch
    resources: ClassVar[Sequence[str]] = ()  # the settings of `[initialize.components.ner]` that `fit` reads
    gives_bags: ClassVar[bool] = False  # whether its arrays are `Bags` of rows of one table

    def projected_width(self) -> int | None:
        """A width to map the embedding to, if any."""
        return None

    @abstractmethod
    def fit(self, texts: Texts, folding: Folding, resources: Resources, rng: Generator) -> Arrays:
        """Learn from the folded training `texts`, and return the embedding's initial weights by name.

        :param folding: The model's, to fold word lists as the texts were.
        :param resources: Where to get pretrained vectors and the like.
        :param rng: For random initial weights.
        """

    def inherit(self, parent: Self, texts: Texts) -> None:
        """In place of `fit`, take what `parent`, the starting pipeline's feature, has learned.

        :param texts: The folded training texts, for what must be learned again because a setting differs.
        """
        self.load(parent.state())

    @abstractmethod
    def embedding(self) -> ModuleSpec:
        """The torch module that takes this feature's arrays."""

    @abstractmethod
    def __call__(self, texts: Texts, rng: Generator | None = None) -> Sequence[np.ndarray]:
        """The embedding's arguments for folded `texts`. `rng` is given in training, for dropout."""

    @abstractmethod
    def state(self) -> Arrays:
        """What `fit` has learned, to be saved."""

    @abstractmethod
    def load(self, state: Arrays) -> None:
        """Restore what `state` returned, in place of `fit`."""


def text_to_array(text: str) -> np.ndarray:
    """UTF-8 bytes, since a state holds only arrays."""
    return np.frombuffer(text.encode(), np.uint8)


def array_to_text(array: np.ndarray) -> str:
    """The inverse of `text_to_array`."""
    return array.tobytes().decode()
