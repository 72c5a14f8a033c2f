"""Train datasets × variants × seeds, and keep a small record of each finished run.

Finished runs are skipped, and one that the time budget cut short goes on from its checkpoint.
"""

import argparse
import fnmatch
import json
import math
import multiprocessing
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from typing import Any, NamedTuple

from machine import RESULTS, hardware
from variants import VARIANTS, describe


class Job(NamedTuple):
    dataset: str
    variant: str
    seed: int

    def __str__(self) -> str:
        return f"{self.dataset}/{self.variant}.{self.seed}"


def run(job: Job, options: argparse.Namespace, deadline: float) -> str:
    if time.time() > deadline:
        return "not started"
    import torch

    from spacy_bigcnn.pipeline.loading import use_gpu
    from spacy_bigcnn.training import loop
    from spacy_bigcnn.training.presets import make_config

    torch.set_num_threads(options.threads)
    use_gpu(options.gpu_id)
    device = "cpu" if options.gpu_id < 0 else "gpu"
    preset, overrides = describe(job.variant, job.dataset, device, f"{job.dataset}-{device}")
    corpus, output = options.corpus / job.dataset, options.output / str(job)
    paths = {
        "train": str(corpus / "train.spacy"),
        "dev": str(corpus / "dev.spacy"),
        "vectors": options.vectors if preset in ("fast", "accurate") else str(options.word_vectors),
        "segmenter": options.vectors,
        "font": options.font,
        "char_vectors": options.char_vectors,
        "bert": options.bert,
    }
    used = make_config(preset)["paths"]
    given = {f"paths.{name}": path for name, path in paths.items() if name in used}
    config = make_config(preset, {**given, **overrides, "system.seed": job.seed})
    output.mkdir(parents=True, exist_ok=True)
    with (output / "log.txt").open("a", encoding="utf-8") as log:
        progress = loop.train(
            config,
            output,
            gpu_id=options.gpu_id,
            chosen=overrides.keys() - {"training.patience"},
            deadline=deadline,
            stdout=log,
        )
    if not progress.finished:
        return "out of time"
    best_epoch = max(progress.history, key=lambda evaluation: evaluation[2])[0]
    record = {
        **job._asdict(),
        "preset": preset,
        "overrides": overrides,
        "resources": {
            name: Path(path).name
            for name, path in config["paths"].items()
            if path and name not in ("train", "dev")
        },
        "hardware": hardware(options.gpu_id),
        "threads": options.threads,
        "epochs": progress.history[-1][0],
        "best_epoch": best_epoch,
        "seconds": round(progress.seconds),
        "dev": round(100 * max(score for *_, score in progress.history), 2),
        "test": score(output / loop.BEST, corpus / "test.spacy"),
    }
    path = options.results / f"{job}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(record) + "\n", "utf-8")
    if job.seed:  # One model of each kind is enough for the speed tables.
        shutil.rmtree(output / loop.BEST)
    return f"dev {record['dev']:.2f} after {best_epoch} epochs, {record['seconds']} s"


def score(model: Path, gold: Path) -> dict[str, Any]:
    import spacy

    from spacy_bigcnn.corpus import outermost, read_corpus
    from spacy_bigcnn.evaluation.metrics import measure
    from spacy_bigcnn.evaluation.mistakes import Comparison
    from spacy_bigcnn.pipeline.examples import entities_of

    records = read_corpus(gold).records
    docs = spacy.load(model).pipe(record.text for record in records)
    metrics = measure(
        [
            Comparison(r.text, outermost(r.entities), dict.fromkeys(entities_of(d)), "")
            for r, d in zip(records, docs)
        ]
    )
    scores = {key: metrics[f"ents_{key}"] for key in "prf"}
    scores |= {suffix: group["f"] for suffix, group in metrics["ents_per_suffix"].items()}
    return {key: round(100 * value, 2) for key, value in scores.items()}


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", nargs="+", default=["msra", "resume", "weibo"])
    parser.add_argument("--variants", nargs="+", default=["*"], help="names in variants.yml, or patterns")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1, help="runs at once")
    parser.add_argument("--threads", type=int, default=1, help="for each run")
    parser.add_argument("--gpu-id", type=int, default=-1)
    parser.add_argument("--minutes", type=float, default=math.inf)
    parser.add_argument("--vectors", default="zh_core_web_md")
    parser.add_argument(
        "--word-vectors",
        type=Path,
        default=Path("training/words.safetensors"),
        help="for the papers' models; made from --vectors and --bert if it is missing",
    )
    parser.add_argument("--font", help="default: a Chinese font of the system")
    parser.add_argument("--char-vectors", default="google-bert/bert-base-chinese")
    parser.add_argument("--bert", default="google-bert/bert-base-chinese")
    parser.add_argument("--corpus", type=Path, default=Path("corpus"), help="holds a folder for each dataset")
    parser.add_argument("--output", type=Path, default=Path("training/reproduce"))
    parser.add_argument("--results", type=Path, default=RESULTS / "runs")
    return parser


def reproduce(options: argparse.Namespace, deadline: float) -> bool:
    """Whether no run failed."""
    variants = []
    for pattern in options.variants:
        variants += fnmatch.filter(VARIANTS, pattern) or sys.exit(f"No variant is named {pattern}.")
    for dataset in options.datasets:
        if not (options.corpus / dataset / "train.spacy").exists():
            sys.exit(f"First run: python scripts/prepare.py {dataset} --output {options.corpus / dataset}")
    jobs = [
        Job(d, v, s) for s in range(options.seeds) for d in options.datasets for v in dict.fromkeys(variants)
    ]
    jobs = [job for job in jobs if not (options.results / f"{job}.json").exists()]
    if not options.word_vectors.exists() and any(
        describe(v)[0] not in ("fast", "accurate") for v in variants
    ):
        command = [
            "vectors",
            options.vectors,
            options.word_vectors,
            "--bert",
            options.bert,
            "--gpu-id",
            options.gpu_id,
        ]
        subprocess.run([sys.executable, "-m", "spacy_bigcnn", *map(str, command)], check=True)
    failed = False
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        futures = {pool.submit(run, job, options, deadline): job for job in jobs}
        for future in as_completed(futures):
            error = future.exception()
            failed |= error is not None
            print(f"{futures[future]}: {f'failed: {error!r}' if error else future.result()}", flush=True)
    return not failed


if __name__ == "__main__":
    arguments = make_parser().parse_args()
    sys.exit(not reproduce(arguments, time.time() + 60 * arguments.minutes))
