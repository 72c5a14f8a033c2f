"""`fast` beside spaCy's stock NER, on one thread: dev F1 against time, and test F1 against corpus size."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import io
import random
import time
from pathlib import Path

from machine import save
from reproduce import score
from spacy.cli.init_config import init_config
from spacy.training import loop
from spacy.training.initialize import init_nlp
from spacy.util import registry, resolve_dot_names

from spacy_bigcnn.corpus import read_corpus, write_docbin
from spacy_bigcnn.training.loop import BEST, train
from spacy_bigcnn.training.presets import make_config

History = list[tuple[float, float]]  # seconds since the config was read, dev F1


def train_stock(paths: dict[str, str], output: Path, minutes: float) -> History:
    """`spacy init config --lang zh --pipeline ner --optimize efficiency`, with a limit on time."""
    started = time.monotonic()
    config = init_config(lang="zh", pipeline=["ner"], optimize="efficiency", silent=True)
    config["paths"].update(paths)
    nlp = init_nlp(config)
    config = nlp.config.interpolate()
    settings = registry.resolve(config["training"])
    train, dev = resolve_dot_names(config, [settings["train_corpus"], settings["dev_corpus"]])
    plain = [
        "dropout",
        "accumulate_gradient",
        "patience",
        "max_steps",
        "eval_frequency",
        "annotating_components",
    ]
    history: History = []
    for _, info, is_best in loop.train_while_improving(
        nlp,
        settings["optimizer"],
        loop.create_train_batches(nlp, train, settings["batcher"], settings["max_epochs"]),
        loop.create_evaluation_callback(nlp, dev, settings["score_weights"]),
        exclude=[],
        before_update=None,
        **{name: settings[name] for name in plain},
    ):
        if is_best is not None:
            history.append((time.monotonic() - started, info["score"]))
            if is_best:
                nlp.to_disk(output / BEST)
            if history[-1][0] > 60 * minutes:
                break
    return history


def train_fast(paths: dict[str, str], output: Path, minutes: float) -> History:
    started = time.monotonic()
    config = make_config("fast", {f"paths.{name}": path for name, path in paths.items()})
    progress = train(config, output, stdout=io.StringIO())
    setting_up = time.monotonic() - started - progress.seconds
    return [(setting_up + seconds, f1) for _, seconds, f1 in progress.history]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--sizes", nargs="+", default=["all"], help="numbers of training sentences, or all")
    parser.add_argument("--models", nargs="+", default=["stock", "fast"], choices=["stock", "fast"])
    parser.add_argument("--minutes", type=float, default=60, help="the most for a run of the stock model")
    parser.add_argument("--corpus", type=Path, default=Path("corpus"))
    parser.add_argument("--output", type=Path, default=Path("training/learning"))
    options = parser.parse_args()
    corpus = options.corpus / options.dataset
    records = read_corpus(corpus / "train.spacy").records
    random.Random(0).shuffle(records)
    for size in options.sizes:
        for model in options.models:
            output = options.output / f"{options.dataset}-{size}-{model}"
            write_docbin(records if size == "all" else records[: int(size)], output / "train.spacy")
            paths = {"train": str(output / "train.spacy"), "dev": str(corpus / "dev.spacy")}
            history = (train_stock if model == "stock" else train_fast)(paths, output, options.minutes)
            figures = {
                "history": " ".join(f"{seconds:.1f}:{100 * f1:.2f}" for seconds, f1 in history),
                "cut short": model == "stock" and history[-1][0] > 60 * options.minutes,
                "test": score(output / BEST, corpus / "test.spacy")["f"],
            }
            save("learning", output.name, figures)


if __name__ == "__main__":
    main()
