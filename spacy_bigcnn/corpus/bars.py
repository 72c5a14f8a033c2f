"""A text and its spans on one line, parted by `|||`, as CHIP 2020 has them."""

from collections.abc import Iterator

from .json_records import json_span
from .offsets import Unchecked, settle_offsets
from .record import Record
from .source import Source


def read(source: Source) -> Iterator[Record]:
    """A record for each line."""
    records = []
    for number, line in source.lines():
        text, *cells = line.split("|||")
        spans = [json_span(*cell.split()) for cell in cells if cell.strip()]
        records.append(Unchecked(source.place(number), text, spans))
    return (source.record(*record) for record in settle_offsets(source, records))
