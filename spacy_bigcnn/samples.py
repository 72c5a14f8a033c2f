"""Training samples, and what each says about the tags."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .tags import OUTSIDE, TAGS_PER_LABEL, Entity, count_tags, encode, nest, span_roles


class Sample(NamedTuple):
    text: str
    entities: Sequence[Entity]
    unknown: Sequence[tuple[int, int]] = ()  # stretches without annotation
    annotated: Collection[str] | None = None  # if given, the only labels that were looked for
    soft: Sequence[tuple[Entity, float]] | None = None  # a teacher's spans, in place of all the above
    inner: Sequence[Entity] = ()  # at any depth inside `entities`

    @property
    def labels(self) -> set[str]:
        return {entity.label for entity in (*self.entities, *self.inner)} | {
            entity.label for entity, _ in self.soft or ()
        }

    @property
    def depth(self) -> int:
        """How many levels of entities lie inside the outermost."""
        return 1 + max(sample.depth for _, sample in self.contents()) if self.inner else 0

    def contents(self) -> list[tuple[Entity, "Sample"]]:
        """Each entity, with its own text and what lies inside it as a sample."""
        inside = dict(nest([*self.entities, *self.inner])) if self.inner else {}
        contents = []
        for parent in self.entities:
            own = [
                Entity(start - parent.start, end - parent.start, label)
                for start, end, label in inside.get(parent, ())
            ]
            contents.append(
                (parent, Sample.of(self.text[parent.start : parent.end], own, annotated=self.annotated))
            )
        return contents

    @classmethod
    def of(
        cls,
        text: str,
        entities: Iterable[Entity],
        unknown: Sequence[tuple[int, int]] = (),
        annotated: Collection[str] | None = None,
    ) -> "Sample":
        """From `entities` that may nest."""
        nested = nest(entities)
        inner = [entity for _, inside in nested for entity in inside]
        return cls(text, [parent for parent, _ in nested], unknown, annotated, inner=inner)

    def split(self, cuts: np.ndarray) -> list["Sample"]:
        """The pieces between those of the `cuts` that fall inside no entity. A teacher's stays whole."""
        if self.soft is not None:
            return [self]
        is_free = np.ones(len(self.text) + 1, bool)
        for start, end, _ in self.entities:
            is_free[start + 1 : end] = False
        edges = np.union1d(cuts[is_free[cuts]], [0, len(self.text)]).tolist()
        entities: list[list[Entity]] = [[] for _ in edges]
        unknown: list[list[tuple[int, int]]] = [[] for _ in edges]
        for start, end, label in (*self.entities, *self.inner):
            for n, part in _parts(start, end, edges):
                entities[n].append(Entity(*part, label))
        for start, end in self.unknown:
            for n, part in _parts(start, end, edges):
                unknown[n].append(part)
        return [
            Sample.of(self.text[start:end], entities[n], unknown[n], self.annotated)
            for n, (start, end) in enumerate(pairwise(edges))
        ]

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


def _parts(start: int, end: int, edges: Sequence[int]) -> Iterator[tuple[int, tuple[int, int]]]:
    """Each piece that a stretch touches, and the stretch's offsets there."""
    n = bisect_right(edges, start) - 1
    while edges[n] < end:
        yield n, (max(start - edges[n], 0), min(end, edges[n + 1]) - edges[n])
        n += 1
