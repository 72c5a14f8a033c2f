"""Which column of a CoNLL file holds the token and which the tag, and how a row is split."""

import re
from collections import Counter
from dataclasses import dataclass, field

from .conll_tags import ROLE_FIRST, ROLE_LAST, Tag, parse_tag

HAN = re.compile("[\u3400-\u9fff]")
_GAP = re.compile(r"[ \t]+")
_QUOTED = ('""""', '","', '";"')
_CHUNK_LABELS = {"NP", "VP"}


def split_row(line: str) -> list[str]:
    """Only ASCII spaces and tabs separate: U+3000 and its kin are tokens."""
    return _GAP.split(line.strip(" \t"))


def _split_on_tabs(line: str) -> list[str]:
    cells = [cell.strip(" ") or " " for cell in line.rstrip(" \t").split("\t")]
    if '"' not in line:
        return cells
    # A spreadsheet quotes every cell, or only the tokens that are a comma or a quotation mark.
    all_quoted = all(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells)
    return [cell[1:-1].replace('""', '"') or " " if all_quoted or cell in _QUOTED else cell for cell in cells]


@dataclass
class Layout:
    width: int
    token_column: int
    tag_column: int
    role_last: bool
    has_rival_tags: bool
    _parsed: dict[str, tuple[str, Tag] | None] = field(default_factory=dict)

    def parse(self, line: str) -> tuple[str, Tag] | None:
        """A row's token and tag, or None if the line is no row."""
        # Two million rows of characters are only some ten thousand different lines.
        if line not in self._parsed:
            self._parsed[line] = self._parse(line)
        return self._parsed[line]

    def _parse(self, line: str) -> tuple[str, Tag] | None:
        if (
            "\t" in line
            and not line.startswith(("\t\t", "\t "))
            and (row := self._pick(_split_on_tabs(line)))
        ):
            return row
        cells = split_row(line)
        if len(cells) == self.width - 1:
            # The token was a space or a tab, and went with the separators.
            token = line[0] if line[0] in " \t" else " "
            if row := self._pick([*cells[: self.token_column], token, *cells[self.token_column :]]):
                return row
        return self._pick(cells)

    def _pick(self, cells: list[str]) -> tuple[str, Tag] | None:
        if not max(self.token_column, self.tag_column) < len(cells) <= self.width:
            return None
        tag = parse_tag(cells[self.tag_column], self.role_last)
        return (cells[self.token_column], tag) if tag else None


def find_layout(lines: list[str]) -> Layout | None:
    """None if these lines are not columns with tags."""
    lines = [line for line in lines if line.strip() and not line.startswith("-DOCSTART-")]
    # A line that starts with one of these may be a comment, or have lost a column.
    lines = [line for line in lines if line[0] not in "# \t"] or lines
    rows = [_split_on_tabs(line) if "\t" in line.rstrip() else split_row(line) for line in lines]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return None
    width = max(widths, key=lambda width: (widths[width], width))
    columns = list(zip(*(row for row in rows if len(row) == width)))

    ranked = sorted((_likeness_to_tags(cells), index) for index, cells in enumerate(columns))
    (likeness, tag_column), (rival_likeness, rival) = ranked[-1], ranked[-2]
    if not likeness:
        return None
    others = [index for index in range(width) if index != tag_column]
    tags = set(columns[tag_column])
    return Layout(
        width=width,
        token_column=max(others, key=lambda index: _likeness_to_text(columns[index])),
        tag_column=tag_column,
        role_last=sum(bool(ROLE_LAST.fullmatch(tag)) - bool(ROLE_FIRST.fullmatch(tag)) for tag in tags) > 0,
        has_rival_tags=rival_likeness == likeness > 1 and columns[rival] != columns[tag_column],
    )


def _likeness_to_tags(cells: tuple[str, ...]) -> int:
    """0 for no tags; 1 for nothing but O, or CoNLL-2003's phrase chunks; 2 for entity tags."""
    counts = Counter(cells)
    tags = {cell: tag for cell in counts if (tag := parse_tag(cell))}
    labels = {tag.label for tag in tags.values()} - {""}
    if 2 * sum(counts[cell] for cell in tags) < len(cells):
        return 0
    if not labels:
        return int(len(tags) == len(counts) or "O" in tags)  # Word positions are mostly 0, and no tags.
    return 1 if labels & _CHUNK_LABELS else 2


def _likeness_to_text(cells: tuple[str, ...]) -> int:
    """0 for row or sentence numbers, 2 for Chinese, and 1 for anything else."""
    joined = "".join(cells)
    return 2 if HAN.search(joined) else int(not joined.isdecimal())
