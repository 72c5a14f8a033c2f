"""Whether entities scored 0.9 are right nine times in ten, and the temperature that makes them so."""

from bisect import bisect_left
from functools import cache
from itertools import pairwise

import numpy as np

from ..crf.lattice import Lattice, Posterior

TOLERATED_ERROR = 0.03
_TEMPERATURES = (2 ** np.linspace(-0.5, 2, 16)).tolist()
_FEWEST_ENTITIES = 50
_TOLERANCE = 1e-5  # Exact sums would take minutes with hundreds of labels.


def calibration_error(scores: np.ndarray, correct: np.ndarray, *, bins: int = 10) -> float:
    """The expected calibration error, over `bins` bins of equal width.

    :param scores: The probabilities of predicted entities.
    :param correct: Whether each of them is right.
    """
    gaps = np.bincount(np.minimum(scores * bins, bins - 1).astype(int), weights=scores - correct)
    return float(np.abs(gaps).sum() / len(scores))


def fit_temperature(lattice: Lattice, gold: set[tuple[int, int, int]]) -> float:
    """The temperature with the least log loss on the entities that `lattice` predicts.

    It is 1 if their scores are calibrated already, or too few to tell.

    :param gold: The right entities as (start, end, label index), with offsets into the whole batch.
    """
    spans = lattice.best_spans()
    correct = np.array([tuple(span) in gold for span in spans.tolist()])

    def scores(temperature: float) -> np.ndarray:
        return Posterior(lattice.tempered(temperature), _TOLERANCE).of_spans(spans)

    @cache
    def log_loss(temperature: float) -> float:
        return -np.log(np.maximum(np.abs(scores(temperature) - ~correct), 1e-9)).sum()

    if len(spans) < _FEWEST_ENTITIES or calibration_error(scores(1), correct) <= TOLERATED_ERROR:
        return 1.0
    # The loss has one minimum, so search for the first step that no longer lowers it.
    steps = list(pairwise(_TEMPERATURES))
    return _TEMPERATURES[bisect_left(steps, True, key=lambda step: log_loss(step[0]) <= log_loss(step[1]))]
