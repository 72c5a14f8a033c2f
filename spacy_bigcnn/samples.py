"""Training samples, and what each says about the tags."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from .tags import OUTSIDE, TAGS_PER_LABEL, Entity, count_tags, encode, span_roles


class Sample(NamedTuple):
    text: str
    entities: Sequence[Entity]
    unknown: Sequence[tuple[int, int]] = ()  # stretches without annotation
    annotated: Collection[str] | None = None  # if given, the only labels that were looked for
    soft: Sequence[tuple[Entity, float]] | None = None  # a teacher's spans, in place of all the above

    @property
    def labels(self) -> set[str]:
        return {entity.label for entity in self.entities} | {entity.label for entity, _ in self.soft or ()}

    def allowed(self, labels: Sequence[str]) -> np.ndarray:
        """(chars, tags): the tags that agree with the annotation."""
        path = encode(self.entities, len(self.text), labels)
        allowed = path[:, None] == np.arange(count_tags(len(labels)))
        if self.annotated is not None:
            unmarked = np.repeat([label not in self.annotated for label in labels], TAGS_PER_LABEL)
            allowed[path == OUTSIDE, 1:] = unmarked
        for start, end in self.unknown:
            allowed[start:end] = True
        return allowed

    def tag_probabilities(self, labels: Sequence[str]) -> np.ndarray:
        """(chars, tags): what the teacher's spans amount to, or zeros if there was no teacher."""
        tags = np.zeros((len(self.text), count_tags(len(labels))), np.float32)
        if self.soft is not None:
            for (start, end, label), probability in self.soft:
                columns = np.add(span_roles(end - start), TAGS_PER_LABEL * labels.index(label))
                tags[np.arange(start, end), columns] += probability
            tags[:, OUTSIDE] = np.maximum(1 - tags.sum(axis=1), 0)
        return tags
