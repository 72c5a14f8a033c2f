"""From texts to entities as plain data, for whatever leaves the process: files, reports, Ray."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from ..batching import batches_by_size
from ..errors import InputError
from ..tags import SPANS_KEY, Entity
from .certainty import MIN_CANDIDATE_PROBABILITY, Scored, certainty

# spaCy takes seconds to import, and the command line imports this module before it knows its task.
if TYPE_CHECKING:
    from spacy.tokens import Doc

    from ..decoding.decode import Prediction
    from ..pipeline.component import Recognizer

# Leaving a memory zone frees its lexemes, and making the common ones again takes as long as tagging
# tens of thousands of characters. So a zone is kept until it has seen this many characters.
ZONE_CHARACTERS = 2_000_000


class FoundEntity(TypedDict):
    """An entity as JSON holds it. Offsets are code points; `score` is None if its pipe gives none."""

    start: int
    end: int
    label: str
    text: str
    score: float | None


class Findings(NamedTuple):
    """A text's entities, by start and outermost first, and its certainty if that was measured."""

    entities: list[FoundEntity]
    certainty: float | None = None


def _as_found(text: str, entities: Iterable[Scored]) -> list[FoundEntity]:
    return [
        {"start": a, "end": b, "label": label, "text": text[a:b], "score": p} for a, b, label, p in entities
    ]


def _predict_with_candidates(recognizer: "Recognizer", texts: Sequence[str]) -> Iterator["Prediction"]:
    predict = recognizer.text_predictor()
    for batch in batches_by_size(texts, recognizer.shim.batch_characters):
        yield from predict(batch, candidates_above=MIN_CANDIDATE_PROBABILITY)


def _from_doc(doc: "Doc", nested: bool) -> Iterator[Scored]:
    spans = {
        (s.start_char, s.end_char, s.label_): s
        for s in (*doc.ents, *(doc.spans.get(SPANS_KEY, ()) if nested else ()))
    }
    for entity in sorted(spans, key=lambda entity: (entity[0], -entity[1])):
        yield *entity, getattr(spans[entity]._, "score", None)


def scores_by_entity(found: Iterable[FoundEntity]) -> dict[Entity, float | None]:
    """The score of each entity, in the order given."""
    return {Entity(entity["start"], entity["end"], entity["label"]): entity["score"] for entity in found}


class Extractor:
    """Loads a pipeline, and finds entities in any number of texts in flat memory.

    :param model: A spaCy pipeline's path or package name. None is the one that comes with the package.
    :param gpu_id: The GPU to run on, or -1 for the CPU.
    :param dictionary: A dictionary file, which is added to the pipeline's own entries.
    :param threshold: Entities that score less are dropped. None keeps the pipeline's setting.
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        gpu_id: int = -1,
        dictionary: str | Path | None = None,
        threshold: float | None = None,
    ) -> None:
        from ..pipeline.component import recognizers
        from ..pipeline.loading import load_pipeline

        self._nlp = load_pipeline(model, gpu_id=gpu_id)
        ours = recognizers(self._nlp)
        self._model, self._recognizers = model, ours
        if dictionary is not None:
            self.require_recognizer("A dictionary")
            ours[0].dictionary.load(dictionary)
        if threshold is not None:
            self.require_recognizer("A threshold")
            for recognizer in ours:
                recognizer.threshold = threshold
        self.is_nested = any(recognizer.predictor.is_nested for recognizer in ours)
        """Whether the pipeline finds entities inside entities."""
        # If ours is the only pipe, it can tag strings directly, without making Docs.
        self._alone = ours[0] if ours and len(self._nlp.pipeline) == 1 else None
        self._zone = ExitStack()
        self._left_in_zone = 0

    def require_recognizer(self, feature: str) -> None:
        """Refuse a `feature`, named for the user, if the pipeline has no pipe of ours to provide it."""
        if not self._recognizers:
            raise InputError(f"{feature} needs a bigcnn_ner pipe, and {self._model} has none")

    def check(self, text: str, where: str) -> None:
        """Refuse a text that is too long or is not valid Unicode. `where` names it in the error."""
        if len(text) > self._nlp.max_length:
            limit = self._nlp.max_length
            raise InputError(
                f"{where}: {len(text):,} characters, over the limit of {limit:,}; split the text"
            )
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise InputError(f"{where}: character {error.start + 1} is a lone surrogate; remove it") from None

    def __call__(self, texts: Sequence[str]) -> list[list[FoundEntity]]:
        """The entities of each of the `texts`, of every level."""
        found = self._alone.extract(texts) if self._alone else self._through_docs(texts)
        return [_as_found(text, entities) for text, entities in zip(texts, found, strict=True)]

    def with_certainty(self, texts: Sequence[str]) -> list[Findings]:
        """The same entities, and each text's certainty if the pipeline has a pipe of ours."""
        found: Iterable[Iterable[Scored]]
        # Asking for candidates inside the pipeline would split tokens, and could change what later pipes
        # find. So beside other pipes, ours reads the texts a second time.
        predictions = [list(_predict_with_candidates(recognizer, texts)) for recognizer in self._recognizers]
        found = (each.all_entities() for each in predictions[0]) if self._alone else self._through_docs(texts)
        findings = []
        for text, scored, *own in zip(texts, found, *predictions, strict=True):
            entities, candidates = list(scored), [span for each in own for span in each.candidates]
            findings.append(
                Findings(_as_found(text, entities), certainty(entities, candidates) if own else None)
            )
        return findings

    def _through_docs(self, texts: Sequence[str]) -> Iterator[Iterable[Scored]]:
        if self._left_in_zone <= 0:
            self._zone.close()
            self._zone.enter_context(self._nlp.memory_zone())
            self._left_in_zone = ZONE_CHARACTERS
        self._left_in_zone -= sum(map(len, texts))
        return (_from_doc(doc, self.is_nested) for doc in self._nlp.pipe(texts))
