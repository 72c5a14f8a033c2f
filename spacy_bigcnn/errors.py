"""The package's exceptions, and checks that turn a missing optional dependency into advice."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


class InputError(ValueError):
    """Something the user gave us cannot be used. The message is one line that says what to do."""


class MissingExtra(InputError):
    """An optional dependency is not installed."""


class MismatchedWeights(ValueError):
    """Saved arrays do not have the names and shapes that the architecture calls for."""


def import_extra(module: str, *, extra: str) -> ModuleType:
    """Import `module`, or say which `extra` brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise MissingExtra(f"This needs {module}: install spacy-bigcnn with its `{extra}` extra.") from None


def require_training_extra(subject: str) -> None:
    """Raise `MissingExtra` unless torch and pytorch-crf are installed.

    :param subject: What needs them, such as "Training". It opens the message.
    """
    if not all(map(find_spec, ("torch", "torchcrf"))):
        raise MissingExtra(f"{subject} needs torch: install spacy-bigcnn with its `train` extra.")
