"""Build the open corpus, extend it, and train its teacher. docs/open-corpus.md describes each command."""

import argparse
import sys
from pathlib import Path

import srsly

from spacy_bigcnn.corpus import write_docbin
from spacy_bigcnn.errors import InputError

from ..prepare import unquoted
from . import labelling, sampling, teacher
from .labels import HELD_OUT, TAUGHT, TRAINING_PARTS, read_taught, write_labels
from .sources import SOURCES, key, read_documents, sentences
from .text import OpenText


def build(text: OpenText, options: argparse.Namespace) -> None:
    """Write the labelled corpus, and the teacher's soft labels if `teach` has run, with their text."""
    for split, parts in {"train": TRAINING_PARTS, "dev": ["dev"], "test": ["test"]}.items():
        records = text.records(*parts)
        write_docbin(records, options.corpus / f"{split}.spacy")
        print(f"{split}: {len(records):,} texts, {sum(len(record.text) for record in records):,} characters")
    if TAUGHT.exists():
        taught = list(read_taught(text.by_key))
        srsly.write_jsonl(options.corpus / "taught.jsonl", taught)
        print(f"taught: {len(taught):,} sentences, {sum(len(row['text']) for row in taught):,} characters")


def draw(text: OpenText, options: argparse.Namespace) -> None:
    """Split the sources by document, and write sheets for dev, test and a random round."""
    splits = {}
    for name in SOURCES:
        at_hand = set(text.by_source[name])
        documents = read_documents(name, options.clones)
        splits[name] = sampling.split_documents(
            (title, [s for s in sentences(content) if s in at_hand]) for title, content in documents
        )
    held_out = {s for split in splits.values() for s in (*split["dev"], *split["test"])}
    HELD_OUT.write_text("".join(f"{k}\n" for k in sorted(map(key, held_out))))
    drawn: list[str] = []
    for name in ("dev", "test"):
        pools = {source: split[name] for source, split in splits.items()}
        chosen = sampling.draw(pools, sampling.HELD_OUT_QUOTA, set(drawn))
        drawn += chosen
        for labeller in "ab":
            labelling.write_sheets(chosen, options.sheets, name + labeller)
    usable = set(sampling.without_copies(set(text.by_key.values()) - held_out, drawn))
    pools = {source: [s for s in split["train"] if s in usable] for source, split in splits.items()}
    labelling.write_sheets(sampling.draw(pools, 1), options.sheets, "random")


def unsure(text: OpenText, options: argparse.Namespace) -> None:
    """Train a first teacher, and write sheets of the sentences that it is least sure of."""
    chosen = teacher.Workshop(
        text, options.work, options.bert, options.gpu_id, options.n_process
    ).least_sure()
    labelling.write_sheets(chosen, options.sheets, "unsure")


def disputes(text: OpenText, options: argparse.Namespace) -> None:
    """Write sheets of the dev and test sentences on which the two labellers differ."""
    for split in ("dev", "test"):
        labelling.write_disputes(options.sheets, split)


def take(text: OpenText, options: argparse.Namespace) -> None:
    """File the answers to the named sheets under assets/open."""
    for name in options.names:
        is_settled = name in ("dev", "test")
        sheets = [f"{name}a", f"{name}-settled"] if is_settled else [name]
        write_labels(
            name,
            dict(pair for each in sheets for pair in labelling.read_sheets(options.sheets, each)).items(),
        )


def teach(text: OpenText, options: argparse.Namespace) -> None:
    """Train the teachers, and let them label raw text into assets/open."""
    teacher.Workshop(text, options.work, options.bert, options.gpu_id, options.n_process).teach()


def main() -> None:
    commands = {command.__name__: command for command in (build, draw, unsure, disputes, take, teach)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=commands)
    parser.add_argument("names", nargs="*", help="for take")
    parser.add_argument(
        "--source", default="", help="a folder of NAME.txt.xz, in place of the pinned sources"
    )
    parser.add_argument("--clones", type=Path, default=Path("assets/downloads/open"))
    parser.add_argument("--corpus", type=Path, default=Path("corpus/open"))
    parser.add_argument("--sheets", type=Path, default=Path("corpus/labelling"))
    parser.add_argument("--work", type=Path, default=Path("training/teacher"))
    parser.add_argument("--bert", default="google-bert/bert-base-chinese")
    parser.add_argument("--gpu-id", type=int, default=-1)
    parser.add_argument("--n-process", type=int, default=2)
    options = parser.parse_args()
    source = unquoted(options.source)
    try:
        commands[options.command](OpenText(Path(source) if source else None, options.clones), options)
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
