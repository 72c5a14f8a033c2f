"""A very long text is decoded a section at a time, so that memory stays bounded.

Each section is read with a margin on both sides. A tag's influence on others fades within a few
characters, so what is found away from the edges is what decoding the whole text would find.
"""

from collections.abc import Callable

from .constraints import Constraints
from .decode import Prediction, ScoredEntity

_CELLS = 2**21  # The size of a section's (chars, tags) arrays.
_MARGIN = 512


def section_length(n_tags: int) -> int:
    """The longest text that is decoded at once, for a model with `n_tags`."""
    return max(_CELLS // n_tags, 16 * _MARGIN)


def predict_in_sections(
    predict: Callable[[str, Constraints], Prediction],
    text: str,
    constraints: Constraints,
    *,
    length: int,
    window: int,
) -> Prediction:
    """Join what `predict` finds in each section of `text`.

    :param constraints: Those on the whole text.
    :param length: Of a section, without its margins.
    :param window: The encoder's. A margin is at least two windows, so that the encoder sees the same
        context as it would in the whole text.
    """
    margin = max(_MARGIN, 2 * window, *(end - start for start, end, _ in constraints.entities))
    whole = Prediction([], [], [])
    for first in range(0, len(text), length):
        left, right = max(first - margin, 0), first + length + margin
        entities, inner, candidates = (
            [ScoredEntity(start + left, end + left, label, score) for start, end, label, score in found]
            for found in predict(text[left:right], constraints.within(left, right))
        )
        # An entity belongs to the section where it starts, and inner ones to their parent's.
        free = max(first, whole.entities[-1].end if whole.entities else 0)
        whole.entities.extend(entity for entity in entities if free <= entity.start < first + length)
        reached = whole.entities[-1].end if whole.entities else 0
        whole.inner.extend(entity for entity in inner if free <= entity.start < reached)
        whole.candidates.extend(span for span in candidates if first <= span.start < first + length)
    return whole
