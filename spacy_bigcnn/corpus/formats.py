"""The formats by name, and which of them a file's content fits."""

from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType

from . import (
    bars,
    brat,
    cluener,
    cmeee,
    conll,
    docbin,
    doccano,
    label_studio,
    ontonotes,
    prodigy,
    tagged,
    weibo,
)
from .json_records import is_json, objects, read_objects
from .record import Record
from .source import Source

_JSON_FORMATS: dict[str, ModuleType] = {
    "doccano": doccano,
    "label-studio": label_studio,
    "prodigy": prodigy,
    "cluener": cluener,
    "cmeee": cmeee,
    "tagged": tagged,
}

FORMATS: dict[str, Callable[[Source], Iterator[Record]]] = {
    "conll": conll.read,
    "weibo": weibo.read,
    "doccano": doccano.read_file,
    **{
        name: partial(read_objects, read_object=module.read, expected=f"{name}'s {module.EXAMPLE}")
        for name, module in _JSON_FORMATS.items()
        if module is not doccano
    },
    "spans": bars.read,
    "brat": brat.read,
    "ontonotes": ontonotes.read,
    "spacy": docbin.read,
}


def detect_format(source: Source) -> str | None:
    fitting = _fitting_formats(source)
    if len(fitting) > 1:
        raise source.place().error(f"fits both {' and '.join(fitting)}; choose one with --format")
    return fitting[0] if fitting else None


def _fitting_formats(source: Source) -> list[str]:
    if docbin.fits(source):
        return ["spacy"]
    if brat.fits(source):
        return ["brat"]
    if ontonotes.fits(source):
        return ["ontonotes"]
    if is_json(source):
        return _fitting_json_formats(source)
    tokens = conll.first_tokens(source)
    if not weibo.explains(tokens):
        return ["conll"] if tokens else []
    return ["conll", "weibo"] if all(token.isdigit() for token in tokens) else ["weibo"]


def _fitting_json_formats(source: Source) -> list[str]:
    """Every record is looked at: an export may open with thousands that have no entities."""
    fitting: set[str] = set()
    empty_lists: set[str] = set()
    for _, fields in objects(source):
        fitting.update(name for name, module in _JSON_FORMATS.items() if module.fits(fields))
        empty_lists.update(key for key, value in fields.items() if value == [])
    # Empty lists of entities show no shape, and read the same in each format that has them.
    if not fitting and empty_lists & {"label", "labels", "entities"}:
        return ["doccano"]
    return [name for name in _JSON_FORMATS if name in fitting]
