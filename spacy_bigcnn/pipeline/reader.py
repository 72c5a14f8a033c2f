"""Training data in pieces. A batch of whole documents would take too much memory, and make too few steps."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.training import Corpus, Example

from ..errors import InputError
from .component import recognizers
from .examples import to_doc, to_sample


def in_pieces(nlp: Language, examples: Iterable[Example]) -> Iterator[Example]:
    """Long examples cut where the encoder would cut them. Where other pipes learn too, they stay whole."""
    ours = recognizers(nlp)
    frozen = nlp.config["training"]["frozen_components"]
    learners = [pipe for name, pipe in nlp.pipeline if isinstance(pipe, TrainablePipe) and name not in frozen]
    for example in examples:
        pieces = ours[0].tagger.split(to_sample(example.reference)) if learners == ours != [] else []
        if len(pieces) < 2:
            yield example
        else:
            yield from (Example(nlp.make_doc(piece.text), to_doc(nlp.vocab, piece)) for piece in pieces)


@dataclass
class TrainingCorpus:
    """spaCy's reader of `.spacy` files, with its arguments, that gives long documents in pieces."""

    path: str | None
    gold_preproc: bool = False
    max_length: int = 0
    limit: int = 0
    augmenter: Callable | None = None

    def __call__(self, nlp: Language) -> Iterator[Example]:
        if self.path is None:
            raise InputError("paths.train is not set: give --paths.train a .spacy file.")
        return in_pieces(nlp, Corpus(**vars(self))(nlp))
