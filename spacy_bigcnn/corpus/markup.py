"""A text a line, with its entities marked inside it."""

import html
import re
from collections.abc import Iterator

from .record import Place, Record
from .source import NoAnnotation, Source, Span, excerpt

_XML = "<label>text</label>"
# Each style's opening and closing mark. One of the two has the label.
_STYLES = {
    "{{label:text}}": (r"\{\{ ?(?P<label>[\w.-]{1,60}) ?[:：]", r"\}\}"),
    "[@text#label*]": (r"\[[@$](?=.{1,999}?\*\])", r"#(?P<last>[^#*\[\]\n]{1,60})\*\]"),
    "[text](label)": (r"\[(?=[^\[\]\n]+\]\([\w.-]+\))", r"\]\((?P<last>[\w.-]+)\)"),
    _XML: (r"<(?P<label>[^\W\d][\w.:-]*)(?P<attributes>\s[^<>]*)?(?<!/)>", r"</(?P<last>[^\W\d][\w.:-]*)>"),
}
_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*["']?([^"'\s]*)""")
_LABEL_ATTRIBUTES = ("type", "label", "category", "class", "tag")
_STRUCTURE = {"doc", "text", "s", "p", "sent", "sentence", "body", "html", "div", "root"}
_ESCAPE = re.compile(r"&(amp|lt|gt|quot|apos|#x?[0-9a-fA-F]{1,7});")
_PROLOGUE = re.compile(r"<[?!][^<>]*>")


def is_ontonotes(source: Source) -> bool:
    """Whether this is a `.name` file, whose words are parted by spaces."""
    return bool(re.match(r"\s*<DOC\b", source.text))


def find_style(source: Source) -> str | None:
    """The style with the most pairs of marks at the head of the file."""
    head = "\n".join(source.head)
    pairs = {style: min(len(re.findall(mark, head)) for mark in marks) for style, marks in _STYLES.items()}
    return max(pairs, key=pairs.__getitem__) if any(pairs.values()) else None


def read(source: Source) -> Iterator[Record]:
    """A record for each line that has text."""
    if not (style := _XML if source.format == "ontonotes" else find_style(source)):
        raise NoAnnotation(f"{source.place()}: found no entities marked as {' or '.join(_STYLES)}")
    marks = re.compile("(?P<open>{})|{}".format(*_STYLES[style]))
    closed, inline = set(re.findall(_STYLES[_XML][1], source.text)), set()
    if style == _XML:
        # An element that only ever surrounds whole lines gives the file structure, and is no entity.
        for line in source.text.split("\n"):
            found = [*marks.finditer(line := line.strip())]
            is_whole = len(found) > 1 and found[0].start() == 0 and found[-1].end() == len(line)
            is_whole = is_whole and [m["label"] for m in found].count(found[-1]["last"]) == 1
            is_whole = is_whole and found[0]["label"] == found[-1]["last"] and not found[0]["label"].isupper()
            inline |= {m["label"] for m in found[is_whole:] if m["label"] and m[0] != line}
    entities = {name for name in inline if name.lower() not in _STRUCTURE} & (closed | {"ENAMEX"})
    structure = closed - entities - {"ENAMEX"} if style == _XML else set()
    source.understood(f"entities marked as {style}" + "".join(f", not <{n}>" for n in sorted(structure)))
    for number, line in source.lines():
        line = (_PROLOGUE.sub("", line) if style == _XML else line).rstrip(" \t")
        pieces, length, position, spans = [], 0, 0, []
        opened: list[tuple[int, re.Match[str]]] = []
        for mark in marks.finditer(line):
            name = mark.groupdict().get("label") or mark.groupdict().get("last")
            is_stray = not mark["open"] and not opened and style != _XML
            if is_stray or (style == _XML and name not in closed | {"ENAMEX"}):
                continue
            pieces.append(_plain(source, style, line[position : mark.start()]))
            length, position = length + len(pieces[-1]), mark.end()
            if mark["open"] and name not in structure:
                opened.append((length, mark))
            elif name not in structure:
                if not opened or (style == _XML and opened[-1][1]["label"] != name):
                    raise source.place(number).error(f"{mark[0]} closes no entity")
                spans.append(_span(source.place(number), *opened.pop(), length, name))
        if opened:
            raise source.place(number).error(
                f"{excerpt(line[opened[0][1].start() :])} is not closed on its line"
            )
        text = "".join(pieces) + _plain(source, style, line[position:])
        if text.strip() not in ("", "ＥＭＰＴＹ"):
            yield source.record(source.place(number), text, spans)


def _plain(source: Source, style: str, piece: str) -> str:
    piece = re.sub("[ \t]", "", piece) if source.format == "ontonotes" else piece
    return _ESCAPE.sub(lambda escape: html.unescape(escape[0]), piece) if style == _XML else piece


def _span(place: Place, start: int, opening: re.Match[str], end: int, name: str | None) -> Span:
    marked = opening.groupdict()
    attributes = {key.lower(): value for key, value in _ATTRIBUTE.findall(marked.get("attributes") or "")}
    if "start" in attributes and "end" in attributes:
        raise place.error("XML that gives entities by their offsets is not read; export JSON or brat")
    trims = attributes.get("s_off", "0"), attributes.get("e_off", "0")
    if not all(trim.isdecimal() for trim in trims):
        raise place.error(f"S_OFF and E_OFF should count characters, not be {trims}")
    name = None if name == "ENAMEX" else name or marked["label"]
    label = next((attributes[key] for key in _LABEL_ATTRIBUTES if key in attributes), name)
    return Span(start + int(trims[0]), end - int(trims[1]), label)
