"""Docs with a token for each character: what the tokenizer makes and what converted corpora hold."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from spacy.tokens import Doc
from spacy.vocab import Vocab

ANNOTATED_LABELS = "spacy_bigcnn.annotated_labels"
"""Key in `Doc.user_data`: the only labels that were marked in this Doc. Others are unknown there."""

_WHITESPACE = re.compile(r"\s")
_TOKEN = re.compile(r"(\S)( ?)|(\s+)")


def make_doc(vocab: Vocab, text: str) -> Doc:
    """Tokenise `text` as spaCy's Chinese character segmenter does, but in linear time."""
    if not _WHITESPACE.search(text):
        return Doc(vocab, words=list(text), spaces=[False] * len(text))
    tokens = _TOKEN.findall(text)
    words = [character or whitespace for character, _, whitespace in tokens]
    return Doc(vocab, words=words, spaces=[bool(space) for _, space, _ in tokens])


def unknown_stretches(doc: Doc) -> list[tuple[int, int]]:
    """The (start, end) character offsets where `doc` has no entity tags, unless it is only whitespace."""
    if doc.has_annotation("ENT_IOB", require_complete=True):
        return []
    runs = (list(run) for missing, run in groupby(doc, lambda token: token.ent_iob == 0) if missing)
    return [
        (run[0].idx, run[-1].idx + len(run[-1].text_with_ws))
        for run in runs
        if any(token.text.strip() for token in run)
    ]


def mark_unknown(doc: Doc, stretches: Iterable[Sequence[int]]) -> None:
    """Set the entity tags in `stretches`, (start, end) character offsets that may overlap, to missing."""
    spans = (doc.char_span(start, end, alignment_mode="expand") for start, end in stretches)
    if tokens := {i for span in spans if span for i in range(span.start, span.end)}:
        # One call for all of them, since each call passes over the whole Doc.
        doc.set_ents([], missing=[doc[i : i + 1] for i in tokens], default="unmodified")
