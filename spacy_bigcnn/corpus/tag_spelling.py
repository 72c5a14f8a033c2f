"""How a file spells its tags: `B-PER`, `PER-B`, a bare `PER`, or a number."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from ..tags import BEGIN, END, INSIDE, OUTSIDE, SINGLE
from .source import Source

NUMBERS, NO_ENTITIES, BARE_LABELS, ENTITY_TAGS = range(1, 5)
_ROLES = {"B": BEGIN, "I": INSIDE, "M": INSIDE, "E": END, "L": END, "S": SINGLE, "U": SINGLE, "W": SINGLE}
_LABEL = r'(?P<label>[^\x00-\x1f"<>*]+)'
_ROLE_FIRST = re.compile(rf"(?P<role>[{''.join(_ROLES)}])[-_]{_LABEL}", re.IGNORECASE)
_ROLE_LAST = re.compile(rf"{_LABEL}[-_](?P<role>[{''.join(_ROLES)}])", re.IGNORECASE)
_BARE_LABEL = re.compile(r"[A-Za-z]|[^\W\d][\w.-]+")


class Tag(NamedTuple):
    """A token's place in an entity, and that entity's label."""

    role: int
    label: str = ""


def parse_tag(cell: str, role_last: bool = False) -> Tag | None:
    """`role_last` settles a cell that reads both ways, such as `E-MAIL-B`."""
    if cell in ("O", "0", "o"):
        return Tag(OUTSIDE)
    first, last = _ROLE_FIRST.fullmatch(cell), _ROLE_LAST.fullmatch(cell)
    match = (last or first) if role_last else (first or last)
    return Tag(_ROLES[match["role"].upper()], match["label"]) if match else None


def split_tags(cell: str) -> list[str]:
    """PaddleNLP parts tags with the control character 2, and others do with spaces."""
    return cell.replace("\x02", " ").split()


def likeness_to_tags(cells: Sequence[str]) -> int:
    """0 for no tags, and otherwise one of this module's four levels. Phrase chunks are `NO_ENTITIES`."""
    counts = Counter(cells)
    tags = {cell: tag for cell in counts if (tag := parse_tag(cell))}
    labels = {tag.label for tag in tags.values()} - {""}
    tagged = sum(counts[cell] for cell in tags)
    if all(cell.isdecimal() and len(cell) < 4 for cell in counts):
        return NUMBERS if 4 * max(counts.values(), default=-1) >= len(cells) else 0
    is_bare = not labels and all(cell in tags or _BARE_LABEL.fullmatch(cell) for cell in counts)
    if is_bare and 20 * tagged >= len(cells) > tagged:
        return BARE_LABELS
    if 2 * tagged < len(cells) or not (labels or counts.keys() & {"O", "o"}):
        return 0
    return NO_ENTITIES if not labels or labels & {"NP", "VP"} else ENTITY_TAGS


def tag_parser(source: Source, cells: Sequence[str], bare_role: int = INSIDE) -> Callable[[str], Tag | None]:
    """Reads tags that are spelt as `cells` are. A cell that is no such tag gives None.

    :param bare_role: the role of a label that has none. By default, neighbours with one label are joined.
    """
    is_numbered = likeness_to_tags(cells) == NUMBERS
    if is_numbered and not source.tag_names and set(cells) != {"0"}:
        raise source.place().error(
            "its tags are numbers; give their names, from 0 up, as in --tag-names O,B-PER,I-PER"
        )
    names = dict(zip(map(str, range(len(source.tag_names))), source.tag_names)) if is_numbered else {}
    spelt = set(names.values() or cells)
    role_last = sum(bool(_ROLE_LAST.fullmatch(tag)) - bool(_ROLE_FIRST.fullmatch(tag)) for tag in spelt) > 0
    is_bare = not any((tag := parse_tag(cell)) and tag.label for cell in spelt)
    has_only_roles = "B" in spelt and spelt <= {*_ROLES, "O"}

    @cache
    def parse(cell: str) -> Tag | None:
        if names and cell not in names and cell.isdecimal():
            raise source.place().error(f"it has the tag {cell}, and --tag-names goes up to {len(names) - 1}")
        cell = names.get(cell, cell)
        tag = parse_tag(f"{cell}-ENTITY" if has_only_roles and cell in _ROLES else cell, role_last)
        return Tag(bare_role, cell) if not tag and is_bare and _BARE_LABEL.fullmatch(cell) else tag

    return parse
