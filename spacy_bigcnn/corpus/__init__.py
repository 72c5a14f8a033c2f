"""Annotation files to records, and records to spaCy's DocBin. Only `.spacy` files need spaCy."""

from ..tags import outermost
from .corpus import Corpus
from .docbin import write_docbin
from .formats import FORMATS
from .reading import annotation_files, read_corpus
from .record import MAX_CHARACTERS, Note, Place, Record
from .source import Assumption
from .splits import check_split, hold_out, require_entities

__all__ = [
    "FORMATS",
    "MAX_CHARACTERS",
    "Assumption",
    "Corpus",
    "Note",
    "Place",
    "Record",
    "annotation_files",
    "check_split",
    "hold_out",
    "outermost",
    "read_corpus",
    "require_entities",
    "write_docbin",
]
