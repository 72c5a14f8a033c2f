"""What the benchmarks share: where results go, the hardware's name, and a fair stopwatch."""

import argparse
import json
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

RESULTS = Path(__file__).with_name("results")


def hardware(gpu_id: int = -1) -> str:
    import torch

    if gpu_id >= 0:
        return torch.cuda.get_device_name(gpu_id)
    return f"{torch.cpu.get_capabilities()['cpu_name']} ({torch.backends.cpu.get_cpu_capability()})"


def save(name: str, section: str, figures: Any, *, folder: Path = RESULTS, gpu_id: int = -1) -> None:
    """Replace one section of a results file, and print it."""
    path = folder / f"{name}.json"
    stored = json.loads(path.read_text("utf-8")) if path.exists() else {}
    stored |= {"hardware": hardware(gpu_id), section: figures}
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(stored, indent=1, ensure_ascii=False) + "\n", "utf-8")
    print(section, json.dumps(figures, ensure_ascii=False), flush=True)


def section_parser(description: str | None, sections: Sequence[str]) -> argparse.ArgumentParser:
    """The options of a benchmark that has sections, and measures the models that reproduce.py leaves."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--sections", nargs="+", default=sections, choices=sections)
    parser.add_argument("--corpus", type=Path, default=Path("corpus"))
    parser.add_argument("--models", type=Path, default=Path("training/reproduce"))
    return parser


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def race(
    runners: Mapping[str, Callable[[Sequence[str]], Any]], texts: Sequence[str], rounds: int = 3
) -> dict[str, int]:
    """Characters a second. The texts are cut into a warm-up part and `rounds` timed ones, so that no
    runner meets a text twice. The runners take turns on each part, and the median counts."""
    parts = [texts[n :: rounds + 1] for n in range(rounds + 1)]
    speeds: dict[str, list[float]] = {name: [] for name in runners}
    for part in parts:
        for name, run in runners.items():
            speeds[name].append(sum(map(len, part)) / seconds(run, part))
    return {name: round(statistics.median(measured[1:])) for name, measured in speeds.items()}


def megabytes() -> float:
    """This process's resident memory."""
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def megabytes_on_disk(folder: Path) -> int:
    return round(int(subprocess.check_output(["du", "-sk", folder]).split()[0]) * 1024 / 1e6)
