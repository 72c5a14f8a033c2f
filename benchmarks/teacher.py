"""The open corpus: its labellers' agreement, with each other and with people, and its teachers' scores.

Run it from the project's root, after `python -m scripts.open_corpus build` and, for the teachers, `teach`.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from machine import RESULTS, save
from quality import NAMES, PEOPLES_CORPORA, f1

from spacy_bigcnn.corpus import Record, read_corpus
from spacy_bigcnn.evaluation.scores import score_entities
from spacy_bigcnn.tags import Entity
from spacy_bigcnn.training.loop import BEST
from spacy_bigcnn.training.teaching import average

sys.path.append(str(Path(__file__).parents[1]))
from scripts.open_corpus.labels import read_labels
from scripts.open_corpus.sources import key
from scripts.open_corpus.teacher import load_teachers


def agreement(options: argparse.Namespace) -> dict:
    """F1 of one labelling against another."""
    figures = {}
    for split in ("dev", "test"):
        a, b = (read_labels(split + labeller) for labeller in "ab")
        scores = score_entities((a[k], b[k]) for k in a)
        figures[f"Our two labellings of {split}"] = {
            "Sentences": len(a),
            "F1": round(100 * scores["ents_f"], 2),
        }
    for dataset in ("uner", "cluener"):
        ours = read_labels(f"blind-{dataset}")
        records = [
            r for r in read_corpus(options.corpus / dataset / "dev.spacy").records if key(r.text) in ours
        ]
        figures[f"Ours and people's, on names in {dataset.upper()}'s dev set"] = {
            "Sentences": len(records),
            "F1": f1(records, [ours[key(record.text)] for record in records], NAMES),
        }
    return figures


def tag(records: Sequence[Record], options: argparse.Namespace) -> list[list[list[Entity]]]:
    """The spans that the ensemble, and then each teacher, holds likelier than not."""
    teachers = load_teachers(tuple(map(str, sorted(options.work.glob(f"seed-*/{BEST}")))), options.gpu_id)
    opinions = [teacher([record.text for record in records]) for teacher in teachers]
    together = [average(teachers, each) for each in zip(*opinions)]
    return [[[e for e, p in spans.items() if p > 0.5] for spans in each] for each in (together, *opinions)]


def scores(options: argparse.Namespace) -> dict:
    figures = {}
    ours = {"Our dev set, 23 labels": ("open", "dev"), "Our test set, 23 labels": ("open", "test")}
    for name, (dataset, split) in (ours | PEOPLES_CORPORA).items():
        records = read_corpus(options.corpus / dataset / f"{split}.spacy").records
        ensemble, *alone = (
            f1(records, found, None if name in ours else NAMES) for found in tag(records, options)
        )
        figures[name] = {"The ensemble": ensemble, "Each teacher": ", ".join(map(str, alone))}
    return figures


def labels(options: argparse.Namespace) -> dict:
    records = read_corpus(options.corpus / "open/test.spacy").records
    by_label = score_entities(zip((r.entities for r in records), tag(records, options)[0]))["ents_per_type"]
    counts = read_corpus(options.corpus / "open/test.spacy").label_counts
    return {
        label: {"Test entities": count}
        | {name: round(100 * by_label[label][name[0].lower()], 1) for name in ("Precision", "Recall", "F1")}
        for label, count in counts.most_common()
    }


if __name__ == "__main__":
    sections = {section.__name__: section for section in (agreement, scores, labels)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sections", nargs="+", default=list(sections), choices=list(sections))
    parser.add_argument("--corpus", type=Path, default=Path("corpus"))
    parser.add_argument("--work", type=Path, default=Path("training/teacher"))
    parser.add_argument("--gpu-id", type=int, default=-1)
    parser.add_argument("--results", type=Path, default=RESULTS)
    arguments = parser.parse_args()
    for section in arguments.sections:
        save(
            "teacher",
            section,
            sections[section](arguments),
            folder=arguments.results,
            gpu_id=arguments.gpu_id,
        )
