"""The open text as the workflow uses it: sentences by source, and which of them may be trained on."""

from functools import cached_property
from pathlib import Path

from spacy_bigcnn.corpus import Record

from .labels import HELD_OUT, own_records, to_records
from .sampling import without_copies
from .sources import SOURCES, key, read_documents, read_extract, sentences


class OpenText:
    """From a local `folder` of extracts if there is one, and otherwise from the pinned sources."""

    def __init__(self, folder: Path | None, clones: Path) -> None:
        self._folder, self._clones = folder, clones

    @cached_property
    def by_source(self) -> dict[str, list[str]]:
        if self._folder:
            return {name: read_extract(name, self._folder) for name in SOURCES}
        return {
            name: [sentence for _, text in read_documents(name, self._clones) for sentence in sentences(text)]
            for name in SOURCES
        }

    @cached_property
    def by_key(self) -> dict[str, str]:
        return {key(sentence): sentence for pool in self.by_source.values() for sentence in pool}

    def records(self, *parts: str) -> list[Record]:
        """A part is a file of labels, or `own` for the texts in assets/genres."""
        return [
            r for part in parts for r in (own_records() if part == "own" else to_records(part, self.by_key))
        ]

    def unlabelled(self, *labelled_parts: str) -> dict[str, list[str]]:
        """By source, what is in none of those parts, and in no way part of the dev or test set."""
        taken = {*HELD_OUT.read_text().split(), *(key(r.text) for r in self.records(*labelled_parts))}
        free = (sentence for k, sentence in self.by_key.items() if k not in taken)
        usable = set(without_copies(free, [record.text for record in self.records("dev", "test")]))
        return {
            name: [s for s in dict.fromkeys(pool) if s in usable] for name, pool in self.by_source.items()
        }
