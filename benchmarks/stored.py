"""Reads benchmarks/results, for the docs' tables and plots."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from machine import RESULTS

DOCS = Path(__file__).parents[1] / "docs"
PEER = "zh_core_web_sm"


@cache
def results(name: str) -> dict[str, Any]:
    return json.loads((RESULTS / f"{name}.json").read_text("utf-8"))


def runs(dataset: str, variant: str, key: str = "f") -> list[float]:
    records = [
        json.loads(path.read_text("utf-8")) for path in RESULTS.glob(f"runs/{dataset}/{variant}.*.json")
    ]
    return [record["dev"] if key == "dev" else record["test"][key] for record in records]


def pairs(text: str) -> list[tuple[float, float]]:
    return [(float(a), float(b)) for a, b in (pair.split(":") for pair in text.split())]
