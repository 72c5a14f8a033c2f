"""From texts to entities as plain data, for whatever leaves the process: files, reports, Ray."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from ..errors import InputError
from ..tags import Entity

# spaCy takes seconds to import, and the command line imports this module before it knows its task.
if TYPE_CHECKING:
    from spacy.tokens import Doc

# Leaving a memory zone frees its lexemes, and making the common ones again takes as long as tagging
# tens of thousands of characters. So one zone serves many calls.
ZONE_CHARACTERS = 2_000_000


class FoundEntity(TypedDict):
    start: int
    end: int
    label: str
    text: str
    score: float | None


def _from_doc(doc: "Doc", nested: bool) -> Iterator[tuple[int, int, str, float | None]]:
    from ..chardoc import SPANS_KEY

    spans = {
        (s.start_char, s.end_char, s.label_): s
        for s in (*doc.ents, *(doc.spans.get(SPANS_KEY, ()) if nested else ()))
    }
    for entity in sorted(spans, key=lambda entity: (entity[0], -entity[1])):
        yield *entity, getattr(spans[entity]._, "score", None)


def scores_by_entity(found: Iterable[FoundEntity]) -> dict[Entity, float | None]:
    return {Entity(entity["start"], entity["end"], entity["label"]): entity["score"] for entity in found}


class Extractor:
    """Loads a pipeline, and finds entities in any number of texts in flat memory."""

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
        if not ours and (dictionary is not None or threshold is not None):
            raise InputError(f"A dictionary or a threshold needs a bigcnn_ner pipe, and {model} has none")
        if dictionary is not None:
            ours[0].dictionary.load(dictionary)
        if threshold is not None:
            for recognizer in ours:
                recognizer.threshold = threshold
        self.is_nested = any(recognizer.predictor.is_nested for recognizer in ours)
        """Whether the pipeline finds entities inside entities."""
        # With no other pipe, no Doc is needed.
        self._alone = ours[0] if ours and len(self._nlp.pipeline) == 1 else None
        self._zone = ExitStack()
        self._left_in_zone = 0

    def check(self, text: str, where: str) -> None:
        """Refuses a text that the pipeline cannot take, by the name that the user knows it by."""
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
        return [
            [
                {"start": a, "end": b, "label": label, "text": text[a:b], "score": p}
                for a, b, label, p in entities
            ]
            for text, entities in zip(texts, found, strict=True)
        ]

    def _through_docs(self, texts: Sequence[str]) -> Iterator[Iterable[tuple[int, int, str, float | None]]]:
        if self._left_in_zone <= 0:
            self._zone.close()
            self._zone.enter_context(self._nlp.memory_zone())
            self._left_in_zone = ZONE_CHARACTERS
        self._left_in_zone -= sum(map(len, texts))
        return (_from_doc(doc, self.is_nested) for doc in self._nlp.pipe(texts))
