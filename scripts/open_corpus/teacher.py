"""The teachers: a first one that chooses sentences to label, and an ensemble that labels raw text."""

import multiprocessing
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import srsly
import torch

from spacy_bigcnn.corpus import Record
from spacy_bigcnn.pipeline.loading import load_pipeline, use_gpu
from spacy_bigcnn.training.loop import BEST
from spacy_bigcnn.training.run import train_on_records
from spacy_bigcnn.training.teaching import Teacher, label_text

from .labels import TRAINING_PARTS, write_taught
from .sampling import QUOTAS, draw, draw_raw
from .sheets import LABELS
from .sources import key
from .text import OpenText

CONFIG = Path(__file__).with_name("teacher.cfg")
SEEDS = range(3)  # On a CPU there is time for the first only.

_BERT = "components.ner.model.features.bert"
# What two CPU cores can train in about an hour. It also serves the first teacher, which only ranks sentences.
_REDUCED = {
    f"{_BERT}.layers": 9,
    f"{_BERT}.frozen_layers": 3,
    f"{_BERT}.dropout": False,
    "training.max_epochs": 1,
    "training.eval_frequency": 500,
    "training.batcher.fewest_characters": 1000,
    "training.batcher.most_characters": 1000,
    "training.optimizer.bert_learn_rate": 1e-4,
    "training.optimizer.warmup_steps": 30,
}
_CANDIDATES = 3  # sentences that the first teacher reads for each one that it chooses
_SENTENCES_PER_FILE = 5_000


@dataclass
class Workshop:
    """Everything is kept in `work` as it is made, so a run that was stopped goes on from there."""

    text: OpenText
    work: Path
    bert: str
    gpu_id: int
    n_process: int

    def least_sure(self) -> list[str]:
        """Each source's quota of the sentences that a first teacher doubts most, for their length."""
        model = self._trainer(["seed"])(self.work / "first", _REDUCED)
        pools = self.text.unlabelled("seed", "random")
        doubts = {
            # The square root keeps long sentences from winning by their many spans, and short ones by chance.
            row["text"]: len(row["unknown"]) / len(row["text"]) ** 0.5
            for row in self._label([model], draw(pools, _CANDIDATES), self.work / "candidates", soft=False)
        }
        ranked = {
            name: sorted(doubts.keys() & pool, key=lambda s: (-doubts[s], key(s)))
            for name, pool in pools.items()
        }
        return list(
            dict.fromkeys(sentence for name, pool in ranked.items() for sentence in pool[: QUOTAS[name]])
        )

    def teach(self) -> None:
        """Train a teacher for each seed, and file their mean soft labels for the raw text."""
        seeds, recipe = (SEEDS, {}) if self.gpu_id >= 0 else (SEEDS[:1], _REDUCED)
        train = self._trainer(TRAINING_PARTS)
        jobs = (
            [self.work / f"seed-{seed}" for seed in seeds],
            [{**recipe, "system.seed": seed} for seed in seeds],
        )
        # A teacher by itself trains in this process, where it has all the cores.
        models = self._map(train, *jobs) if len(seeds) > 1 else list(map(train, *jobs))
        sentences = draw_raw(self.text.unlabelled("seed", "random", "unsure"))
        write_taught(self._label(models, sentences, self.work / "raw"))
        print(f"Labelled {len(sentences):,} sentences, {sum(map(len, sentences)):,} characters")

    def _trainer(self, parts: Sequence[str]) -> Callable[[Path, dict], str]:
        return partial(_train, self.text.records(*parts), self.text.records("dev"), self.bert, self.gpu_id)

    def _label(
        self, models: Sequence[str], sentences: Sequence[str], folder: Path, *, soft: bool = True
    ) -> list[dict]:
        folder.mkdir(parents=True, exist_ok=True)
        starts = range(0, len(sentences), _SENTENCES_PER_FILE)
        paths = [folder / f"{start}.jsonl" for start in starts]
        parts = [sentences[start : start + _SENTENCES_PER_FILE] for start in starts]
        self._map(partial(_label_part, tuple(models), self.gpu_id, soft), parts, paths)
        return [row for path in paths for row in srsly.read_jsonl(path)]

    def _map(self, function: Callable, *arguments: Iterable) -> list[Any]:
        with ProcessPoolExecutor(
            self.n_process, multiprocessing.get_context("spawn"), torch.set_num_threads, (1,)
        ) as pool:
            return list(pool.map(function, *arguments))


def _train(
    train: list[Record], dev: list[Record], bert: str, gpu_id: int, folder: Path, overrides: dict
) -> str:
    use_gpu(gpu_id)
    score = train_on_records(
        folder, str(CONFIG), {"paths.bert": bert, **overrides}, train, dev, gpu_id=gpu_id
    )
    print(f"{folder.name}: dev F1 {100 * score:.2f}", flush=True)
    return str(folder / BEST)


@cache
def load_teachers(models: tuple[str, ...], gpu_id: int) -> list[Teacher]:
    """Loaded once in each process."""
    return [Teacher(load_pipeline(model, gpu_id=gpu_id), {}, LABELS) for model in models]


def _label_part(
    models: tuple[str, ...], gpu_id: int, soft: bool, sentences: Sequence[str], path: Path
) -> None:
    label_text(load_teachers(models, gpu_id), sentences, LABELS, path, soft=soft)
