"""The check that keeps a command from writing over its own input."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

from ..errors import InputError

File = Path | IO[Any] | None


def refuse_to_overwrite(output: File, inputs: Iterable[File]) -> None:
    """Raise an error if `output` is one of the `inputs`, or a file in a folder among them.

    Files are compared by device and inode, so links and a shell's redirections are recognised.
    """
    identity = _identify(output)
    if identity and identity in (_identify(file) for each in inputs for file in _files(each)):
        name = output if isinstance(output, Path) else "standard output"
        raise InputError(f"{name} is also an input; write to another file")


def _files(file: File) -> Iterable[File]:
    return file.rglob("*") if isinstance(file, Path) and file.is_dir() else [file]


def _identify(file: File) -> tuple[int, int] | None:
    if file is None:
        return None
    try:
        status = file.stat() if isinstance(file, Path) else os.fstat(file.fileno())
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
