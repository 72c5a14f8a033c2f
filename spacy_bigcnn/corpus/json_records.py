"""What the JSON formats share: finding the objects in a file, and reading each with a format's function."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from .progress import progress
from .record import Place
from .source import Source, Span, excerpt

Fields = dict[str, Any]

_START = re.compile(r'\s*(\{\s*["\'}]|\[\s*[\[{\]])')
_CONTENT = re.compile(r"[^\s\ufeff]")


def is_json(source: Source) -> bool:
    return bool(_START.match(source.text))


def objects(source: Source) -> Iterator[tuple[Place, Fields]]:
    """Takes JSON lines, an array, or indented objects one after another."""
    text, decoder = source.text, json.JSONDecoder()
    line, counted, end, n_elements = 1, 0, 0, 0
    while content := _CONTENT.search(text, end):
        line += text.count("\n", counted, content.start())
        counted = content.start()
        try:
            value, end = decoder.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            # A line that is cut short fails only on the next one, where a new record starts.
            is_cut = text[counted] == "{" and (error.colno == 1 or error.pos == len(text))
            raise source.place(line if is_cut else error.lineno).error(
                f"not valid JSON ({error.msg})"
            ) from None
        except (RecursionError, ValueError):
            raise source.place(line).error("the JSON is too deeply nested, or a number too long") from None
        if isinstance(value, list):
            found = [(source.place(n, "record"), item) for n, item in enumerate(value, n_elements + 1)]
            n_elements += len(value)
        else:
            found = [(source.place(line), value)]
        for place, fields in found:
            if not isinstance(fields, dict):
                raise place.error(f"a record should be a JSON object, not {excerpt(fields)}")
            yield place, fields


def first_item(fields: Fields, key: str) -> Any:
    """The first item of the list under `key`, if there is one: formats are told apart by its shape."""
    value = fields.get(key)
    return value[0] if isinstance(value, list) and value else None


def first_has(fields: Fields, key: str, item_key: str) -> bool:
    item = first_item(fields, key)
    return isinstance(item, dict) and item_key in item


def json_span(start: Any, end: Any, label: Any, recorded: str | None = None) -> Span:
    """Offsets that have been through a table come back as 3.0 or "3"."""
    return Span(_whole(start), _whole(end), label, recorded)


def _whole(offset: Any) -> Any:
    return int(float(offset)) if re.fullmatch(r"[0-9]{1,9}(\.0)?", str(offset)) else offset


def read_objects[T](
    source: Source, read_object: Callable[[Source, Place, Fields], T | None], expected: str
) -> Iterator[T]:
    """Readers index objects freely; one of another shape becomes an error that shows the `expected` one."""
    for place, fields in progress(objects(source), f"Reading {source.path.name}", "records"):
        try:
            record = read_object(source, place, fields)
        except KeyError as error:
            raise place.error(f"the field {error} is missing; expected {expected}") from None
        except (TypeError, AttributeError, IndexError):
            raise place.error(f"a field has the wrong shape; expected {expected}") from None
        if record:
            yield record
