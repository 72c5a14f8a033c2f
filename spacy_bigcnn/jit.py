"""Compiles kernels with numba, and keeps the machine code on disk for later processes."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import llvmlite
import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from .files import replacing

Function = TypeVar("Function", bound=Callable[..., Any])

# Of fast math, only fused multiply-add: the kernels rely on infinities and on the order of sums.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
# No kernel lies in these packages, and import-linter keeps kernels from importing them.
_ABOVE_KERNELS = {"bulk", "cli", "corpus", "evaluation", "nn", "pipeline", "training"}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on first use, unless an earlier process has."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # Neither the package's folder nor the user's cache is writable.
        dispatcher._cache = _Cache(function)
    return dispatcher


class _Cache(FunctionCache):
    """numba's own cache checks only the kernel's file, though code and constants from other files
    are compiled into it. It also runs whatever a damaged file holds, and fails on a full disk."""

    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(Path(self.cache_path), f"{function.__module__}.{function.__name__}")

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # The next process compiles again.
            super().save_overload(signature, compiled)


class _CheckedFiles:
    """A file for each signature and CPU. It opens with a hash of its content and of our sources."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name

    def save(self, key: Any, compiled: Any) -> None:
        content = dumps(compiled)
        with replacing(self._path(key)) as path:
            path.write_bytes(_seal(content) + content)

    def load(self, key: Any) -> Any:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        seal, content = stored[:32], stored[32:]
        return pickle.loads(content) if seal == _seal(content) else None

    def _path(self, key: Any) -> Path:
        signature, cpu, _ = key
        digest = hashlib.sha256(repr((signature, cpu, sys.implementation.cache_tag)).encode()).hexdigest()
        return self._folder / f"{self._name}.{digest[:16]}.kernel"


def _seal(content: bytes) -> bytes:
    return hashlib.sha256(_sources_digest() + content).digest()


@cache
def _sources_digest() -> bytes:
    """Of all that a kernel may be built from."""
    package = Path(__file__).parent
    digest = hashlib.sha256(f"{numba.__version__} {llvmlite.__version__} {np.__version__}".encode())
    for path in sorted(package.rglob("*.py")):
        if path.relative_to(package).parts[0] not in _ABOVE_KERNELS:
            digest.update(path.read_bytes())
    return digest.digest()


# Read now, with the modules: an upgrade while this process runs must not seal the old code as new.
_sources_digest()
