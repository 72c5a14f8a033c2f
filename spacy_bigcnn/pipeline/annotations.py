"""Reading and writing a Doc's entities, converting between its tokens and the model's character offsets."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from spacy.attrs import (
    DEP,
    ENT_ID,
    ENT_IOB,
    ENT_KB_ID,
    ENT_TYPE,
    IDX,
    LEMMA,
    LENGTH,
    MORPH,
    NORM,
    POS,
    SENT_START,
    TAG,
)
from spacy.tokens import Doc, Span

from ..tags import SPANS_KEY, Entity
from .examples import entities_of

if TYPE_CHECKING:
    from ..decoding.decode import ScoredEntity

SCORE = "score"

_BEGIN = 3  # spaCy's value of ENT_IOB
_KEPT_ON_SPLITTING = [ENT_IOB, ENT_TYPE, ENT_ID, ENT_KB_ID, NORM]
_DOC_FIELDS = (
    "user_data",
    "user_hooks",
    "user_token_hooks",
    "user_span_hooks",
    "cats",
    "sentiment",
    "has_unknown_spaces",
)


def existing_entities(doc: Doc) -> list[Entity]:
    """The entities that earlier pipes set, and the tokens that they blocked as entities with no label.

    Tokens that they tagged O are not included, so the model may still find entities there.
    """
    if not doc.has_annotation(ENT_IOB):
        return []
    iob, label, start, length = doc.to_array([ENT_IOB, ENT_TYPE, IDX, LENGTH]).T
    blocked = (iob == _BEGIN) & (label == 0)
    ends = start + length
    return entities_of(doc) + [
        Entity(*span, "") for span in zip(start[blocked].tolist(), ends[blocked].tolist())
    ]


def token_edges(doc: Doc) -> tuple[np.ndarray, np.ndarray]:
    """The character offsets where `doc`'s tokens start, and those where they end."""
    starts, lengths = doc.to_array([IDX, LENGTH]).astype(np.int64).T
    return starts, starts + lengths


def may_split_tokens(doc: Doc) -> bool:
    """Whether `doc` is free of annotation that splitting a token would corrupt, such as tags or a parse."""
    return not (
        doc.spans
        or doc.tensor.size
        or any(doc.has_annotation(attribute) for attribute in (TAG, POS, MORPH, LEMMA, DEP))
        or (len(doc) > 1 and doc.has_annotation(SENT_START))  # Always true for a single token.
        # spaCy stores a token's extension under ("._.", name, offset, None).
        or any(isinstance(key, tuple) and key[-1] is None and key[-2] is not None for key in doc.user_data)
    )


def _has_a_token_a_character(doc: Doc) -> bool:
    last = doc[-1]
    return last.idx == len(doc) - 1 and len(last) == 1


def split_tokens(doc: Doc, scored: Sequence["ScoredEntity"]) -> None:
    """Split tokens wherever an edge of one of the `scored` spans falls inside one."""
    if scored and not _has_a_token_a_character(doc):
        starts, ends = token_edges(doc)
        if cuts := {edge for span in scored for edge in span[:2]} - {*starts.tolist(), *ends.tolist()}:
            _rebuild(doc, sorted(cuts))


def to_spans(doc: Doc, scored: Sequence["ScoredEntity"]) -> list[Span]:
    """The `scored` spans in `doc`'s tokens, which are split where that is needed."""
    if not scored or _has_a_token_a_character(doc):
        return [Span(doc, start, end, label) for start, end, label, _ in scored]
    split_tokens(doc, scored)
    edges = np.searchsorted(token_edges(doc)[0], [span[:2] for span in scored]).tolist()
    return [Span(doc, start, end, span.label) for (start, end), span in zip(edges, scored)]


