"""What adding labels costs the old ones: the ready pipeline learns CHIP 2020's drugs, and then its diseases.

Each new label is also learned by a model of its own, to compare with.
"""

import argparse
from pathlib import Path

import spacy
from machine import save
from quality import NAMES, f1, tag

import spacy_bigcnn
from spacy_bigcnn.corpus import read_corpus
from spacy_bigcnn.training.loop import BEST
from spacy_bigcnn.training.run import train_on_records

ADDED = {"dru": "drugs", "dis": "diseases"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=Path("corpus"))
    parser.add_argument("--output", type=Path, default=Path("training/adding-labels"))
    parser.add_argument("--split", default="test", help="the one to score")
    options = parser.parse_args()
    pipelines, source = {"The ready pipeline": spacy_bigcnn.load()}, "ready"
    for label, name in ADDED.items():
        paths = (options.corpus / f"chip2020/{split}.spacy" for split in ("train", "dev"))
        splits = [read_corpus(path, only=[label]).records for path in paths]
        for row, kind, start in (
            (f"With {name} added", "added", source),
            (f"{name.title()} alone", "alone", None),
        ):
            folder = options.output / f"{name}-{kind}"
            train_on_records(folder, "fast", {}, *splits, source=start)
            pipelines[row] = spacy.load(folder / BEST)
        source = str(options.output / f"{name}-added" / BEST)

    columns = {"Names in MSRA": ("msra", NAMES), "Names in the open corpus": ("open", NAMES)}
    columns |= {name.title(): ("chip2020", {label: label}) for label, name in ADDED.items()}
    figures: dict[str, dict] = {row: {} for row in pipelines}
    for column, (dataset, labels) in columns.items():
        only = {"only": list(labels)} if dataset == "chip2020" else {}
        records = read_corpus(options.corpus / dataset / f"{options.split}.spacy", **only).records
        for row, nlp in pipelines.items():
            has_labels = not labels.keys().isdisjoint(nlp.get_pipe("ner").labels)
            figures[row][column] = f1(records, tag(nlp, records), labels) if has_labels else ""
    save("adding_labels", options.split, figures)


if __name__ == "__main__":
    main()
