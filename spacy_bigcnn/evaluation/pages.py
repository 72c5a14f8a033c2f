"""Self-contained HTML: the evaluation report, and texts with their entities marked."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any
from zlib import crc32

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..tags import Entity, nest
from .mistakes import Comparison, Kind, Mistake, count_confusions, find_mistakes
from .table import percent

CONTEXT_CHARACTERS = 20
SHOWN_PER_KIND = 500


def render_report(
    comparisons: Sequence[Comparison],
    metrics: Mapping[str, Any],
    *,
    model: str,
    gold: str,
    notes: Sequence[str],
) -> str:
    """An HTML page with the scores, a confusion matrix and the mistakes in context.

    :param metrics: What `measure` gives for the `comparisons`.
    :param model: The pipeline's name, to show.
    :param gold: The gold file's name, to show.
    :param notes: Remarks to show, such as those of `LabelMap.notes`.
    """
    mistakes = find_mistakes(comparisons)
    # A limit for each kind, or missed entities, which have no score and come last, would never show.
    left = dict.fromkeys(Kind, SHOWN_PER_KIND)
    shown = []
    for mistake in mistakes:
        left[mistake.kind] -= 1
        if left[mistake.kind] >= 0:
            shown.append(mistake)
    return _TEMPLATES.get_template("report.html").render(
        model=model,
        gold=gold,
        notes=notes,
        metrics=metrics,
        confusions=count_confusions(comparisons),
        mistakes=shown,
        total=len(mistakes),
        limit=SHOWN_PER_KIND,
    )


def render_head(title: str) -> str:
    """The start of a page called `title`, for the output of `render_texts` to be appended to.

    HTML needs no closing tags for it, so the page is valid wherever the output stops.
    """
    return _TEMPLATES.get_template("head.html").render(title=title)


def render_texts(texts: Iterable[tuple[str, Mapping[Entity, float | None]]]) -> str:
    """An HTML fragment that highlights the entities of `texts`, which are (text, scores by entity)."""
    return _TEMPLATES.get_template("texts.html").render(texts=texts)


def _pieces(
    entities: Iterable[Entity], start: int, end: int
) -> Iterator[tuple[int, int, Entity | None, list[Entity]]]:
    """The stretch from `start` to `end`, cut at its outermost entities. Each comes with those inside it."""
    for entity, inside in nest(entities):
        yield start, entity.start, None, []
        yield entity.start, entity.end, entity, inside
        start = entity.end
    yield start, end, None, []


def _context(mistake: Mistake) -> tuple[int, int]:
    starts, ends, _ = zip(*mistake.gold, *mistake.predicted)
    return max(min(starts) - CONTEXT_CHARACTERS, 0), max(ends) + CONTEXT_CHARACTERS


def _hue(label: str) -> int:
    """The same colour for a label on every page and in every process, which `hash` would not give."""
    return crc32(label.encode()) % 360


_TEMPLATES = Environment(
    loader=PackageLoader("spacy_bigcnn.evaluation"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(pieces=_pieces, context=_context)
_TEMPLATES.filters.update(percent=percent, hue=_hue, thousands="{:,}".format)
