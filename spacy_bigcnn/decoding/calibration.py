"""Whether entities scored 0.9 are right nine times in ten, and the temperature that makes them so."""

import numpy as np

from ..crf.lattice import Lattice, Posterior

TOLERATED_ERROR = 0.03
_TEMPERATURES = 2 ** np.linspace(-0.5, 2, 16)
_FEWEST_ENTITIES = 50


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
        return Posterior(lattice.tempered(temperature)).of_spans(spans)

    def log_loss(temperature: float) -> float:
        return -np.log(np.maximum(np.abs(scores(temperature) - ~correct), 1e-9)).sum()

    if len(spans) < _FEWEST_ENTITIES or calibration_error(scores(1), correct) <= TOLERATED_ERROR:
        return 1.0
    return min(_TEMPERATURES.tolist(), key=log_loss)
