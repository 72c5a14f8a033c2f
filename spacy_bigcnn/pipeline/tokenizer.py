"""A tokenizer that needs no word segmenter, since the model reads characters."""

from collections.abc import Callable

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import DummyTokenizer
from spacy.vocab import Vocab

from ..chardoc import make_doc


class CharacterTokenizer(DummyTokenizer):
    """Makes Docs in `vocab` with a token for each character. It has no state to save."""

    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab

    def __call__(self, text: str) -> Doc:
        """Split `text` as `chardoc.make_doc` does."""
        return make_doc(self.vocab, text)


def _for_pipeline(nlp: Language) -> CharacterTokenizer:
    return CharacterTokenizer(nlp.vocab)


def make_tokenizer() -> Callable[[Language], CharacterTokenizer]:
    """For `[nlp.tokenizer]`: gives the function that spaCy calls to build a `CharacterTokenizer`."""
    return _for_pipeline
