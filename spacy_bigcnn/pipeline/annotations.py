"""Between a Doc's tokens and the Tagger's character offsets."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from spacy.attrs import DEP, ENT_IOB, ENT_TYPE, IDX, LEMMA, LENGTH, MORPH, POS, SENT_START, TAG
from spacy.tokens import Doc, Span

from ..tags import Entity
from .examples import entities_of

if TYPE_CHECKING:
    from ..inference.decoding import Scored

SCORE = "score"

_BEGIN, _OUTSIDE = 3, 2  # spaCy's values of ENT_IOB


def settled_entities(doc: Doc) -> list[Entity]:
    """Those of earlier pipes, and, without a label, the tokens that they blocked. An O binds nothing."""
    if not doc.has_annotation(ENT_IOB):
        return []
    iob, label, start, length = doc.to_array([ENT_IOB, ENT_TYPE, IDX, LENGTH]).T
    blocked = (iob == _BEGIN) & (label == 0)
    ends = start + length
    return entities_of(doc) + [
        Entity(*span, "") for span in zip(start[blocked].tolist(), ends[blocked].tolist())
    ]


def token_edges(doc: Doc) -> tuple[np.ndarray, np.ndarray]:
    starts, lengths = doc.to_array([IDX, LENGTH]).astype(np.int64).T
    return starts, starts + lengths


def may_split_tokens(doc: Doc) -> bool:
    """Splitting a token would corrupt what other pipes have said about it or its neighbours."""
    return not (
        doc.spans
        or doc.tensor.size
        or any(doc.has_annotation(attribute) for attribute in (TAG, POS, MORPH, LEMMA, DEP, SENT_START))
        or any(isinstance(key, tuple) and key[-1] is None and key[-2] is not None for key in doc.user_data)
    )


def to_spans(doc: Doc, scored: Sequence["Scored"]) -> list[Span]:
    """Spans with their scores. Tokens are split where an edge falls inside one."""
    if not scored:
        return []
    last = doc[-1]
    if last.idx != len(doc) - 1 or len(last) != 1:  # Not simply a token for each character.
        starts, ends = token_edges(doc)
        if cuts := {edge for span in scored for edge in span[:2]} - {*starts.tolist(), *ends.tolist()}:
            _split_tokens(doc, sorted(cuts), starts)
            starts, ends = token_edges(doc)
        edges = np.searchsorted(starts, [span[:2] for span in scored]).tolist()
        return [Span(doc, start, end, span[2]) for (start, end), span in zip(edges, scored)]
    return [Span(doc, start, end, label) for start, end, label, _ in scored]


def _split_tokens(doc: Doc, cuts: list[int], starts: np.ndarray) -> None:
    inside: dict[int, list[int]] = {}
    for index, cut in zip((np.searchsorted(starts, cuts) - 1).tolist(), cuts):
        inside.setdefault(index, []).append(cut - int(starts[index]))
    earlier = [(ent.start_char, ent.end_char, ent.label, ent.kb_id, ent.id) for ent in doc.ents]
    blocked = [entity for entity in settled_entities(doc) if not entity.label]
    with doc.retokenize() as retokenizer:
        for index, places in inside.items():
            token = doc[index]
            pieces = [token.text[start:end] for start, end in pairwise([0, *places, len(token)])]
            retokenizer.split(token, pieces, heads=[(token, n) for n in range(len(pieces))])
    # A new piece starts as a copy of whichever token held its place.
    doc.from_array(["ENT_ID", "ENT_KB_ID"], np.zeros((len(doc), 2), np.uint64))  # type: ignore[arg-type]
    doc.set_ents(
        [span for a, b, label, kb, id_ in earlier if (span := doc.char_span(a, b, label, kb, span_id=id_))],
        blocked=[span for start, end, _ in blocked if (span := doc.char_span(start, end))],
        default="missing",
    )


def write_entities(doc: Doc, entities: Sequence["Scored"], *, beside_others: bool) -> None:
    spans = to_spans(doc, entities)
    if beside_others:
        missing = [doc[i : i + 1] for i in np.flatnonzero(doc.to_array(ENT_IOB) == 0).tolist()]
        doc.set_ents([], outside=missing, default="unmodified")
    doc.set_ents(spans, default="unmodified" if beside_others else "outside")
    for start, end, _, score in entities:  # What `span._.score = score` does, at a tenth of the cost.
        doc.user_data["._.", SCORE, start, end] = score  # type: ignore[index]


def write_candidates(doc: Doc, candidates: Sequence["Scored"], *, key: str) -> None:
    doc.spans[key] = to_spans(doc, candidates)
    doc.spans[key].attrs["scores"] = [score for *_, score in candidates]
