"""The records of a JSON file, each as named fields."""

import ast
import json
import re
from collections.abc import Iterator
from typing import Any

from .record import Place
from .source import HAN, Source, excerpt
from .tag_spelling import parse_tag

Fields = dict[str, Any]
Row = tuple[Place, Fields]
TEXT_NAME = re.compile(
    r"(?i)(.*[._]|original)?(text|sentence|conte[nx]t|tokens|words|chars|data|文本|句子|内容)"
)
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]"])')
_PYTHON = re.compile(r"""\s*(\w+ *= *)?([\[{]\s*)*((?<=[\[{\s])'|\(\s*['"])[^\n]*['"]\s*[:,]""")
_CONTENT = re.compile(r"[^\s\ufeff]")


def is_json(source: Source) -> bool:
    """Python's notation counts too, since spaCy's examples are written in it."""
    return bool(_JSON.match(source.text) or _PYTHON.match(source.text))


def json_rows(source: Source) -> list[Row]:
    """Takes JSON lines, indented objects one after another, an array, or an object around arrays."""
    values = list(_python_values(source) if _PYTHON.match(source.text) else _json_values(source))
    rows: list[Row] = []
    for line, value in values:
        is_array = isinstance(value, list) and all(isinstance(item, dict) for item in value)
        if (records := _records_in(value) if len(values) == 1 else []) or is_array:
            for record in records or value:
                rows.append(_row(source.place(len(rows) + 1, "record"), record))
        else:
            rows.append(_row(source.place(line), value))
    return rows


def _json_values(source: Source) -> Iterator[tuple[int, Any]]:
    text, decoder = source.text, json.JSONDecoder()
    line, counted, end = 1, 0, 0
    while content := _CONTENT.search(text, end):
        line += text.count("\n", counted, content.start())
        counted = content.start()
        try:
            value, end = decoder.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            # A line that is cut short fails only on the next one, where a new record starts.
            is_cut = text[counted] == "{" and (error.colno == 1 or error.pos == len(text))
            place = source.place(line if is_cut else error.lineno)
            raise place.error(f"not valid JSON ({error.msg})") from None
        except (RecursionError, ValueError):
            raise source.place(line).error("the JSON is too deeply nested, or a number too long") from None
        yield line, value


def _python_values(source: Source) -> list[tuple[int, Any]]:
    try:
        statements: list[Any] = ast.parse(source.text.strip()).body
        return [(statement.lineno, ast.literal_eval(statement.value)) for statement in statements]
    except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise source.place(getattr(error, "lineno", 0)).error("not valid JSON or Python data") from None


def _records_in(value: Any) -> list[Any]:
    """Nothing if `value` is itself a record, which shows in its having a text of its own."""
    if isinstance(value, list):
        return [] if value and isinstance(value[0], str) else [item for item in value if item is not None]
    if not isinstance(value, dict) or any(
        (isinstance(item, str) and HAN.search(item)) or (TEXT_NAME.fullmatch(name) and name != "data")
        for name, item in _lifted(value).items()
    ):
        return []
    parts = [item for item in value.values() if HAN.search(str(item))]
    return [one for part in parts for one in _records_in(part) or [part] * isinstance(part, dict)]


def _row(place: Place, record: Any) -> Row:
    if isinstance(record, list | tuple):
        is_pairs = all(isinstance(i, list | tuple) and len(i) == 2 and parse_tag(str(i[1])) for i in record)
        record = {"items": record} if is_pairs else {f"item {n}": item for n, item in enumerate(record, 1)}
    if not isinstance(record, dict):
        raise place.error(f"a record should be a JSON object or a list, not {excerpt(record)}")
    return place, _lifted(record)


def _lifted(record: Fields) -> Fields:
    """An inner object that holds the text gives its fields to the record, as `data.text`."""
    fields: Fields = {}
    for name, value in record.items():
        if isinstance(value, dict) and any(
            isinstance(item, str) and TEXT_NAME.fullmatch(str(key)) for key, item in value.items()
        ):
            fields |= {f"{name}.{key}": item for key, item in value.items()}
        else:
            fields[str(name)] = value
    return fields
