"""Weibo NER: CoNLL columns whose tokens are a character followed by its position in a word."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from . import conll
from .record import Record
from .source import Source, excerpt

# A character outside the Basic Multilingual Plane reached this corpus as two U+FFFD.
_TOKEN = re.compile(r"(?P<character>\ufffd+|.)(?P<position>[0-9]{1,6})")


def explains(tokens: list[str]) -> bool:
    """Whether nearly all tokens end in positions that count up from 0."""
    positions = [int(match["position"]) for token in tokens if (match := _TOKEN.fullmatch(token))]
    in_order = sum(after in (0, before + 1) for before, after in pairwise([-1, *positions]))
    return in_order > 0.8 * len(tokens)


def read(source: Source) -> Iterator[Record]:
    """A record for each sentence."""
    return conll.read(source, partial(_without_position, source))


def _without_position(source: Source, line: int, token: str) -> str:
    if match := _TOKEN.fullmatch(token):
        return match["character"]
    if token == "0":  # A space, which went with the separators.
        return " "
    raise source.place(line).error(f"{excerpt(token)} is not a character and its position, such as 杭0")
