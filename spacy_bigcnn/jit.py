"""Compiles kernels with numba, and keeps the machine code on disk for later processes."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.core.types import unliteral

from .files import replacing

# Of fast math, only fused multiply-add: the kernels rely on infinities and on the order of sums.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
_OPTIONS |= {"no_cfunc_wrapper": True, "no_rewrites": True}  # Steps that only cost us compiling time.
# Editing these need not invalidate the cache: they hold no kernel, and import-linter keeps kernels
# from importing them.
_PACKAGES_WITHOUT_KERNELS = {"bulk", "cli", "corpus", "evaluation", "nn", "pipeline", "training"}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile the decorated `function` on first use, unless an earlier process has cached it.

    It may not allocate arrays, so its caller passes in those to fill. With allocation, numba compiles each
    kind of it anew and counts references to every array, which adds seconds to the first use.
    """
    return _cached(_dispatcher(function, _nrt=False), function)


def allocating_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `kernel`, but `function` may allocate. That compiles slowly, so plain tagging avoids these."""
    return _cached(_dispatcher(function), function)


def _cached(dispatcher: Any, function: Callable) -> Any:
    with suppress(RuntimeError):  # Neither the package's folder nor the user's cache is writable.
        dispatcher._cache = _Cache(function)
    return dispatcher


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `kernel`, for a `function` that only other kernels call. Python cannot call it."""
    return _dispatcher(function, no_cpython_wrapper=True, _nrt=False)


def _dispatcher(function: Callable, **options: Any) -> Any:
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    # numba would compile the function again for each constant that a kernel passes to it.
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, keywords: resolve(
        tuple(map(unliteral, arguments)), keywords
    )
    return dispatcher


class _Cache(FunctionCache):
    """A kernel cache that notices changes to other files, and survives damage and a full disk.

    numba's own checks only the kernel's file, though code and constants from other files are compiled into
    it. It also runs whatever a damaged file holds, and fails on a full disk.
    """

    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(Path(self.cache_path), f"{function.__module__}.{function.__name__}")

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import all that it needs for compiling, which takes longer than the loading.
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # The next process compiles again.
            super().save_overload(signature, compiled)


class _CheckedFiles:
    """Stores a kernel in a file for each signature and CPU.

    A file starts with a hash of its content and of our sources, so a damaged or stale one is ignored.
    """

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name

    def save(self, key: Any, compiled: Any) -> None:
        content = dumps(compiled)
        with replacing(self._path(key)) as path:
            path.write_bytes(_checksum(content) + content)

    def load(self, key: Any) -> Any:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, content = stored[:32], stored[32:]
        return pickle.loads(content) if checksum == _checksum(content) else None

    def _path(self, key: Any) -> Path:
        signature, cpu, _ = key
        digest = hashlib.sha256(repr((signature, cpu, sys.implementation.cache_tag)).encode()).hexdigest()
        return self._folder / f"{self._name}.{digest[:16]}.kernel"


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(_sources_digest() + content).digest()


@cache
def _sources_digest() -> bytes:
    """A hash of the source files and library versions that a kernel may be built from."""
    package = Path(__file__).parent
    digest = hashlib.sha256(f"{numba.__version__} {llvmlite.__version__} {np.__version__}".encode())
    for path in sorted(package.rglob("*.py")):
        if path.relative_to(package).parts[0] not in _PACKAGES_WITHOUT_KERNELS:
            digest.update(path.read_bytes())
    return digest.digest()


# Read now, with the modules: an upgrade while this process runs must not mark the old code as current.
_sources_digest()
