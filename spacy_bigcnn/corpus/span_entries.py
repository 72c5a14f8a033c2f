"""Flattens a record's spans, however they nest, into entries of named cells."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from .json_rows import Fields

START_NAME = re.compile("(?i)start|begin|first|^from$|起|开始")
END_NAME = re.compile("(?i)(?<![a-z])end|stop|last|^to$|length|止|结束")
_NUMBER = re.compile(r"\s*-?[0-9]{1,9}(\.0)?\s*")
_LIST = (list, tuple)


def whole(offset: Any) -> Any:
    """Offsets that have been through a table come back as 3.0 or "3"."""
    return (
        int(float(offset)) if isinstance(offset, str | float) and _NUMBER.fullmatch(str(offset)) else offset
    )


def has_offsets(names: Collection[Any]) -> bool:
    """Whether the names include one for a start and one for an end."""
    return all(any(pattern.search(str(name)) for name in names) for pattern in (START_NAME, END_NAME))


def entries(value: Any, shared: Fields, listed: bool = False) -> Iterator[Fields]:
    """An entry for each span in `value`.

    :param shared: cells from further out, such as the key that spans are grouped under
    :param listed: whether `value` is an item of a list, and so is likely to be one span
    """
    if isinstance(value, dict):
        yield from _object_entries(value, shared, listed)
    elif isinstance(value, _LIST) and not any(isinstance(i, (int, str) if listed else int) for i in value):
        for item in value:
            yield from entries(item, shared, True)
    elif isinstance(value, _LIST):
        yield shared | _cells({f"item {n}": item for n, item in enumerate(value, 1)})
    elif value not in ("", None):
        yield shared | {"value": value}


def _object_entries(value: Fields, shared: Fields, listed: bool) -> Iterator[Fields]:
    inner = {key: item for key, item in value.items() if isinstance(item, (dict, *_LIST))}
    plain = {str(key): item for key, item in value.items() if key not in inner}
    lists = {key: item for key, item in inner.items() if isinstance(item, _LIST)}
    has_groups = any(isinstance(one, (dict, *_LIST)) for item in lists.values() for one in item[:1])
    if has_offsets(lists):  # The starts are in one list and the ends in another.
        size = next(len(item) for key, item in lists.items() if START_NAME.search(str(key)))
        for n in range(size):
            yield shared | plain | {str(key): item[n] for key, item in lists.items() if n < len(item)}
    elif (listed and not has_groups) or has_offsets(plain):
        yield shared | _cells(value)
    else:
        name = f"key {sum(cell.startswith('key ') for cell in shared) + 1}"
        for key, item in (inner or value).items():
            yield from entries(item, shared | (plain if inner else {}) | {name: key})


def _cells(value: Fields, prefix: str = "") -> Fields:
    cells: Fields = {}
    for key, item in value.items():
        name = f"{prefix}{key}"
        cells |= _cells(item, f"{name}.") if isinstance(item, dict) else {name: item}
        if isinstance(item, _LIST) and item and type(whole(item[0])) is int:
            cells |= {f"{name}.first": item[0], f"{name}.last": item[-1]}
    return cells
