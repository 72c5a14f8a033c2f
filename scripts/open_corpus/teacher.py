"""Train the teacher, let it choose sentences to label, and let it label raw text. Finished work is kept."""

import multiprocessing
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import srsly
import torch

from spacy_bigcnn.corpus import write_docbin
from spacy_bigcnn.pipeline.loading import load_pipeline
from spacy_bigcnn.pipeline.presets import make_config
from spacy_bigcnn.pipeline.teaching import Teacher, label_text
from spacy_bigcnn.pipeline.training import BEST, train_once

from .labels import write_taught
from .sampling import QUOTAS, draw
from .sheets import LABELS
from .text import OpenText

CONFIG = Path(__file__).with_name("teacher.cfg")

# Each stage is one pass over its parts, from the weights of the stage before, with BERT at this rate.
STAGES = {
    "first": (["seed"], 1e-4),
    "second": (["random", "own"], 8e-5),
    "final": (["seed", "random", "unsure", "own"], 4e-5),
}
_HEAD_RATE = 20  # times BERT's
_CANDIDATES = 3  # sentences that the first teacher reads for each one that it chooses
_SENTENCES_PER_FILE = 10_000


def train(text: OpenText, work: Path, *, until: str, gpu_id: int = -1) -> str:
    """Returns the folder of the stage `until`'s pipeline."""
    source = None
    for stage, (parts, rate) in STAGES.items():
        folder = work / stage
        paths = {f"paths.{split}": str(folder / f"{split}.spacy") for split in ("train", "dev")}
        if not (folder / "dev.spacy").exists():
            write_docbin(text.records(*parts), paths["paths.train"])
            write_docbin(text.records("dev")[::2], paths["paths.dev"])
        rates = {
            "training.optimizer.bert_learn_rate": rate,
            "training.optimizer.learn_rate": _HEAD_RATE * rate,
        }
        config = make_config(str(CONFIG), paths | rates, source=source)
        score = train_once(config, folder, gpu_id=gpu_id, chosen=["training.eval_frequency"])
        print(f"{stage}: dev F1 {100 * score:.2f}", flush=True)
        source = str(folder / BEST)
        if stage == until:
            break
    return source


def least_sure(model: str, pools: Mapping[str, Sequence[str]], work: Path, **settings: int) -> list[str]:
    """Each source's quota of the sentences that the model has most doubt about, for their length."""
    doubts = {
        # The square root keeps long sentences from winning by their many spans, and short ones by chance.
        row["text"]: sum(p * (1 - p) for *_, p in row["soft"]) / len(row["text"]) ** 0.5
        for row in label(model, draw(pools, _CANDIDATES), work, **settings)
    }
    ranked = {
        name: sorted(set(pool) & doubts.keys(), key=lambda s: (-doubts[s], s)) for name, pool in pools.items()
    }
    return list(dict.fromkeys(sentence for name, pool in ranked.items() for sentence in pool[: QUOTAS[name]]))


def teach(model: str, sentences: Sequence[str], work: Path, **settings: int) -> None:
    rows = label(model, sentences, work, **settings)
    write_taught(rows)
    print(f"Labelled {len(rows):,} sentences, {sum(len(row['text']) for row in rows):,} characters")


def label(model: str, sentences: Sequence[str], work: Path, *, n_process: int, gpu_id: int) -> list[dict]:
    """Soft labels. They are written as they come, so a run that was stopped goes on."""
    work.mkdir(parents=True, exist_ok=True)
    size = min(_SENTENCES_PER_FILE, -(-len(sentences) // (2 * n_process)))
    jobs = [(sentences[n : n + size], work / f"{n}-{size}.jsonl") for n in range(0, len(sentences), size)]
    with multiprocessing.get_context("spawn").Pool(n_process) as pool:
        pool.starmap(partial(_label_part, model, gpu_id), jobs, chunksize=1)
    return [row for _, path in jobs for row in srsly.read_jsonl(path)]


def _label_part(model: str, gpu_id: int, sentences: Sequence[str], path: Path) -> None:
    torch.set_num_threads(1)
    label_text([Teacher(load_pipeline(model, gpu_id=gpu_id), {}, LABELS)], sentences, LABELS, path)
