"""How sure a model is of a text's entities, and putting the least certain texts first."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from tempfile import TemporaryFile
from typing import Self

import numpy as np

from ..tags import Entity

MIN_CANDIDATE_PROBABILITY = 0.01
"""Less likely spans are not counted as possibly missed. They would change a certainty by less than this."""

Scored = tuple[int, int, str, float | None]
"""An entity's start, end, label and score."""


def certainty(entities: Sequence[Scored], candidates: Iterable[tuple[int, int, str, float]]) -> float:
    """The probability of the most doubtful decision in a text, or 1 if nothing is in doubt.

    Marking an entity is right with that entity's score. Leaving a span unmarked is right with one minus
    its probability, so a text without entities can be uncertain too.

    :param entities: Those that were found. One without a score comes from another pipe, and is trusted.
    :param candidates: The spans that the model finds at all likely, marked or not.
    """
    marked = {entity[:3] for entity in entities}
    trusted = [(start, end) for start, end, _, score in entities if score is None]
    decisions = [score for *_, score in entities if score is not None]
    decisions += [
        1 - span[3]
        for span in candidates
        if span[:3] not in marked and not Entity(*span[:3]).overlaps(trusted)
    ]
    return max(0.0, min([1.0, *decisions]))


class CertaintySorter:
    """Sorts formatted records. They wait in a temporary file, and take a few bytes of memory each."""

    def __enter__(self) -> Self:
        self._file = TemporaryFile()
        self._certainties, self._offsets = array("d"), array("q", [0])
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, records: Iterable[bytes], certainties: Iterable[float]) -> None:
        """Keep the `records`, each with its certainty."""
        for record, value in zip(records, certainties, strict=True):
            self._offsets.append(self._offsets[-1] + self._file.write(record))
            self._certainties.append(value)

    def least_certain(self, limit: int | None = None) -> Iterator[bytes]:
        """The first `limit` records, or all, by rising certainty. Equals stay in their order."""
        for n in np.argsort(self._certainties, kind="stable")[:limit]:
            self._file.seek(self._offsets[n])
            yield self._file.read(self._offsets[n + 1] - self._offsets[n])
