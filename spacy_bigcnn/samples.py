"""Training samples, and what each says about the tags."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .tags import OUTSIDE, TAGS_PER_LABEL, Entity, count_tags, encode, nest, span_roles


class Sample(NamedTuple):
    """A text with its annotation, which may be partial, nested or a teacher's soft labels.

    :param entities: The outermost entities.
    :param unknown: The (start, end) stretches without annotation, where any tag may be right.
    :param annotated: The only labels that the annotators looked for. None stands for all.
    :param soft: A teacher's spans with their probabilities, to be learned in place of the annotation.
    :param inner: The entities at any depth inside `entities`.
    """

    text: str
    entities: Sequence[Entity]
    unknown: Sequence[tuple[int, int]] = ()
    annotated: Collection[str] | None = None
    soft: Sequence[tuple[Entity, float]] | None = None
    inner: Sequence[Entity] = ()

    @property
    def labels(self) -> set[str]:
        """Every label that occurs in the entities, at any level, or in the teacher's spans."""
        return {entity.label for entity in (*self.entities, *self.inner)} | {
            entity.label for entity, _ in self.soft or ()
        }

    @property
    def depth(self) -> int:
        """How many levels of entities lie inside the outermost."""
        return 1 + max(sample.depth for _, sample in self.contents()) if self.inner else 0

    def contents(self) -> list[tuple[Entity, "Sample"]]:
        """Each outermost entity, paired with a sample of its own text and the entities inside it."""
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
        """Build a sample from `entities` that may nest, sorting them into outermost and inner ones."""
        nested = nest(entities)
        inner = [entity for _, inside in nested for entity in inside]
        return cls(text, [parent for parent, _ in nested], unknown, annotated, inner=inner)

    def split(self, cuts: np.ndarray) -> list["Sample"]:
        """Cut the sample at the character offsets `cuts`, skipping any that fall inside an entity.

        A sample with soft labels stays whole.
        """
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
        """(chars, tags): which tags agree with the annotation, for a model with these `labels`."""
        path = encode(self.entities, len(self.text), labels)
        allowed = path[:, None] == np.arange(count_tags(len(labels)))
        if self.annotated is not None:
            unmarked = np.repeat([label not in self.annotated for label in labels], TAGS_PER_LABEL)
            allowed[path == OUTSIDE, 1:] = unmarked
        for start, end in self.unknown:
            allowed[start:end] = True
        return allowed

    def tag_probabilities(self, labels: Sequence[str]) -> np.ndarray:
        """(chars, tags): the teacher's spans as probabilities of the tags of `labels`; zeros without one."""
        tags = np.zeros((len(self.text), count_tags(len(labels))), np.float32)
        if self.soft is not None:
            for (start, end, label), probability in self.soft:
                columns = np.add(span_roles(end - start), TAGS_PER_LABEL * labels.index(label))
                tags[np.arange(start, end), columns] += probability
            tags[:, OUTSIDE] = np.maximum(1 - tags.sum(axis=1), 0)
        return tags


def _parts(start: int, end: int, edges: Sequence[int]) -> Iterator[tuple[int, tuple[int, int]]]:
    """For each piece between `edges` that `start:end` overlaps, its index and the overlap's offsets."""
    n = bisect_right(edges, start) - 1
    while edges[n] < end:
        yield n, (max(start - edges[n], 0), min(end, edges[n + 1]) - edges[n])
        n += 1
