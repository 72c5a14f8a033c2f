"""From texts to entities as plain data, for whatever leaves the process: files, reports, Ray."""

from collections.abc import Iterable, Sequence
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


def export_entities(doc: "Doc", text: str) -> list[FoundEntity]:
    """`text` is `doc.text`, which spaCy would rebuild token by token."""
    entities: list[FoundEntity] = []
    for span in doc.ents:
        start, end, score = span.start_char, span.end_char, getattr(span._, "score", None)
        entities.append(
            {"start": start, "end": end, "label": span.label_, "text": text[start:end], "score": score}
        )
    return entities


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
        if self._left_in_zone <= 0:
            self._zone.close()
            self._zone.enter_context(self._nlp.memory_zone())
            self._left_in_zone = ZONE_CHARACTERS
        self._left_in_zone -= sum(map(len, texts))
        return [export_entities(doc, text) for doc, text in zip(self._nlp.pipe(texts), texts, strict=True)]
