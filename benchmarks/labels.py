"""How the speed of tagging falls with the number of labels, beside `zh_core_web_sm` in the same run.

Each model is `fast`, trained briefly on the open corpus. For fewer than its 23 labels some are dropped;
for more, each label is divided at random by the entity's last character, so that it can be learned.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import zlib
from collections import Counter
from dataclasses import replace
from pathlib import Path

import spacy
from machine import race, save
from speed import PEER, piped

from spacy_bigcnn.corpus import Record, read_corpus
from spacy_bigcnn.training.loop import BEST
from spacy_bigcnn.training.run import train_on_records

COUNTS = (3, 23, 50, 200)


def relabel(splits: list[list[Record]], count: int) -> list[list[Record]]:
    """With the `count` commonest labels of the first split."""
    parts = 1 if count <= 23 else count // 10

    def divided(record: Record) -> Record:
        part = [zlib.crc32(record.text[entity.end - 1].encode()) % parts for entity in record.entities]
        return replace(
            record, entities=tuple(e._replace(label=f"{e.label}{n}") for e, n in zip(record.entities, part))
        )

    splits = [list(map(divided, records)) for records in splits]
    kept = dict(Counter(e.label for record in splits[0] for e in record.entities).most_common(count))
    return [[replace(r, entities=tuple(e for e in r.entities if e.label in kept)) for r in s] for s in splits]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=Path("corpus"))
    parser.add_argument("--output", type=Path, default=Path("training/labels"))
    options = parser.parse_args()
    train, dev = (read_corpus(options.corpus / f"open/{split}.spacy").records for split in ("train", "dev"))
    runners = {PEER: piped(spacy.load(PEER, enable="ner"))}
    for count in COUNTS:
        folder = options.output / str(count)
        brief = {"training.max_epochs": 2, "training.batcher.steps": 600}
        train_on_records(folder, "fast", brief, *relabel([train[::2], dev], count))
        nlp = spacy.load(folder / BEST)
        runners[str(len(nlp.get_pipe("ner").labels))] = piped(nlp)
    speeds = race(
        runners, [record.text for record in read_corpus(options.corpus / "msra/test.spacy").records]
    )
    peer = speeds.pop(PEER)
    figures = {
        n: {"Characters a second": own, f"Times `{PEER}`": round(own / peer, 1)} for n, own in speeds.items()
    }
    save("labels", "speeds", figures)


if __name__ == "__main__":
    main()
