"""A line of JSONL as a record. Its other fields stay as JSON text, since parsing would round numbers."""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from ..errors import InputError

# The values of integers are never used, and `int` refuses very long ones, so `len` stands in for it.
_DECODER = json.JSONDecoder(parse_int=len)

to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class InputText(NamedTuple):
    """A text to tag, and the record that it came in."""

    text: str
    members: str | None = None
    """What stood between a JSON record's braces, less the fields that the output replaces."""


def parse_record(line: str, field: str, where: str, replaced: Collection[str]) -> InputText:
    """Read one line of JSONL. A blank line is an empty text.

    :param field: The name of the field that holds the text.
    :param where: Names the line in an error.
    :param replaced: The fields to leave out, because the output has its own.
    """
    if not line.strip():
        return InputText("")
    try:
        record = _DECODER.decode(line)
    except (ValueError, RecursionError) as error:
        cause = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
        raise InputError(
            f"{where}: not a line of JSON ({cause}); see --input-format if the file is not JSONL"
        ) from None
    if not isinstance(record, dict) or not isinstance(record.get(field), str):
        raise InputError(
            f'{where}: not an object with a string in "{field}"; --text-field names another field'
        )
    members = line.strip()[1:-1]
    if not record.keys().isdisjoint(replaced):
        members = ", ".join(member for name, _, member in split_members(members) if name not in replaced)
    return InputText(record[field], members)


def split_members(members: str) -> Iterator[tuple[str, str, str]]:
    """For each member of a valid JSON object: its name, its value as written, and all of it as written."""
    end = -1
    while (start := members.find('"', end + 1)) >= 0:
        name, end = _DECODER.raw_decode(members, start)
        value_start = _next_token(members, members.index(":", end) + 1)
        _, end = _DECODER.raw_decode(members, value_start)
        yield name, members[value_start:end], members[start:end]


def join_members(members: Mapping[str, str]) -> str:
    """What stands between the braces of an object, given each member's name and its value as JSON."""
    return ", ".join(f"{to_json(name)}: {value}" for name, value in members.items())


def _next_token(text: str, position: int) -> int:
    while text[position : position + 1].isspace():
        position += 1
    return position
