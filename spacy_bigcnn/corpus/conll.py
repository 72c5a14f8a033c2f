"""CoNLL columns: a token a row, and a blank line between sentences."""

import re
from collections.abc import Callable, Iterator

from .conll_layout import HEADER, Layout, find_layout, split_row
from .record import MAX_CHARACTERS, Record
from .source import Source, check_length, excerpt
from .tokens import Block, to_records

_COMMENT_FIELD = re.compile(r"# ?(?P<key>\w[\w. -]*?) ?= ?(?P<value>.*)")


def first_tokens(source: Source) -> list[str]:
    """The tokens at the head of the file; none if it is not CoNLL columns."""
    layout = find_layout(source)
    return [row[0] for line in source.head if layout and line.strip() and (row := layout.parse(line))]


def read(source: Source, clean_token: Callable[[int, str], str] | None = None) -> Iterator[Record]:
    """A record for each sentence.

    :param clean_token: gives a token's text from its line number and its cell
    """
    layout = find_layout(source)
    if layout is None:
        raise source.place().error("no column holds tags such as O, B-PER and I-PER")
    source.understood(f"tokens in column {layout.token_column + 1}, tags in column {layout.tag_column + 1}")
    if layout.has_rival_tags:
        detail = f"column {layout.tag_column + 1} was read"
        source.note(source.place(), "Check: files with more than one column of entity tags", detail)
    return to_records(source, _blocks(source, layout, clean_token))


def _blocks(source: Source, layout: Layout, clean_token: Callable[[int, str], str] | None) -> Iterator[Block]:
    block, sentence, is_first = Block(), "", True
    for number, line in source.lines():
        if line.startswith("#") and (comment := _COMMENT_FIELD.fullmatch(line)):
            if comment["key"] == "text":
                yield block
                block = Block(text=comment["value"])
        elif (row := layout.parse(line)) and row[0] != "-DOCSTART-":
            token, tag, named = row
            if named and named != sentence:
                yield block
                block, sentence = Block(), named
            if token == " " and not layout.delimiter and line.strip() == line and len(split_row(line)) == 1:
                source.note(source.place(number), "Repaired: rows with a tag and no token, read as a space")
            block.lines.append(number)
            block.tokens.append(clean_token(number, token) if clean_token else token)
            block.tags.append(tag)
            is_first = False
            if len(block.tokens) > MAX_CHARACTERS:
                head, block = _cut_at_a_sentence_end(source, block)
                yield head
        elif not line.strip(layout.delimiter and f'{layout.delimiter}"').strip() or "-DOCSTART-" in line[:11]:
            if block.tokens:
                yield block
                block = Block()
        elif is_first and line[0] != "#" and _is_header(layout, line):
            source.note(source.place(number), "Left out: header rows", excerpt(line))
        elif line[0] != "#" or (block.tokens and len(split_row(line)) == layout.width):
            raise source.place(number).error(
                f"{excerpt(line)} should be {layout.width} columns with a tag such as O or B-PER "
                f"in column {layout.tag_column + 1}"
            )
    yield block


def _is_header(layout: Layout, line: str) -> bool:
    has_only_words = layout.delimiter and all(len(cell) != 1 for cell in line.split(layout.delimiter))
    return bool(has_only_words or line in layout.titles or HEADER.search(line))


def _cut_at_a_sentence_end(source: Source, block: Block) -> tuple[Block, Block]:
    """A large file with no blank lines is longer than a Doc may be. With nowhere to cut, it is refused."""
    lines, tokens, tags = block.lines, block.tokens, block.tags
    ends = (n + 1 for n in range(MAX_CHARACTERS // 2)[::-1] if tokens[n] in "。！？" and not tags[n].label)
    if not (cut := next(ends, 0)):
        check_length(source.place(block.lines[0]), len(block.tokens))
    source.note(source.place(block.lines[cut]), "Repaired: a record too long for spaCy cut after a sentence")
    return Block(lines[:cut], tokens[:cut], tags[:cut]), Block(lines[cut:], tokens[cut:], tags[cut:])
