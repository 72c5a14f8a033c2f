"""The formats by name, and which of them a file's content fits."""

from collections.abc import Iterator

from . import brat, conll, docbin, exports, markup, sequences, spans, weibo, word_tags
from .json_rows import Row, is_json, json_rows
from .record import Record
from .source import NoAnnotation, Source, excerpt
from .tables import table_rows

_READERS = {
    "conll": conll.read,
    "weibo": weibo.read,
    "word-tags": word_tags.read,
    "markup": markup.read,
    "ontonotes": markup.read,
    "brat": brat.read,
    "spacy": docbin.read,
}
FORMATS = ("spans", *spans.DIALECTS, "cluener", *exports.TOOLS, "sequences", *_READERS)


def read_file(source: Source) -> Iterator[Record]:
    """Reads the file in `source.format`, which is told from the content and set if it is empty."""
    whole_files = {"spacy": docbin.fits, "brat": brat.fits, "ontonotes": markup.is_ontonotes}
    source.format = source.format or next((name for name, fits in whole_files.items() if fits(source)), "")
    if source.format in _READERS:
        return _READERS[source.format](source)
    rows = json_rows(source) if is_json(source) else table_rows(source) or sequences.parallel_rows(source)
    if not rows and not source.format:
        source.format = _line_format(source)
        return _READERS[source.format](source)
    source.format = source.format or ("sequences" if _has_tags(source, rows) else "spans")
    if source.format == "sequences":
        return sequences.read(source, rows)
    return spans.read(source, rows or json_rows(source))


def _has_tags(source: Source, rows: list[Row]) -> bool:
    """Where a file has both, its spans are read: they can nest, and tags cannot."""
    if (
        not (names := {name.partition("/")[0] for name in sequences.tag_merits(rows)})
        or "tags" in source.fields
    ):
        return bool(names)
    others = [(place, {key: row[key] for key in row if key not in names}) for place, row in rows[:300]]
    return not any(layout.start for layout in spans.find_layouts(source, others))


def _line_format(source: Source) -> str:
    if word_tags.fits(source):
        return "word-tags"
    if weibo.explains(tokens := conll.first_tokens(source)):
        if all(token.isdigit() for token in tokens):
            raise source.place().error("fits both conll and weibo; choose one with --format")
        return "weibo"
    if tokens or markup.find_style(source):
        return "conll" if tokens else "markup"
    cause = "the file is empty"
    if "\0" in source.text:
        cause = f"not {source.encoding} text (it has null bytes); name its encoding with --encoding"
    elif source.text.strip():
        cause = f"found no labels in a known format in this file, which starts {excerpt(source.text[:50])}"
        cause += "; if its tags are in another file, name that one or their folder"
    raise NoAnnotation(f"{source.place()}: {cause}")
