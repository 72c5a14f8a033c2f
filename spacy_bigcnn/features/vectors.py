"""Pretrained vectors, and reading them from word2vec files."""

import json
from collections.abc import Iterator
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from tqdm import tqdm

from ..errors import InputError
from ..files import replacing

SCALE = 0.3
"""The root mean square that pretrained vectors are scaled to, so that one recipe suits any source."""

_MAX_WIDTH = 100_000  # A first line that claims more is not a word2vec header.


class Vectors(NamedTuple):
    """Pretrained embeddings of words or characters.

    :param words: The vocabulary.
    :param rows: (words,), each word's row of `table`. In pruned vectors, words share rows.
    :param table: (rows, width).
    """

    words: list[str]
    rows: np.ndarray
    table: np.ndarray

    def select(self, keep: np.ndarray) -> "Vectors":
        """Only the words where the boolean mask `keep` is true, and only the rows that they use."""
        used, rows = np.unique(self.rows[keep], return_inverse=True)
        return Vectors([self.words[n] for n in np.flatnonzero(keep)], rows, self.table[used])

    def resized(self, width: int) -> np.ndarray:
        """The table at `width`, reduced by PCA or padded with zeros, with each row scaled to `SCALE`."""
        table = unit_rows(self.table.astype(np.float32))
        if table.shape[1] > width:
            table = unit_rows(principal_components(table, width)[0])
        return np.pad(table, ((0, 0), (0, width - table.shape[1]))) * np.float32(SCALE * width**0.5)


def principal_components(table: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows along their first `width` principal axes, and the variance along each.

    It centres `table` in place.
    """
    table -= table.mean(axis=0)
    squares, axes = np.linalg.eigh(table.T @ table)
    return table @ axes[:, : -width - 1 : -1], squares[: -width - 1 : -1] / len(table)


def unit_rows(table: np.ndarray) -> np.ndarray:
    """Scale each row to length 1, in place."""
    table /= np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-9)
    return table


def write_vectors(words: list[str], table: np.ndarray, path: Path) -> None:
    """Write `words` and their rows of `table`, as float16, to the safetensors file `path`."""
    arrays: dict[str, np.ndarray] = {
        "words": np.frombuffer(json.dumps(words).encode(), np.uint8),
        "table": table.astype(np.float16),
    }
    with replacing(path) as unfinished:
        unfinished.write_bytes(safetensors.numpy.save(arrays))


def read_vectors(path: Path, *, limit: int) -> Vectors:
    """The first `limit` words of a word2vec file, or of a .safetensors file from `write_vectors`."""
    if path.suffix != ".safetensors":
        return read_word2vec(path, limit=limit)
    try:
        arrays = safetensors.numpy.load_file(path)
        words = json.loads(arrays["words"].tobytes())[:limit]
        return Vectors(words, np.arange(len(words)), arrays["table"][:limit])
    except (safetensors.SafetensorError, KeyError, ValueError):
        raise InputError(f"{path} is damaged, or was not written by `spacy-bigcnn vectors`.") from None


def read_word2vec(path: Path, *, limit: int) -> Vectors:
    """The first `limit` words of a word2vec file: binary if it is named `.bin`, otherwise text."""
    words: list[str] = []
    with path.open("rb") as file:
        try:
            count, width = map(int, file.readline(100).decode("utf-8-sig").split())
        except ValueError:
            count = width = 0
        if count < 1 or not 1 <= width <= _MAX_WIDTH:
            raise InputError(f"{path}: a word2vec file starts with a line `<words> <width>`.")
        table = np.empty((min(count, limit, path.stat().st_size // width + 1), width), np.float32)
        entries = _binary_entries(file, width) if path.suffix == ".bin" else _text_entries(file, width)
        try:
            for word, vector in tqdm(
                islice(entries, len(table)), "Vectors", len(table), leave=False, disable=None
            ):
                table[len(words)] = vector
                words.append(word.decode("utf-8"))
        except ValueError:
            raise InputError(
                f"{path}: entry {len(words) + 1} is not a UTF-8 word and {width} numbers "
                "(a binary file must be named .bin)."
            ) from None
    if len(words) < len(table):
        raise InputError(
            f"{path}: the first line promises {count} words, but the file ends after {len(words)}."
        )
    if not np.isfinite(table).all():
        raise InputError(f"{path}: some vectors hold NaN or infinity.")
    return Vectors(words, np.arange(len(words)), table)


def _text_entries(file: BufferedReader, width: int) -> Iterator[tuple[bytes, np.ndarray]]:
    for line in filter(bytes.strip, file):
        word, *numbers = line.split()
        yield word, np.array(numbers, dtype=np.float32).reshape(width)


def _binary_entries(file: BufferedReader, width: int) -> Iterator[tuple[bytes, np.ndarray]]:
    while word := b"".join(iter(lambda: file.read(1).strip(b" "), b"")).lstrip(b"\n"):
        yield word, np.frombuffer(file.read(4 * width), dtype="<f4").reshape(width)
