"""The committed labels. Each is filed under its sentence's hash, since the sentences are others' work."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import srsly

from spacy_bigcnn.corpus import Record, read_corpus
from spacy_bigcnn.errors import InputError
from spacy_bigcnn.tags import Entity

from .sheets import LABELS, Labelled
from .sources import key

ASSETS = Path(__file__).parents[2] / "assets"
FOLDER = ASSETS / "open"
HELD_OUT = FOLDER / "held-out.txt"  # the key of every sentence in a dev or test document
TAUGHT = FOLDER / "taught.npz"

TRAINING_PARTS = ("seed", "random", "unsure", "own")

_STEPS = 255  # A probability is kept in a byte.


def write_labels(name: str, labelled: Iterable[Labelled]) -> None:
    rows = sorted((key(text), spans) for text, spans in labelled)
    lines = (json.dumps({"key": k, "label": spans}, separators=(",", ":")) + "\n" for k, spans in rows)
    (FOLDER / f"{name}.jsonl").write_text("".join(lines), "utf-8")


def read_labels(name: str) -> dict[str, list[Entity]]:
    rows = srsly.read_jsonl(FOLDER / f"{name}.jsonl")
    return {row["key"]: [Entity(*span) for span in row["label"]] for row in rows}


def to_records(name: str, sentences: Mapping[str, str]) -> list[Record]:
    """`sentences` are by key."""
    labels = read_labels(name)
    if missing := len(labels.keys() - sentences.keys()):
        raise InputError(f"{missing:,} of the {len(labels):,} sentences of {name} are not in this text")
    return [Record(sentences[k], tuple(entities)) for k, entities in labels.items()]


def own_records() -> list[Record]:
    return read_corpus(ASSETS / "genres", assume=["code-points"]).records


def write_taught(rows: Iterable[dict]) -> None:
    """Pack the lines that a teacher wrote: four bytes for each likely span."""
    keys, counts, spans = [], [], []
    for row in rows:
        keys.append(list(bytes.fromhex(key(row["text"]))))
        counts.append(len(row["soft"]))
        spans += [(a, b - a, LABELS.index(label), round(p * _STEPS)) for a, b, label, p in row["soft"]]
    # Column by column compresses better than row by row.
    keys, spans = (np.array(table, np.uint8).T.copy() for table in (keys, spans))
    np.savez_compressed(TAUGHT, keys=keys, counts=np.array(counts, np.uint16), spans=spans)


def read_taught(sentences: Mapping[str, str]) -> Iterator[dict]:
    """The lines again, as `TaughtCorpus` reads them, for those of the sentences that are at hand."""
    with np.load(TAUGHT) as packed:
        keys, counts, spans = packed["keys"].T, packed["counts"].tolist(), iter(packed["spans"].T.tolist())
    for own_key, count in zip(keys, counts):
        own = [next(spans) for _ in range(count)]
        if text := sentences.get(own_key.tobytes().hex()):
            yield {
                "text": text,
                "soft": [[a, a + n, LABELS[label], round(p / _STEPS, 3)] for a, n, label, p in own],
            }
