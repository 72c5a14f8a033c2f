"""Docs with a token for each character: what the tokenizer makes and what converted corpora hold."""

import re

from spacy.tokens import Doc
from spacy.vocab import Vocab

ANNOTATED_LABELS = "spacy_bigcnn.annotated_labels"
"""Key in `Doc.user_data`: the only labels that were marked in this Doc. Others are unknown there."""

_WHITESPACE = re.compile(r"\s")
_TOKEN = re.compile(r"(\S)( ?)|(\s+)")


def make_doc(vocab: Vocab, text: str) -> Doc:
    """The tokens of spaCy's Chinese character segmenter, in linear time."""
    if not _WHITESPACE.search(text):
        return Doc(vocab, words=list(text), spaces=[False] * len(text))
    tokens = _TOKEN.findall(text)
    words = [character or whitespace for character, _, whitespace in tokens]
    return Doc(vocab, words=words, spaces=[bool(space) for _, space, _ in tokens])
