"""What the training loop is configured with: batches, decay by epoch, and callbacks."""

import math
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import resolve_dot_names

from ..batching import batches_by_size
from ..pipeline.component import recognizers
from ..pipeline.examples import to_sample
from .reader import in_pieces

_BATCHES_PER_BUCKET = 20  # batches that are sorted by length together
_CALIBRATION_TEXTS = 2_000


@dataclass
class CharacterBatches:
    """Batches examples of similar lengths, by a budget of characters that suits the corpus's size.

    :param steps: How many batches an epoch should have, roughly.
    :param fewest_characters: The smallest budget.
    :param most_characters: The largest budget, and that of a stream, whose size is unknown.
    """

    steps: int
    fewest_characters: int
    most_characters: int

    def __call__(self, examples: Iterable[Example]) -> Iterator[list[Example]]:
        """Sort `examples` by length in buckets, and yield each bucket's batches in random order."""
        budget = self.most_characters
        if isinstance(examples, list):  # Otherwise a stream, whose size is unknown.
            total = sum(len(example.predicted) for example in examples)
            budget = min(max(total // self.steps, self.fewest_characters), budget)
        for bucket in _fill(examples, _BATCHES_PER_BUCKET * budget):
            batches = list(_fill(sorted(bucket, key=lambda example: len(example.predicted)), budget))
            random.shuffle(batches)
            yield from batches


def _fill(examples: Iterable[Example], budget: int) -> Iterator[list[Example]]:
    return batches_by_size(examples, budget, size=lambda example: len(example.predicted))


@dataclass
class InverseDecay:
    """Scales the learning rate by 1 / (1 + `rate` · epoch), as in BiGCNN."""

    rate: float

    def __call__(self, epoch: int, epochs: int) -> float:
        """The factor for `epoch`, counted from 0. The number of `epochs` plays no part."""
        return 1 / (1 + self.rate * epoch)


@dataclass
class ExponentialDecay:
    """Scales the learning rate by `rate` ^ epoch, as in MCL."""

    rate: float

    def __call__(self, epoch: int, epochs: int) -> float:
        """The factor for `epoch`, counted from 0. The number of `epochs` plays no part."""
        return self.rate**epoch


@dataclass
class CosineDecay:
    """Scales the learning rate along half a cosine, from 1 to nearly 0 in the last epoch."""

    def __call__(self, epoch: int, epochs: int) -> float:
        """The factor for `epoch` of `epochs`; always 1 if `epochs` is 0 or -1, spaCy's "no limit"."""
        return (1 + math.cos(math.pi * epoch / epochs)) / 2 if epochs > 0 else 1


def _pass_epoch(nlp: Language, progress: dict[str, Any]) -> None:
    for recognizer in recognizers(nlp):
        if progress["step"] == 0:
            recognizer.shim.epochs = nlp.config.interpolate()["training"]["max_epochs"]
        recognizer.shim.epoch = progress["epoch"]


def make_epoch_callback() -> Callable:
    """For `[training.before_update]`, the only place where spaCy tells the epoch."""
    return _pass_epoch


def _calibrate(nlp: Language) -> Language:
    config = nlp.config.interpolate()
    (dev,) = resolve_dot_names(config, [config["training"]["dev_corpus"]])
    examples = islice(in_pieces(nlp, dev(nlp)), _CALIBRATION_TEXTS)
    samples = [to_sample(example.reference) for example in examples]
    if fully_annotated := [sample for sample in samples if not sample.unknown and sample.annotated is None]:
        for recognizer in recognizers(nlp):
            recognizer.shim.set_temperature(recognizer.predictor.best_temperature(fully_annotated))
    return nlp


def make_calibration_callback() -> Callable:
    """For `[training.before_to_disk]`: fits the scores' temperature on the dev corpus."""
    return _calibrate
