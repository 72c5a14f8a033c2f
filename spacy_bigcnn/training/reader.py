"""The readers of `[corpora.train]`."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.training import Corpus, Example

from ..errors import InputError
from ..pipeline.component import recognizers
from ..pipeline.examples import to_doc, to_sample
from ..samples import Sample
from ..tags import Entity


def in_pieces(nlp: Language, examples: Iterable[Example]) -> Iterator[Example]:
    """Long examples cut where the encoder would cut them.

    A batch of whole documents would take too much memory, and make too few steps. Where other pipes
    learn too, examples stay whole, since pieces carry only entities.
    """
    ner_pipes = recognizers(nlp)
    frozen = nlp.config["training"]["frozen_components"]
    learners = [pipe for name, pipe in nlp.pipeline if isinstance(pipe, TrainablePipe) and name not in frozen]
    for example in examples:
        pieces = ner_pipes[0].split(to_sample(example.reference)) if learners == ner_pipes != [] else []
        if len(pieces) < 2:
            yield example
        else:
            yield from (Example(nlp.make_doc(piece.text), to_doc(nlp.vocab, piece)) for piece in pieces)


@dataclass
class TrainingCorpus:
    """Reads `.spacy` files as `spacy.Corpus.v1` does, with its arguments, but cuts up long documents."""

    path: str | None
    gold_preproc: bool = False
    max_length: int = 0
    limit: int = 0
    augmenter: Callable | None = None

    def __call__(self, nlp: Language) -> Iterator[Example]:
        """The examples, tokenised by `nlp` and cut as `in_pieces` does."""
        if self.path is None:
            raise InputError("paths.train is not set: give --paths.train a .spacy file.")
        return in_pieces(nlp, Corpus(**vars(self))(nlp))


@dataclass
class TaughtCorpus:
    """A student's training data: the gold corpus at `path`, and the file `taught` from `label_text`."""

    path: str
    taught: str

    def __call__(self, nlp: Language) -> Iterator[Example]:
        """The gold examples and then the teachers', tokenised by `nlp`."""
        yield from TrainingCorpus(self.path)(nlp)
        with Path(self.taught).open(encoding="utf-8") as file:
            for row in map(json.loads, file):
                yield Example(nlp.make_doc(row["text"]), to_doc(nlp.vocab, _to_sample(row)))


def _to_sample(row: Mapping[str, Any]) -> Sample:
    if "soft" in row:
        return Sample(row["text"], (), soft=[(Entity(*span), p) for *span, p in row["soft"]])
    return Sample(row["text"], [Entity(*span) for span in row["entities"]], row["unknown"], row.get("only"))
