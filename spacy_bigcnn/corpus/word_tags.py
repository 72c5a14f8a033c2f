"""A sentence a line as `word/tag`, with People's Daily's brackets around names of several words."""

import re
from collections.abc import Iterator

from ..tags import BEGIN, INSIDE
from .record import Record
from .source import Source, excerpt
from .tag_spelling import Tag, likeness_to_tags, tag_parser
from .tokens import Block, has_parts_of_speech, to_records

_WORD = re.compile(
    r"(?P<open>\[(?=[^/]))?(?P<word>.*?)(\{[a-z0-9]+\})?/(?P<tag>[\w.-]+)(\]/?(?P<outer>\w+))?"
)
_ITEM = re.compile("[^ \t]+")
_LINE_ID = re.compile(r"^\d{8}-\d\d-\d{3}-\d{3}/m")
_SURNAME = re.compile(".|欧阳|司马|司徒|诸葛|上官|皇甫|夏侯|慕容|东方|令狐|尉迟|公孙|长孙|宇文|端木|南宫")


def fits(source: Source) -> bool:
    """Whether nearly every word has a tag."""
    items = [item for line in source.head[:300] for item in _ITEM.findall(line)]
    tags = [match["tag"] for item in items if (match := _WORD.fullmatch(item))]
    is_tagged = len(tags) > max(0.8 * len(items), sum(map(bool, source.head[:300])))
    return is_tagged and (has_parts_of_speech(tags) or likeness_to_tags([*tags, *["O"] * len(tags)]) > 0)


def read(source: Source) -> Iterator[Record]:
    """A record for each line."""
    cells = [
        match["tag"]
        for item in _ITEM.findall(source.text.replace("\n", " "))
        if (match := _WORD.fullmatch(item))
    ]
    parse, has_split_names = tag_parser(source, cells, BEGIN), has_parts_of_speech(cells)
    source.understood("word/tag, a sentence a line")
    blocks = []
    for number, line in source.lines():
        block, opened = Block(), None
        for item in _ITEM.findall(_LINE_ID.sub("", line)):
            if not (match := _WORD.fullmatch(item)) or not (tag := parse(match["tag"])):
                raise source.place(number).error(
                    f"{excerpt(item)} is not a word and its tag, such as 杭州/ns"
                )
            # People's Daily tags a surname and a given name as two words.
            follows_name = has_split_names and block.tags[-1:] in ([Tag(BEGIN, "nr")], [Tag(BEGIN, "nrf")])
            if follows_name and tag.label in ("nr", "nrg") and _SURNAME.fullmatch(block.tokens[-1]):
                tag = Tag(INSIDE, block.tags[-1].label)
            is_open = match["open"] and has_split_names
            opened = len(block.tags) if is_open else opened
            block.lines.append(number)
            block.tokens.append(("" if is_open else match["open"] or "") + match["word"] or " ")
            block.tags.append(tag)
            if match["outer"] and opened is not None:
                inner = [Tag(INSIDE, match["outer"])] * (len(block.tags) - opened - 1)
                block.tags[opened:], opened = [Tag(BEGIN, match["outer"]), *inner], None
        blocks.append(block)
    return to_records(source, blocks)