def _rebuild(doc: Doc, cuts: list[int]) -> None:
    """Split tokens at the character offsets `cuts` by rebuilding `doc` in place.

    spaCy's retokenizer would pass over the whole Doc for each cut.
    """
    starts, ends = token_edges(doc)
    text, attributes = doc.text, doc.to_array(_KEPT_ON_SPLITTING)
    kept = {name: getattr(doc, name) for name in _DOC_FIELDS}
    new_starts, new_ends = np.union1d(starts, cuts), np.union1d(ends, cuts)
    words = [text[start:end] for start, end in zip(new_starts.tolist(), new_ends.tolist())]
    Doc.__init__(doc, doc.vocab, words, (new_ends < np.append(new_starts[1:], len(text))).tolist())
    # No cut falls in an earlier pipe's entity, so each piece can take its token's tags.
    attributes = attributes[np.searchsorted(starts, new_starts, side="right") - 1]
    attributes[np.isin(new_starts, cuts) | np.isin(new_ends, cuts), _KEPT_ON_SPLITTING.index(NORM)] = 0
    doc.from_array(_KEPT_ON_SPLITTING, attributes)  # type: ignore[arg-type]
    for name, value in kept.items():
        setattr(doc, name, value)


def write_entities(doc: Doc, entities: Sequence["ScoredEntity"], *, keep_existing: bool) -> None:
    """Put `entities` in `doc.ents`, with their scores in `span._.score`.

    :param keep_existing: Keep the entities and blocked tokens that `doc` has. Otherwise all other tokens
        become O.
    """
    spans = to_spans(doc, entities)
    if keep_existing:
        missing = [doc[i : i + 1] for i in np.flatnonzero(doc.to_array(ENT_IOB) == 0).tolist()]
        doc.set_ents([], outside=missing, default="unmodified")
    doc.set_ents(spans, default="unmodified" if keep_existing else "outside")
    for start, end, _, score in entities:  # What `span._.score = score` does, at a tenth of the cost.
        doc.user_data["._.", SCORE, start, end] = score  # type: ignore[index]


def write_candidates(
    doc: Doc, candidates: Sequence["ScoredEntity"], entities: Sequence["ScoredEntity"], *, key: str
) -> None:
    """Put the `candidates` in `doc.spans[key]`. Those among the `entities` have their scores already."""
    doc.spans[key] = to_spans(doc, candidates)
    doc.spans[key].attrs["scores"] = [score for *_, score in candidates]
    written = {entity[:3] for entity in entities}
    _write_scores_by_label(doc, [candidate for candidate in candidates if candidate[:3] not in written])


def write_levels(doc: Doc, inner: Sequence["ScoredEntity"]) -> None:
    """Put `doc.ents` and the `inner` entities in `doc.spans`, as spaCy's span categoriser would."""
    _write_scores_by_label(doc, inner)
    spans = sorted([*doc.ents, *to_spans(doc, inner)], key=lambda span: (span.start, -span.end))
    doc.spans[SPANS_KEY] = spans
    doc.spans[SPANS_KEY].attrs["scores"] = [_get_score(span) for span in spans]


def _write_scores_by_label(doc: Doc, scored: Sequence["ScoredEntity"]) -> None:
    for start, end, label, score in scored:
        doc.user_data[_key_by_label(start, end, label)] = score  # type: ignore[index]


def register_score() -> None:
    """Add the extension `Span._.score`, unless it exists."""
    if not Span.has_extension(SCORE):
        Span.set_extension(SCORE, getter=_get_score, setter=_set_score)


def _key_by_label(start: int, end: int, label: str) -> tuple:
    """A `user_data` key that includes the label: spaCy's has only offsets, which two spans may share."""
    return "._.", f"{SCORE} as {label}", start, end


def _score_key(span: Span) -> tuple:
    own = _key_by_label(span.start_char, span.end_char, span.label_)
    return own if own in span.doc.user_data else ("._.", SCORE, span.start_char, span.end_char)


def _get_score(span: Span) -> float | None:
    return span.doc.user_data.get(_score_key(span))  # type: ignore[call-overload]


def _set_score(span: Span, score: float | None) -> None:
    span.doc.user_data[_score_key(span)] = score  # type: ignore[index]
