"""How a config or a feature names a torch module without importing torch."""

from typing import Any


class ModuleSpec:
    """A class of `nn/catalogue.py` and the keyword arguments to build it with.

    :param kind: The name of the class.
    :param settings: Its arguments, less those that depend on the rest of the network.
    """

    def __init__(self, kind: str, **settings: Any) -> None:
        self.kind, self.settings = kind, settings
