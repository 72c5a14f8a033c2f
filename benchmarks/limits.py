"""Time and memory at scale. Each section runs in a process of its own, so that peaks are its own."""

import argparse
import multiprocessing
import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from machine import race, save, seconds
from start_up import megabytes

import spacy_bigcnn
from spacy_bigcnn.corpus import read_corpus
from spacy_bigcnn.features.vectors import read_word2vec
from spacy_bigcnn.pipeline.loading import load_pipeline

COMMON = [chr(code) for code in range(0x4E00, 0x9FA6) if chr(code).encode("gb2312", "ignore")]


def peak_megabytes() -> float:
    """From /proc, since getrusage carries the parent's peak over."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def long_document(texts: list[str], model: str | None) -> dict:
    nlp, whole = load_pipeline(model), "".join(texts)
    nlp(whole[-2000:])
    loaded = megabytes()
    short = min(seconds(nlp, whole[n : n + 100_000]) for n in range(1_000_000, 1_300_000, 100_000))
    long = min(seconds(nlp, whole[n : n + 1_000_000]) for n in (0, 1_000_000))
    return {
        "labels": len(nlp.get_pipe("ner").labels),
        "seconds for 100,000": round(short, 2),
        "seconds for 1,000,000": round(long, 2),
        "extra MB": round(peak_megabytes() - loaded),
    }


def memory_zone(texts: list[str], model: str | None) -> dict:
    """A million different texts of 12 characters, each with a character drawn from all of Unicode."""
    nlp, rng, sizes = spacy_bigcnn.load(), random.Random(0), []
    for _ in range(100):
        batch = [
            rng.choice(texts)[:9].ljust(9) + chr(rng.randrange(0x10000, 0x110000)) for _ in range(10_000)
        ]
        with nlp.memory_zone():
            for _ in nlp.pipe(text + "".join(rng.choices(COMMON, k=2)) for text in batch):
                pass
        sizes.append(round(megabytes()))
    return {"MB after each 1,200,000 characters": sizes[9::10]}


def dictionary(texts: list[str], model: str | None) -> dict:
    """A million entries: 5,000 names that do occur, and random strings of 2 to 8 common characters."""
    rng, plain, loaded = random.Random(0), spacy_bigcnn.load(), spacy_bigcnn.load()
    terms = set(
        list(dict.fromkeys(ent.text for doc in plain.pipe(texts[:20_000]) for ent in doc.ents))[:5000]
    )
    while len(terms) < 1_000_000:
        terms.add("".join(rng.choices(COMMON, k=rng.randint(2, 8))))
    with TemporaryDirectory() as folder:
        path = Path(folder, "terms.tsv")
        path.write_text("".join(f"{term}\tORG\n" for term in terms), "utf-8")
        loading = seconds(loaded.get_pipe("ner").dictionary.load, path) + seconds(loaded, texts[0])
    runners = {"without": plain, "with": loaded}
    speeds = race(
        {name: lambda part, nlp=nlp: sum(1 for _ in nlp.pipe(part)) for name, nlp in runners.items()},
        texts[20_000:],
        5,
    )
    return {"seconds to load": round(loading, 1), **speeds}


def vectors(texts: list[str], model: str | None) -> dict:
    """A generated word2vec text file of a million words of 200 numbers, read up to three limits."""
    rows = [" ".join(f"{x:.5f}" for x in row) for row in np.random.default_rng(0).normal(size=(1000, 200))]
    figures = {}
    with TemporaryDirectory() as folder:
        path = Path(folder, "vectors.txt")
        with path.open("w", encoding="utf-8") as file:
            file.write("1000000 200\n")
            file.writelines(f"词{n} {rows[n % 1000]}\n" for n in range(1_000_000))
        before = megabytes()
        for limit in (100_000, 300_000, 1_000_000):
            taken = seconds(lambda limit=limit: read_word2vec(path, limit=limit))
            figures[f"{limit:,} words"] = {
                "seconds": round(taken, 1),
                "extra MB": round(peak_megabytes() - before),
            }
    return figures


def run(name: str, texts: list[str], model: str | None) -> None:
    save("limits", name, SECTIONS[name](texts, model))


SECTIONS = {section.__name__: section for section in (long_document, memory_zone, dictionary, vectors)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sections", nargs="+", default=list(SECTIONS), choices=list(SECTIONS))
    parser.add_argument("--corpus", type=Path, default=Path("corpus"))
    parser.add_argument("--model", help="for the long document; default: the ready pipeline")
    options = parser.parse_args()
    sentences = [record.text for record in read_corpus(options.corpus / "msra/train.spacy").records]
    for section in options.sections:
        process = multiprocessing.get_context("spawn").Process(
            target=run, args=(section, sentences, options.model)
        )
        process.start()
        process.join()
        if process.exitcode:
            sys.exit(process.exitcode)
