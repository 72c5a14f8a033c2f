"""Which column of a CoNLL file holds the token and which the tag, and how a row is split."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile

from .source import HAN, NoAnnotation, Source, excerpt
from .tag_spelling import BARE_LABELS, ENTITY_TAGS, NO_ENTITIES, NUMBERS, Tag, likeness_to_tags, tag_parser

HEADER = re.compile(r"(?i)\b(tags?|labels?|ner|ner_tags?|bio|标签|标注|类别)\b")
_CLAUSE_MARK = re.compile("[，。！？；]")
_GAP = re.compile(r"[ \t]+")
_QUOTED = ('""""', '","', '";"')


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


def _split_on(delimiter: str, line: str) -> list[str]:
    """Scripts leave a token unquoted even if it is a quotation mark or the delimiter itself."""
    cells = line.split(delimiter) if line.count('"') < 2 else next(csv.reader([line], delimiter=delimiter))
    cells = [delimiter, *cells[2:]] if cells[:2] == ["", ""] and len(cells) == 3 else cells
    return [cell.strip(" ") or " " for cell in cells]


@dataclass
class Layout:
    """A file's columns, counted from 0. Without a delimiter, tabs or spaces part them."""

    delimiter: str
    width: int
    token_column: int
    tag_column: int
    sentence_column: int | None
    parse_tag: Callable[[str], Tag | None]
    has_rival_tags: bool
    titles: Collection[str]
    _parsed: dict[str, tuple[str, Tag, str] | None] = field(default_factory=dict)

    def parse(self, line: str) -> tuple[str, Tag, str] | None:
        """A row's token, its tag and any name of its sentence, or None if the line is no row."""
        # Two million rows of characters are only some ten thousand different lines.
        if line not in self._parsed:
            self._parsed[line] = self._parse(line) if line.strip() and line not in self.titles else None
        return self._parsed[line]

    def _parse(self, line: str) -> tuple[str, Tag, str] | None:
        if self.delimiter:
            return self._pick(_split_on(self.delimiter, line))
        is_tabbed = "\t" in line and not line.startswith(("\t\t", "\t "))
        if is_tabbed and (row := self._pick(_split_on_tabs(line))):
            return row
        cells = split_row(line)
        if len(cells) == self.width - 1:
            # The token was a space or a tab, and went with the separators.
            token = line[0] if line[0] in " \t" else " "
            if row := self._pick([*cells[: self.token_column], token, *cells[self.token_column :]]):
                return row
        return self._pick(cells)

    def _pick(self, cells: list[str]) -> tuple[str, Tag, str] | None:
        if not max(self.token_column, self.tag_column, self.sentence_column or 0) < len(cells) <= self.width:
            return None
        tag = None if HEADER.fullmatch(cells[self.tag_column]) else self.parse_tag(cells[self.tag_column])
        sentence = "" if self.sentence_column is None else cells[self.sentence_column].strip()
        return (cells[self.token_column], tag, sentence) if tag else None


def find_layout(source: Source) -> Layout | None:
    """None if the file is not columns with tags."""
    lines = [line for line in source.head if line.strip(",;").strip() and not line.startswith("-DOCSTART-")]
    # A line that starts with one of these may be a comment, or have lost a column.
    lines = [line for line in lines if line[0] not in "# \t"] or lines
    lines = lines[1:] if lines[1:] and HEADER.search(lines[0]) else lines
    for delimiter in [mark for mark in ",;/" if sum(mark in line for line in lines) > 0.8 * len(lines)]:
        if layout := _layout(source, delimiter, [_split_on(delimiter, line) for line in lines]):
            return layout
    return _layout(source, "", [_split_on_tabs(ln) if "\t" in ln.rstrip() else split_row(ln) for ln in lines])


def _layout(source: Source, delimiter: str, rows: list[list[str]]) -> Layout | None:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    if not width or 4 * widths[width] < len(rows):
        return None
    columns = list(zip(*(row for row in rows if len(row) == width)))
    ranked = sorted((likeness_to_tags(cells), index) for index, cells in enumerate(columns))
    (likeness, tag_column), (rival_likeness, rival) = ranked[-1], ranked[-2]
    if not likeness or (likeness == NUMBERS and not HAN.search(str(rows[1:]))):
        return None
    others = [index for index in range(width) if index != tag_column]
    has_breaks = "" in [line.strip(",; ") for line in "\n".join(source.head).strip().split("\n")]
    sentence = next(
        (n for n in others if width > 2 and not has_breaks and _names_sentences(columns[n])), None
    )
    token_column = max((n for n in others if n != sentence), key=lambda n: _likeness_to_text(columns[n]))
    _refuse_whole_sentences(source, columns[token_column], likeness)
    parse = tag_parser(source, columns[tag_column])
    has_rival = rival_likeness == likeness != NO_ENTITIES and columns[rival] != columns[tag_column]
    # Any word could be a bare label, so a title is told by having no word that the rows use as one.
    known = {cell for cell, count in Counter(columns[tag_column]).items() if count > 1} | {"O"}
    opening = takewhile(lambda line: not HAN.search(line), source.head[:5] if likeness == BARE_LABELS else ())
    titles = {line for line in opening if known.isdisjoint(re.split("[\\s,;/]", line))}
    return Layout(delimiter, width, token_column, tag_column, sentence, parse, has_rival, titles)


def _names_sentences(cells: Sequence[str]) -> bool:
    """Such a column has each number on all the rows of one sentence, or only on the first."""
    names = [name for name, _ in groupby(filter(str.strip, cells))]
    return len(names) == len(set(names)) <= len(cells) / 2 and all(name[-1].isdigit() for name in names)


def _refuse_whole_sentences(source: Source, tokens: Sequence[str], likeness: int) -> None:
    """Label Studio's CoNLL export, known by its `-X-`, splits on spaces, which Chinese does not have."""
    longest_word = 4 if (is_export := any(" -X- " in line for line in source.head)) else 11
    words = [token for token in tokens if HAN.search(token)]
    sentences = [word for word in words if len(word) > longest_word or _CLAUSE_MARK.search(word)]
    if 2 * len(sentences) > len(words):
        problem = f"its tokens are whole sentences, such as {excerpt(sentences[0])}"
        if likeness < ENTITY_TAGS and not is_export:
            raise NoAnnotation(f"{source.place()}: {problem}: it gives each a class, and marks no entities")
        raise source.place().error(
            f"{problem}: the export lost the entities' boundaries; use the JSON export"
        )


def _likeness_to_text(cells: tuple[str, ...]) -> int:
    """0 for row or sentence numbers, 2 for Chinese, and 1 for anything else."""
    joined = "".join(cells)
    return 2 if HAN.search(joined) else int(not joined.isdecimal())
