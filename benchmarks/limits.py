"""Time and memory at scale. Each section runs in a process of its own, so that peaks are its own."""

import argparse
import json
import multiprocessing
import os
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from machine import megabytes, race, save, seconds
from quality import join

import spacy_bigcnn
from spacy_bigcnn.corpus import read_corpus, write_docbin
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
        "Labels": len(nlp.get_pipe("ner").labels),
        "Seconds for 100,000 characters": round(short, 2),
        "Seconds for 1,000,000 characters": round(long, 2),
        "Peak memory over the loaded pipeline's, in MB": round(peak_megabytes() - loaded),
    }


def extract(texts: list[str], model: str | None) -> dict:
    """A million different texts of 12 characters, each with a character drawn from all of Unicode."""
    ner, rng, sizes = spacy_bigcnn.load().get_pipe("ner"), random.Random(0), {}

    def text() -> str:
        return (
            rng.choice(texts)[:9].ljust(9)
            + chr(rng.randrange(0x10000, 0x110000))
            + "".join(rng.choices(COMMON, k=2))
        )

    for count, _ in enumerate(ner.extract(text() for _ in range(1_000_000)), start=1):
        if count in (10_000, 100_000, 1_000_000):
            sizes[f"{count:,}"] = round(megabytes())
    return sizes


def long_record(texts: list[str], model: str | None) -> dict:
    """`spacy-bigcnn train` for two epochs on a million characters of MSRA, as sentences and joined."""
    corpus, figures, size = Path("corpus/msra"), {}, 0
    sentences = [
        r for r in read_corpus(corpus / "train.spacy").records if (size := size + len(r.text)) <= 1_000_000
    ]
    for name, count in {"Sentences": len(sentences), "Five documents": 5, "One record": 1}.items():
        step = -(-len(sentences) // count)
        with TemporaryDirectory() as folder:
            write_docbin(
                [join(sentences[n : n + step]) for n in range(0, len(sentences), step)],
                f"{folder}/train.spacy",
            )
            options = ["--dev", corpus / "dev.spacy", "--output", folder, "--training.max_epochs", "2"]
            command = [sys.executable, "-m", "spacy_bigcnn", "train", f"{folder}/train.spacy", *options]
            process = subprocess.Popen(
                command, stdout=subprocess.DEVNULL, env=os.environ | {"OMP_NUM_THREADS": "1"}
            )
            usage = os.wait4(process.pid, 0)[2]
            performance = json.loads(Path(folder, "model-best/meta.json").read_text("utf-8"))["performance"]
        figures[name] = {
            "CPU seconds": round(usage.ru_utime + usage.ru_stime),
            "Peak memory in MB": round(usage.ru_maxrss * 1024 / 1e6),
            "Dev F1": round(100 * performance["ents_f"], 1),
        }
    return figures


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


SECTIONS = {
    section.__name__: section for section in (long_document, long_record, extract, dictionary, vectors)
}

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
