from collections.abc import Callable

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import DummyTokenizer
from spacy.vocab import Vocab

from ..chardoc import make_doc


class CharacterTokenizer(DummyTokenizer):
    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab

    def __call__(self, text: str) -> Doc:
        return make_doc(self.vocab, text)


def _for_pipeline(nlp: Language) -> CharacterTokenizer:
    return CharacterTokenizer(nlp.vocab)


def make_tokenizer() -> Callable[[Language], CharacterTokenizer]:
    return _for_pipeline
