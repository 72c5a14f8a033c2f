"""Converting between annotated Docs and training samples, and scoring spaCy's examples."""

from collections.abc import Callable, Iterable
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ..chardoc import ANNOTATED_LABELS, make_doc, mark_unknown, unknown_stretches
from ..evaluation.scores import Pair, score_entities
from ..samples import Sample
from ..tags import SPANS_KEY, Entity

TEACHER_SPANS = "spacy_bigcnn.teacher_spans"
"""Key in `Doc.user_data`: rows (start, end, label, probability) to be learned in place of `doc.ents`."""


def entities_of(doc: Doc) -> list[Entity]:
    """`doc.ents` in character offsets."""
    return [Entity(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents]


def all_entities_of(doc: Doc) -> list[Entity]:
    """The entities of every level from `doc.spans["sc"]`, or else just `doc.ents`.

    The span group counts only if there are `doc.ents` and it holds them all; otherwise it has another use.
    """
    entities = entities_of(doc)
    group = [Entity(span.start_char, span.end_char, span.label_) for span in doc.spans.get(SPANS_KEY, ())]
    return group if group and entities and set(entities) <= set(group) else entities


def to_sample(doc: Doc) -> Sample:
    """Read a reference Doc's annotation, be it complete, partial, nested or a teacher's soft labels."""
    if (rows := doc.user_data.get(TEACHER_SPANS)) is not None:
        return Sample(doc.text, (), soft=[(Entity(start, end, label), p) for start, end, label, p in rows])
    coverage = unknown_stretches(doc), doc.user_data.get(ANNOTATED_LABELS)
    return (
        Sample.of(doc.text, all_entities_of(doc), *coverage)
        if doc.spans
        else Sample(doc.text, entities_of(doc), *coverage)
    )


def to_doc(vocab: Vocab, sample: Sample) -> Doc:
    """The Doc that `to_sample` reads as `sample`."""
    doc = make_doc(vocab, sample.text)
    if sample.soft is not None:
        doc.user_data[TEACHER_SPANS] = [(*entity, p) for entity, p in sample.soft]
        return doc
    doc.set_ents([span for e in sample.entities if (span := doc.char_span(*e, alignment_mode="expand"))])
    if sample.inner:
        doc.spans[SPANS_KEY] = [*doc.ents, *filter(None, (doc.char_span(*e) for e in sample.inner))]
    mark_unknown(doc, sample.unknown)
    if sample.annotated is not None:
        doc.user_data[ANNOTATED_LABELS] = sorted(sample.annotated)
    return doc


def _gold_and_predicted(example: Example, read: Callable[[Doc], list[Entity]]) -> Pair:
    unknown = unknown_stretches(example.reference)
    annotated = example.reference.user_data.get(ANNOTATED_LABELS)
    return read(example.reference), [
        entity
        for entity in read(example.predicted)
        if (annotated is None or entity.label in annotated) and not entity.overlaps(unknown)
    ]


def score_examples(examples: Iterable[Example], *, nested: bool = False, **settings: Any) -> dict[str, Any]:
    """Precision, recall and F1 by exact span and label.

    Predictions are ignored in stretches, and under labels, that the reference did not annotate.

    :param nested: Score entities of every level, not only the outermost.
    :param settings: What else spaCy passes to a scorer. Ignored.
    """
    read = all_entities_of if nested else entities_of
    return score_entities(_gold_and_predicted(example, read) for example in examples)


def make_scorer() -> Callable:
    """`Scorer.v1`: gives `score_examples` to a config."""
    return score_examples
