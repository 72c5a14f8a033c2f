"""OntoNotes `.name` files: a space-segmented sentence a line, with entities in ENAMEX elements."""

import html
import re
from collections.abc import Iterator

from .record import Place, Record
from .source import Source, Span

_DOCUMENT_TAG = re.compile(r"</?DOC\b[^>]*>")
_ENTITY_TAG = re.compile(r"(</?ENAMEX\b[^>]*>)")
_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*["']([^"']*)["']""")
_ESCAPE = re.compile(r"&(amp|lt|gt|quot|apos);")


def fits(source: Source) -> bool:
    return bool(_DOCUMENT_TAG.match(source.text.lstrip()))


def read(source: Source) -> Iterator[Record]:
    for number, line in source.lines():
        line = _DOCUMENT_TAG.sub("", line).strip()
        if line and line != "ＥＭＰＴＹ":
            yield _record(source, source.place(number), line)


def _record(source: Source, place: Place, line: str) -> Record:
    text, spans = "", []
    opened: list[tuple[int, dict[str, str]]] = []
    for piece in _ENTITY_TAG.split(line):
        if piece.startswith("<ENAMEX"):
            opened.append((len(text), dict(_ATTRIBUTE.findall(piece))))
        elif piece.startswith("</ENAMEX"):
            if not opened:
                raise place.error("</ENAMEX> closes no entity")
            start, attributes = opened.pop()
            trims = attributes.get("S_OFF", "0"), attributes.get("E_OFF", "0")
            if not all(trim.isdecimal() for trim in trims):
                raise place.error(f"S_OFF and E_OFF should count characters, not be {trims}")
            spans.append(Span(start + int(trims[0]), len(text) - int(trims[1]), attributes.get("TYPE")))
        else:
            text += _ESCAPE.sub(lambda escape: html.unescape(escape[0]), re.sub("[ \t]", "", piece))
    if opened:
        raise place.error("an <ENAMEX> is not closed on its line")
    return source.record(place, text, spans)
