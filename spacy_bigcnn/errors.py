from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Something the user gave us cannot be used. The message is one line that says what to do."""


def import_extra(module: str, *, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise InputError(f"This needs {module}: install spacy-bigcnn with its `{extra}` extra.") from None
