import random
from typing import Any

from .samples import Sample
from .tags import Entity


class MentionSwapper:
    """Replaces mentions by others of their label met so far, so that context has to do the work."""

    def __init__(self, rate: float) -> None:
        self.rate = rate
        self._random = random.Random(random.random() if rate else 0)
        self._mentions: dict[str, list[str]] = {}
        self._known: set[tuple[str, str]] = set()

    def __call__(self, sample: Sample) -> Sample:
        if not self.rate or sample.unknown or sample.soft is not None:
            return sample
        text, entities, done = "", [], 0
        for start, end, label in sample.entities:
            mention = sample.text[start:end]
            if (mention, label) not in self._known:
                self._known.add((mention, label))
                self._mentions.setdefault(label, []).append(mention)
            if self._random.random() < self.rate:
                mention = self._random.choice(self._mentions[label])
            text += sample.text[done:start] + mention
            entities.append(Entity(len(text) - len(mention), len(text), label))
            done = end
        return sample._replace(text=text + sample.text[done:], entities=entities)

    def state(self) -> dict[str, Any]:
        return {"random": self._random.getstate(), "mentions": self._mentions}

    def load(self, state: dict[str, Any]) -> None:
        self._random.setstate(state["random"])
        self._mentions = state["mentions"]
        self._known = {(mention, label) for label, mentions in self._mentions.items() for mention in mentions}
