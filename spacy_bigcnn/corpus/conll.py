"""CoNLL columns: a token a row, and a blank line between sentences."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from .conll_layout import HAN, Layout, find_layout, split_row
from .conll_tags import Sentence, Tag, to_records
from .record import MAX_CHARACTERS, Place, Record
from .source import Source, check_length, excerpt

_COMMENT_FIELD = re.compile(r"# ?(?P<key>\w[\w. -]*?) ?= ?(?P<value>.*)")
_HEADER = re.compile(r"\b(tags?|labels?|ner|ner_tags?|标签|标注)\b", re.IGNORECASE)
_CLAUSE_MARK = re.compile("[，。！？；]")
_LATIN = re.compile("[A-Za-zÀ-ÖØ-öø-ɏ]{2}")


@dataclass
class _Block:
    """The rows between two blank lines, and the text that a `# text =` comment gives for them."""

    lines: list[int] = field(default_factory=list)
    tokens: list[str] = field(default_factory=list)
    tags: list[Tag] = field(default_factory=list)
    text: str | None = None


def first_tokens(source: Source) -> list[str]:
    """The tokens at the head of the file; none if it is not CoNLL columns."""
    layout = find_layout(source.head)
    return [row[0] for line in source.head if layout and line.strip() and (row := layout.parse(line))]


def read(source: Source, clean_token: Callable[[Source, int, str], str] | None = None) -> Iterator[Record]:
    layout = find_layout(source.head)
    if layout is None:
        raise source.place().error("no column holds tags such as O, B-PER and I-PER")
    _refuse_whole_sentences(source)
    if layout.has_rival_tags:
        detail = f"column {layout.tag_column + 1} was read"
        source.note(source.place(), "Check: files with more than one column of entity tags", detail)
    sentences = []
    for block in _blocks(source, layout):
        if clean_token:
            block.tokens = [clean_token(source, *row) for row in zip(block.lines, block.tokens)]
        sentences.append(_sentence(source, block))
    return to_records(source, sentences)


def _refuse_whole_sentences(source: Source) -> None:
    """Label Studio's CoNLL export, known by its `-X-`, splits on spaces, which Chinese does not have."""
    longest_word = 4 if any(" -X- " in line for line in source.head) else 11
    words = [token for token in first_tokens(source) if HAN.search(token)]
    sentences = [word for word in words if len(word) > longest_word or _CLAUSE_MARK.search(word)]
    if 2 * len(sentences) > len(words):
        raise source.place().error(
            f"its tokens are whole sentences, such as {excerpt(sentences[0])}: "
            "the export lost the entities' boundaries; use the JSON export"
        )


def _blocks(source: Source, layout: Layout) -> Iterator[_Block]:
    block = _Block()
    for number, line in source.lines():
        if not line.strip() or line.startswith("-DOCSTART-"):
            if block.tokens:
                yield block
                block = _Block()
        elif line[0] == "#" and (comment := _COMMENT_FIELD.fullmatch(line)):
            if comment["key"] == "text":
                if block.tokens:
                    yield block
                block = _Block(text=comment["value"])
        elif row := layout.parse(line):
            token, tag = row
            if token == " " and line.strip() == line and len(split_row(line)) == 1:
                source.note(source.place(number), "Repaired: rows with a tag and no token, read as a space")
            block.lines.append(number)
            block.tokens.append(token)
            block.tags.append(tag)
            if len(block.tokens) > MAX_CHARACTERS:
                check_length(source.place(block.lines[0]), len(block.tokens))
        elif number == 1 and _HEADER.search(line):
            source.note(source.place(number), "Left out: header rows", excerpt(line))
        elif line[0] != "#" or (block.tokens and len(split_row(line)) == layout.width):
            raise source.place(number).error(
                f"{excerpt(line)} should be {layout.width} columns with a tag such as O or B-PER "
                f"in column {layout.tag_column + 1}"
            )
    if block.tokens:
        yield block


def _sentence(source: Source, block: _Block) -> Sentence:
    if block.text is None:
        text, starts = _join(source, block)
    else:
        text, starts = block.text, _align(source, block, block.text)
    sentence = Sentence(block.lines[0], text)
    ends = [min(start + len(token), len(text)) for start, token in zip(starts, block.tokens)]
    sentence.mark(zip(block.lines, starts, ends, block.tags))
    return sentence


def _join(source: Source, block: _Block) -> tuple[str, list[int]]:
    """Tokens run together, but for whole Latin words: `Blue` and `Lake` are not `BlueLake`."""
    pieces = list(block.tokens)
    if max(map(len, pieces)) > 1:
        for index, (word, following) in enumerate(zip(block.tokens, block.tokens[1:])):
            if len(word + following) > 2 and _LATIN.fullmatch(word[-1] + following[0]):
                pieces[index] += " "
                place = source.place(block.lines[index])
                source.note(
                    place, "Repaired: a space put between Latin words", excerpt(f"{word} {following}")
                )
    return "".join(pieces), list(accumulate(map(len, pieces[:-1]), initial=0))


def _align(source: Source, block: _Block, text: str) -> list[int]:
    def mismatch(place: Place, position: int) -> Exception:
        return place.error(
            f"the rows differ from the '# text =' comment at {excerpt(text[position:])}; mend one of them"
        )

    starts, position = [], 0
    for line, token in zip(block.lines, block.tokens):
        start = position if token.isspace() else text.find(token, position)
        if start < 0 or text[position:start].strip():
            raise mismatch(source.place(line), position)
        starts.append(start)
        position = start + len(token.strip())
    if text[position:].strip():
        raise mismatch(source.place(block.lines[-1]), position)
    return starts
