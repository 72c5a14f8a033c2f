"""Entities inside entities: `fast` on CHIP 2020, beside the same preset trained on the outermost alone."""

import argparse
import statistics
from dataclasses import replace
from pathlib import Path

import spacy
import torch
from machine import save
from quality import f1

from spacy_bigcnn.corpus import Record, outermost, read_corpus
from spacy_bigcnn.evaluation.scores import score_entities
from spacy_bigcnn.tags import Entity
from spacy_bigcnn.training.loop import BEST
from spacy_bigcnn.training.run import train_on_records


def measure(model: Path, test: list[Record]) -> dict[str, float]:
    ner = spacy.load(model).get_pipe("ner")
    found = [[Entity(*entity[:3]) for entity in each] for each in ner.extract(record.text for record in test)]
    inner = [
        e in own for r, own in zip(test, found) for e in set(r.entities).difference(outermost(r.entities))
    ]
    return {
        "Test F1 over all entities": 100 * score_entities(zip((r.entities for r in test), found))["ents_f"],
        "Over the outermost": f1(test, [outermost(own) for own in found]),
        "Percent of inner entities found": 100 * statistics.mean(inner),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=Path("corpus/chip2020"))
    parser.add_argument("--output", type=Path, default=Path("training/nesting"))
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    torch.set_num_threads(1)
    *nested, test = (
        read_corpus(options.corpus / f"{split}.spacy").records for split in ("train", "dev", "test")
    )
    flat = [[replace(r, entities=tuple(outermost(r.entities))) for r in split] for split in nested]
    figures = {}
    for name, splits in {"Every level": nested, "Outermost only": flat}.items():
        runs = []
        for seed in range(options.seeds):
            folder = options.output / f"{name}.{seed}"
            train_on_records(folder, "fast", {"system.seed": seed}, *splits)
            runs.append(measure(folder / BEST, test))
        figures[name] = {key: round(statistics.mean(run[key] for run in runs), 1) for key in runs[0]}
    save("nesting", "chip2020", figures)


if __name__ == "__main__":
    main()
