"""A sentence's tokens in one list and its tags in another: in JSON, in a table, or in two files."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from .json_rows import Fields, Row
from .record import Record
from .source import BOM, HAN, UNLABELLED, NoAnnotation, Source, excerpt
from .tag_spelling import NUMBERS, likeness_to_tags, split_tags, tag_parser
from .tokens import Block, to_records

_SAMPLE = 300


def tag_merits(rows: list[Row]) -> dict[str, tuple[int, bool, bool]]:
    """How much each field that may hold tags looks the part."""
    sample, merits = [_with_columns(fields) for _, fields in rows[:_SAMPLE]], {}
    for name in dict.fromkeys(name for fields in sample for name in fields):
        lists = [_tags(fields.get(name)) for fields in sample]
        cells = [cell for tags in lists for cell in tags]
        likeness = likeness_to_tags(cells) if max(map(len, lists)) > 1 else 0
        if likeness and ("/" not in name or "O" in cells):
            merits[name] = (likeness, "ner" in name, "label" in name or name in ("tag", "tags"))
    return merits


def read(source: Source, rows: list[Row]) -> Iterator[Record]:
    """A record for each row."""
    tags = source.choose("tags", tag_merits(rows))
    rows = [(place, _with_columns(fields)) for place, fields in rows]
    sample = [fields for _, fields in rows[:_SAMPLE]]
    merits = {}
    for name in dict.fromkeys(name for fields in sample for name in fields if name != tags):
        fitting = [t for fields in sample if (t := _tokens(fields.get(name), len(_tags(fields.get(tags)))))]
        is_chinese = any(HAN.search(str(fields.get(name))) for fields in sample)
        merits[name] = (is_chinese, len(fitting), "tag" not in name, isinstance(sample[0].get(name), list))
    if not tags or not (text := source.choose("text", merits)):
        raise NoAnnotation(f"{source.place()}: found no tokens beside a list of tags such as O and B-PER")
    source.understood(f"tokens in {text!r}, tags in {tags!r}")
    parse = tag_parser(source, [cell for _, fields in rows for cell in _tags(fields.get(tags))])
    blocks = []
    for place, fields in rows:
        if not (cells := _tags(fields.get(tags))):
            source.note(place, UNLABELLED)
            continue
        if not (tokens := _tokens(fields.get(text), len(cells))):
            raise place.error(f"{len(cells):,} tags do not match the tokens of {excerpt(fields.get(text))}")
        if wrong := [cell for cell in cells if not parse(cell)]:
            raise place.error(f"{excerpt(wrong[0])} is not a tag such as O or B-PER")
        # The tokens have lost the text's spaces, which the record may still have.
        whole, squeezed = fields.get("text", fields.get("sentence")), "".join("".join(tokens).split())
        is_whole = isinstance(whole, str) and whole.split() != tokens and "".join(whole.split()) == squeezed
        parsed = [tag for cell in cells if (tag := parse(cell))]
        exact = whole if is_whole and not any(map(str.isspace, tokens)) else None
        blocks.append(Block([place.line] * len(tokens), tokens, parsed, exact, place.unit))
    return to_records(source, blocks)


def parallel_rows(source: Source) -> list[Row]:
    """Nothing unless the file has only tags. Its sentences are in the file beside it that fits them."""
    lines = [cells for line in source.head[:_SAMPLE] if (cells := split_tags(line))]
    every = [cell for cells in lines for cell in cells]
    likeness = {likeness_to_tags(cells) for cells in (every, [cells[0] for cells in lines])}
    has_tokens = any(len(cell) == 1 and HAN.match(cell) for cell in every)
    if 0 in likeness or (NUMBERS in likeness and len(likeness) > 1) or has_tokens or len(every) == len(lines):
        return []
    tags, merits = source.text.rstrip().split("\n"), {}
    for path in sorted(source.path.parent.iterdir()):
        if path.is_file() and path != source.path and path.stat().st_size < 50 * len(source.text):
            with path.open(encoding=source.encoding, errors="replace") as file:
                pairs = [(a, b.lstrip(BOM).rstrip("\n")) for a, b in zip(tags[:_SAMPLE], file) if a.strip()]
            fitting = sum(bool(HAN.search(b) and _tokens(b, len(split_tags(a)))) for a, b in pairs)
            if 2 * fitting > len(lines):
                merits[path.name] = (fitting, SequenceMatcher(None, path.name, source.path.name).ratio())
    if not (name := source.choose("text", merits)):
        raise NoAnnotation(
            f"{source.place()}: it has only tags, and no file beside it has lines that fit them"
        )
    texts = source.beside(source.path.with_name(name)).text.rstrip("\n").split("\n")
    if len(texts) != len(tags):
        raise source.place().error(f"it has {len(tags):,} lines, and {name} has {len(texts):,}")
    numbered = enumerate(zip(texts, tags), 1)
    return [(source.place(n), {name: a, source.path.name: b}) for n, (a, b) in numbered if a or b]


def _with_columns(fields: Fields) -> Fields:
    """A list of (token, tag) pairs becomes a list of tokens and a list of tags."""
    columns = dict(fields)
    for name, value in fields.items():
        for item in (
            value if isinstance(value, list) and value and not isinstance(value[0], str | int) else ()
        ):
            cells = item.items() if isinstance(item, dict) else enumerate(item, 1) if _is_list(item) else ()
            for key, cell in cells:
                columns.setdefault(f"{name}/{key}", []).append(cell)
    return columns


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple)


def _tags(value: Any) -> list[str]:
    return split_tags(value) if isinstance(value, str) else [*map(str, value)] if _is_list(value) else []


def _tokens(value: Any, count: int) -> list[str] | None:
    """`value` cut into `count` tokens, if there is a way."""
    ways = [list(value)] if _is_list(value) and all(isinstance(token, str) for token in value) else []
    if isinstance(value, str):
        ways = [value.split("\x02"), list(value), split_tags(value), list("".join(value.split()))]
        ways += [list(value[::2])] if not value[1::2].strip(" ") else []  # A token may be a space.
    return next(([token or " " for token in way] for way in ways if len(way) == count), None)
