"""Chinese named entity recognition for spaCy."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spacy.language import Language


def load(**settings: Any) -> "Language":
    """The ready pipeline, for PER, LOC and ORG. Takes the keyword arguments of `spacy.load`."""
    from .pipeline.loading import load_pipeline

    return load_pipeline(None, **settings)
