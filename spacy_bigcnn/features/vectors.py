"""Pretrained vectors, and reading them from word2vec files and Hugging Face models."""

from collections.abc import Iterator
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ..errors import InputError

SCALE = 0.3
"""The size of a pretrained vector's elements, so that vectors from any source suit one recipe."""

_WIDEST = 100_000


class Vectors(NamedTuple):
    words: list[str]
    rows: np.ndarray  # each word's row of the table; words may share one
    table: np.ndarray

    def select(self, keep: np.ndarray) -> "Vectors":
        used, rows = np.unique(self.rows[keep], return_inverse=True)
        return Vectors([self.words[n] for n in np.flatnonzero(keep)], rows, self.table[used])

    def resized(self, width: int) -> np.ndarray:
        """The table at `width`, by principal components, with every row of one length."""
        table = _unit_rows(self.table.astype(np.float32))
        if table.shape[1] > width:
            table -= table.mean(axis=0)
            _, axes = np.linalg.eigh(table.T @ table)
            table = _unit_rows(table @ axes[:, : -width - 1 : -1])
        return np.pad(table, ((0, 0), (0, width - table.shape[1]))) * np.float32(SCALE * width**0.5)


def _unit_rows(table: np.ndarray) -> np.ndarray:
    table /= np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-9)
    return table


def read_word2vec(path: Path, *, limit: int) -> Vectors:
    """The first `limit` words of a word2vec file: binary if it is named `.bin`, otherwise text."""
    words: list[str] = []
    with path.open("rb") as file:
        try:
            count, width = map(int, file.readline(100).decode("utf-8-sig").split())
        except ValueError:
            count = width = 0
        if count < 1 or not 1 <= width <= _WIDEST:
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


def read_input_table(model: str) -> Vectors:
    """The word pieces of a Hugging Face model, with their input embeddings."""
    from .bert import load_pretrained

    tokenizer, transformer = load_pretrained(model)
    pieces = dict(sorted(tokenizer.get_vocab().items(), key=lambda item: item[1]))
    table = transformer.get_input_embeddings().weight.float().numpy(force=True)
    return Vectors(list(pieces), np.array(list(pieces.values())), table)
