"""Reads annotation from Docs, in character offsets."""

from collections.abc import Callable, Iterable
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ..chardoc import ANNOTATED_LABELS, make_doc, mark_unknown, unknown_stretches
from ..evaluation.scores import Pair, score_entities
from ..samples import Sample
from ..tags import Entity

TEACHER_SPANS = "spacy_bigcnn.teacher_spans"
"""Key in `Doc.user_data`: rows (start, end, label, probability) to be learned in place of `doc.ents`."""


def entities_of(doc: Doc) -> list[Entity]:
    return [Entity(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents]


def to_sample(doc: Doc) -> Sample:
    if (rows := doc.user_data.get(TEACHER_SPANS)) is not None:
        return Sample(doc.text, (), soft=[(Entity(start, end, label), p) for start, end, label, p in rows])
    return Sample(doc.text, entities_of(doc), unknown_stretches(doc), doc.user_data.get(ANNOTATED_LABELS))


def to_doc(vocab: Vocab, sample: Sample) -> Doc:
    """The Doc that `to_sample` reads as `sample`."""
    doc = make_doc(vocab, sample.text)
    if sample.soft is not None:
        doc.user_data[TEACHER_SPANS] = [(*entity, p) for entity, p in sample.soft]
        return doc
    doc.set_ents([span for e in sample.entities if (span := doc.char_span(*e, alignment_mode="expand"))])
    mark_unknown(doc, sample.unknown)
    if sample.annotated is not None:
        doc.user_data[ANNOTATED_LABELS] = sorted(sample.annotated)
    return doc


def _gold_and_predicted(example: Example) -> Pair:
    unknown = unknown_stretches(example.reference)
    annotated = example.reference.user_data.get(ANNOTATED_LABELS)
    return entities_of(example.reference), [
        entity
        for entity in entities_of(example.predicted)
        if (annotated is None or entity.label in annotated) and not entity.overlaps(unknown)
    ]


def score_examples(examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
    """Exact span and label. A prediction where the reference is silent is not held against it."""
    return score_entities(map(_gold_and_predicted, examples))


def make_scorer() -> Callable:
    return score_examples
