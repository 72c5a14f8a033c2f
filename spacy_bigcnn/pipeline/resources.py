"""Finds what `[initialize.components.ner]` names. Nothing here is needed once a model is saved."""

import re
from dataclasses import dataclass, field
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import srsly
from spacy.language import Language
from spacy.util import is_package
from thinc.api import to_numpy

from ..errors import InputError
from ..features.base import PretrainedEncoder
from ..features.segmenter import Segmenter
from ..features.vectors import Vectors, read_vectors
from ..textfiles import read_rows
from .loading import load_pipeline
from .pretrained import DEFAULT_BERT, read_encoder, read_input_table

_STOCK_PIPES = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "ner"]
_JIEBA_COLUMNS = re.compile(r"(?<=[^\x00-\x7f])( +[0-9]+)?( +[a-z]{1,4})?$")  # frequency, part of speech


@dataclass
class Resources:
    """Loads what features ask for when they are fitted, as the protocol `features.base.Resources`.

    The fields are the settings of `[initialize.components.ner]`, which `Recognizer.initialize` describes.
    """

    vectors_name: str | None = None
    most_vectors: int = 1_000_000
    char_vectors_name: str | None = None
    lexicon_name: str | None = None
    segmenter_name: str | None = None
    font_path: str | None = None
    bert_name: str = DEFAULT_BERT
    _pipelines: dict[str, Language] = field(default_factory=dict)

    def font(self) -> str | None:
        """The path of the user's font. None stands for one of the system's."""
        return self.font_path

    def bert(self, layers: int | None) -> PretrainedEncoder:
        """The Hugging Face encoder, with only its lowest `layers` if that is given."""
        return read_encoder(self.bert_name, layers=layers)

    def word_vectors(self) -> Vectors:
        """The vectors of a word2vec file or a spaCy pipeline. Raises `InputError` if none was named."""
        if not self.vectors_name:
            raise InputError(
                "This model needs word vectors: give --vectors (paths.vectors) a word2vec file or a spaCy "
                "pipeline, such as zh_core_web_md after `python -m spacy download zh_core_web_md`."
            )
        return self._read_vectors(self.vectors_name)

    def char_vectors(self) -> Vectors | None:
        """The vectors of a file or a spaCy pipeline, or a Hugging Face model's input embeddings, if named."""
        name = self.char_vectors_name
        if not name:
            return None
        return (
            self._read_vectors(name) if Path(name).is_file() or _is_pipeline(name) else read_input_table(name)
        )

    def lexicon(self) -> list[str] | None:
        """The words to match, from a file or pkuseg's dictionary. None stands for all that have vectors."""
        if not self.lexicon_name:
            return None
        if self.lexicon_name == "pkuseg":
            path = Path(str(distribution("spacy-pkuseg").locate_file("spacy_pkuseg/dicts/default.pkl")))
            return srsly.pickle_loads(path.read_bytes()).split()
        words = [_JIEBA_COLUMNS.sub("", cells[0].strip()) for _, cells in read_rows(self.lexicon_name)]
        if not any(words):
            raise InputError(f"{self.lexicon_name} has no words.")
        return list(filter(None, words))

    def segmenter(self) -> Segmenter:
        """The pkuseg model of the named pipeline or, by default, of the one that the vectors come from."""
        name = self.segmenter_name or (
            self.vectors_name if self.vectors_name and _is_pipeline(self.vectors_name) else None
        )
        tokenizer = self._pipeline(name).tokenizer if name else None
        if not getattr(tokenizer, "pkuseg_seg", None):
            raise InputError(
                "This model needs a pkuseg segmenter: give --segmenter (paths.segmenter) a spaCy pipeline "
                "that has one, such as zh_core_web_sm after `python -m spacy download zh_core_web_sm`."
            )
        return Segmenter(tokenizer.to_bytes())  # type: ignore[union-attr]

    def _read_vectors(self, name: str) -> Vectors:
        if Path(name).is_file():
            return read_vectors(Path(name), limit=self.most_vectors)
        vocab = self._pipeline(name).vocab
        if not vocab.vectors.key2row:
            raise InputError(f"{name} has no word vectors; zh_core_web_md and zh_core_web_lg do.")
        keys = list(vocab.vectors.key2row)[: self.most_vectors]
        rows = np.array([vocab.vectors.key2row[key] for key in keys])
        return Vectors([vocab.strings[key] for key in keys], rows, to_numpy(vocab.vectors.data))

    def _pipeline(self, name: str) -> Language:
        if name not in self._pipelines:
            self._pipelines[name] = load_pipeline(name, exclude=_STOCK_PIPES)
        return self._pipelines[name]


def _is_pipeline(name: str) -> bool:
    return Path(name, "config.cfg").exists() or is_package(name)
