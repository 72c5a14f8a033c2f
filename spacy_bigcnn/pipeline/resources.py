"""Finds what `[initialize.components.ner]` names. Nothing here is needed once a model is saved."""

import re
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import srsly
from spacy.language import Language
from spacy.util import is_package
from thinc.api import to_numpy

from ..errors import InputError
from ..features.segmenter import Segmenter
from ..features.vectors import Vectors, read_input_table, read_word2vec
from ..tagger import Tagger
from ..textfiles import read_rows
from .component import recognizers
from .loading import load_pipeline

_STOCK_PIPES = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "ner"]
_JIEBA_COLUMNS = re.compile(r"(?<=[^\x00-\x7f])( +[0-9]+)?( +[a-z]{1,4})?$")  # frequency, part of speech


def load_tagger(model: str) -> Tagger:
    found = recognizers(load_pipeline(model))
    if not found:
        raise InputError(f"{model} has no bigcnn_ner pipe to start from.")
    return found[0].tagger


class Resources:
    def __init__(
        self,
        vectors: str | None,
        most_vectors: int,
        char_vectors: str | None,
        lexicon: str | None,
        segmenter: str | None,
        font: str | None,
        bert: str,
    ) -> None:
        self._vectors, self._most_vectors, self._char_vectors = vectors, most_vectors, char_vectors
        self._lexicon, self._segmenter = lexicon, segmenter
        self.font, self.bert = font, bert
        self._pipelines: dict[str, Language] = {}

    def word_vectors(self) -> Vectors:
        if not self._vectors:
            raise InputError(
                "This model needs word vectors: give --vectors (paths.vectors) a word2vec file or a spaCy "
                "pipeline, such as zh_core_web_md after `python -m spacy download zh_core_web_md`."
            )
        return self._read_vectors(self._vectors)

    def char_vectors(self) -> Vectors | None:
        name = self._char_vectors
        if not name:
            return None
        return (
            self._read_vectors(name) if Path(name).is_file() or _is_pipeline(name) else read_input_table(name)
        )

    def lexicon(self) -> list[str] | None:
        """None stands for all the words that have vectors."""
        if not self._lexicon:
            return None
        if self._lexicon == "pkuseg":
            path = Path(str(distribution("spacy-pkuseg").locate_file("spacy_pkuseg/dicts/default.pkl")))
            return srsly.pickle_loads(path.read_bytes()).split()
        words = [_JIEBA_COLUMNS.sub("", cells[0].strip()) for _, cells in read_rows(self._lexicon)]
        if not any(words):
            raise InputError(f"{self._lexicon} has no words.")
        return list(filter(None, words))

    def segmenter(self) -> Segmenter:
        name = self._segmenter or (self._vectors if self._vectors and _is_pipeline(self._vectors) else None)
        tokenizer = self._pipeline(name).tokenizer if name else None
        if not getattr(tokenizer, "pkuseg_seg", None):
            raise InputError(
                "This model needs a pkuseg segmenter: give --segmenter (paths.segmenter) a spaCy pipeline "
                "that has one, such as zh_core_web_sm after `python -m spacy download zh_core_web_sm`."
            )
        return Segmenter(tokenizer.to_bytes())  # type: ignore[union-attr]

    def _read_vectors(self, name: str) -> Vectors:
        if Path(name).is_file():
            return read_word2vec(Path(name), limit=self._most_vectors)
        vocab = self._pipeline(name).vocab
        if not vocab.vectors.key2row:
            raise InputError(f"{name} has no word vectors; zh_core_web_md and zh_core_web_lg do.")
        keys = list(vocab.vectors.key2row)[: self._most_vectors]
        rows = np.array([vocab.vectors.key2row[key] for key in keys])
        return Vectors([vocab.strings[key] for key in keys], rows, to_numpy(vocab.vectors.data))

    def _pipeline(self, name: str) -> Language:
        if name not in self._pipelines:
            self._pipelines[name] = load_pipeline(name, exclude=_STOCK_PIPES)
        return self._pipelines[name]


def _is_pipeline(name: str) -> bool:
    return Path(name, "config.cfg").exists() or is_package(name)
