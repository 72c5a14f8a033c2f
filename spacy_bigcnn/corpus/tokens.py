"""Tokens with tags, from whatever layout, to records."""

import operator
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from .record import Place, Record
from .source import Assumption, Source, excerpt
from .tag_runs import Sentence, decode_runs
from .tag_spelling import Tag

_LATIN = re.compile("[A-Za-zÀ-ÖØ-öø-ɏ]{2}")
# Peking University's tag set, which LAC and jieba follow, has names as nr, ns and nt.
_PART_OF_SPEECH = re.compile("(?!n[rst])[A-Za-z][a-z]{0,3}[0-9]?")


@dataclass
class Block:
    """A sentence's tokens, with the line and tag of each, and its exact text if the file gives that too."""

    lines: list[int] = field(default_factory=list)
    tokens: list[str] = field(default_factory=list)
    tags: list[Tag] = field(default_factory=list)
    text: str | None = None
    unit: str = "line"


def has_parts_of_speech(labels: Collection[str]) -> bool:
    """Whether the labels include those for common words and punctuation, which no set of entities has."""
    return len({"n", "v", "w", "p", "u", "d", "r"}.intersection(labels)) > 1


def to_records(source: Source, blocks: Iterable[Block]) -> Iterator[Record]:
    """A record for each sentence."""
    sentences = [_sentence(source, block) for block in blocks if block.tokens]
    labels = {run.label for sentence in sentences for run in sentence.runs}
    if has_parts_of_speech(labels) and Assumption.ALL_ENTITIES not in source.assumptions:
        common = set(filter(_PART_OF_SPEECH.fullmatch, labels))
        kind = f"Left out: parts of speech (--assume {Assumption.ALL_ENTITIES} keeps them)"
        source.note(source.place(), kind, " ".join(sorted(common)))
        for sentence in sentences:
            sentence.runs = [run for run in sentence.runs if run.label not in common]
    return decode_runs(source, sentences)


def join_tokens(source: Source, place: Place, tokens: Sequence[str]) -> tuple[str, list[int]]:
    """The text, and each token's start. Tokens run together, but `Blue` and `Lake` are not `BlueLake`."""
    pieces = list(tokens)
    if max(map(len, pieces), default=0) > 1:
        for index, (word, following) in enumerate(pairwise(tokens)):
            if len(word + following) > 2 and _LATIN.fullmatch(word[-1:] + following[:1]):
                pieces[index] += " "
                source.note(
                    place, "Repaired: a space put between Latin words", excerpt(f"{word} {following}")
                )
    return "".join(pieces), list(accumulate(map(len, pieces[:-1]), initial=0))


def _sentence(source: Source, block: Block) -> Sentence:
    place = source.place(block.lines[0], block.unit)
    text, starts = (
        join_tokens(source, place, block.tokens) if block.text is None else _align(source, block, block.text)
    )
    sentence = Sentence(place, text)
    ends = map(operator.add, starts, map(len, block.tokens))
    sentence.mark(zip(block.lines, starts, ends, block.tags))
    for run in sentence.runs[-1:]:  # The rows may end in a space that the text does not have.
        run.end = min(run.end, len(text))
    return sentence


def _align(source: Source, block: Block, text: str) -> tuple[str, list[int]]:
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
    return text, starts
