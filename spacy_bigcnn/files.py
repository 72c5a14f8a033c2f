"""Writing files and folders so that a kill or a full disk leaves the earlier ones whole."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def is_special(path: Path) -> bool:
    """Whether `path` is a device or a pipe, such as /dev/stdout, which can be written but not replaced."""
    return path.exists() and not path.is_file()


def partial_path(path: Path) -> Path:
    """An unused name beside `path`, for content that is not finished."""
    real = path.resolve()
    return real.with_name(f"{real.name}.{uuid.uuid4().hex[:8]}.partial")


def replace_file(path: Path, finished: Path) -> None:
    """Move `finished` to `path`, which keeps its permissions, and stays a link if it is one."""
    if path.exists():
        shutil.copymode(path, finished)
    finished.replace(path.resolve())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a file to write, which becomes `path` if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if is_special(path):
        yield path
        return
    partial = partial_path(path)
    try:
        yield partial
        replace_file(path, partial)
    finally:
        partial.unlink(missing_ok=True)


def replace_folder(path: Path, finished: Path) -> None:
    """Move the folder `finished` to `path`, in place of any that is there.

    A rename cannot replace a folder that has files, so the old one is moved aside first.
    """
    old = path.with_name(f".{path.name}.old")
    try:
        if path.exists():
            shutil.rmtree(old, ignore_errors=True)
            path.rename(old)
    finally:
        if not path.exists():
            finished.rename(path)
    shutil.rmtree(old, ignore_errors=True)
