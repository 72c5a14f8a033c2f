"""Rewrites the docs' tables and plots from benchmarks/results.

A table stands between `<!-- table: NAME -->` and `<!-- end -->`; NAME is a function below, with
its arguments if it takes any.
"""

import json
import re
import statistics
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from machine import RESULTS

DOCS = Path(__file__).parents[1] / "docs"
PEER = "zh_core_web_sm"
DATASETS = {"msra": "MSRA", "resume": "Resume", "weibo": "Weibo", "cluener": "CLUENER", "uner": "UNER"}

PUBLISHED = {  # MSRA, Resume, Weibo
    "bigcnn": (93.88, 95.23, 61.54),
    "mcl": (95.12, 95.96, 68.17),
    "bigcnn_bert": (95.65, 96.08, 68.91),
    "mcl_bert": (96.11, 96.46, 73.08),
    "bert_crf": (94.95, 95.53, 68.20),
}
PUBLISHED_ON_WEIBO = {
    "bigcnn-64": 61.54,
    "bilstm-64": 58.25,
    "grn-64": 58.90,
    "transformer-64": 57.20,
    "bigcnn-64-no-direction": 59.02,
    "bigcnn-64-no-gcu": 59.41,
    "bigcnn-64-glu": 60.34,
    "bigcnn-64-no-glyph": 60.27,
    "bigcnn-64-radical": 60.12,
    "mcl-64": 68.17,
    "mcl-64-no-ccl": None,
    "mcl-64-no-bcl": None,
    "softlexicon-64": 61.42,
    "mcl-64-pkuseg": None,
    "softlexicon-64-pkuseg": None,
}


@cache
def results(name: str) -> dict[str, Any]:
    return json.loads((RESULTS / f"{name}.json").read_text("utf-8"))


def runs(dataset: str, variant: str, key: str = "f") -> list[float]:
    records = [
        json.loads(path.read_text("utf-8")) for path in RESULTS.glob(f"runs/{dataset}/{variant}.*.json")
    ]
    return [record["dev"] if key == "dev" else record["test"][key] for record in records]


def summary(scores: Sequence[float]) -> str:
    if not scores:
        return "not measured"
    spread = f" ± {statistics.stdev(scores):.2f}" if len(scores) > 1 else ""
    return f"{statistics.mean(scores):.2f}{spread} ({len(scores)})"


def pairs(text: str) -> list[tuple[float, float]]:
    return [(float(a), float(b)) for a, b in (pair.split(":") for pair in text.split())]


Rows = Iterable[Sequence[Any]]


def scores(key: str, datasets: str, *variants: str) -> Rows:
    yield ["", *(DATASETS[dataset] for dataset in datasets.split(","))]
    for variant in variants:
        yield [f"`{variant}`", *(summary(runs(dataset, variant, key)) for dataset in datasets.split(","))]


def papers() -> Rows:
    yield ["", "MSRA", "published", "Resume", "published", "Weibo", "published"]
    for variant, figures in PUBLISHED.items():
        ours = [summary(runs(dataset, variant)) for dataset in ("msra", "resume", "weibo")]
        yield [
            f"`{variant}`",
            *(cell for own, theirs in zip(ours, figures) for cell in (own, f"{theirs:.2f}")),
        ]


def ablations() -> Rows:
    yield ["", "Dev", "Test", "NE", "NM", "Published, at full size"]
    for variant, published in PUBLISHED_ON_WEIBO.items():
        groups = [runs("weibo", variant, key) for key in ("NAM", "NOM")]
        means = [f"{statistics.mean(group):.1f}" if group else "" for group in groups]
        cells = [summary(runs("weibo", variant, key)) for key in ("dev", "f")]
        yield [f"`{variant}`", *cells, *means, f"{published:.2f}" if published else ""]


def grid(name: str, section: str, *left_out: str) -> Rows:
    """A section whose entries are the rows."""
    figures = results(name)[section]
    columns = [column for column in next(iter(figures.values())) if column not in left_out]
    yield ["", *columns]
    for row, cells in figures.items():
        yield [row, *(cells[column] for column in columns)]


def line(name: str, section: str) -> Rows:
    """A section whose entries are the columns."""
    figures = results(name)[section]
    return [list(figures), list(figures.values())]


def tagging() -> Rows:
    speed = results("speed")
    yield ["", "Characters a second", f"`{PEER}`", "Ratio"]
    rows = [
        (f"`nlp.pipe`: {name}", own, speed["pipe"][PEER])
        for name, own in speed["pipe"].items()
        if name != PEER
    ]
    rows.append(("`nlp.pipe`: ready, compiled for AVX2", speed["avx2"]["ready"], speed["avx2"][PEER]))
    sizes = {"sentences": "sentences", "queries": "5 characters", "documents": "100,000 characters"}
    rows += [
        (f"`nlp(text)`: ready, {size}", speed[key]["ready"], speed[key][PEER]) for key, size in sizes.items()
    ]
    for name, own, peer in rows:
        yield [name, own, peer, f"{own / peer:.1f}×"]


def stages() -> Rows:
    figures = results("speed")["stages"]
    total = sum(figures["microseconds"].values())
    yield ["Stage", "Microseconds a character", "Share", ""]
    rates = (
        f"{figures['network GOP/s']} GOP/s; large products reach {figures['8-bit product GOP/s']} "
        f"in 8 bits, and {figures['matrix product GFLOP/s']} in torch's float32"
    )
    for stage, time in figures["microseconds"].items():
        yield [stage, time, f"{time / total:.0%}", rates if stage == "Network" else ""]


def training() -> Rows:
    yield ["", "Stock spaCy's best dev F1", "Its seconds to that", "`fast`'s seconds to that", "Ratio"]
    for dataset in ("resume", "cluener"):
        stock, fast = (results("learning")[f"{dataset}-all-{model}"] for model in ("stock", "fast"))
        seconds, best = max(pairs(stock["history"]), key=lambda point: point[1])
        own = next(time for time, f1 in pairs(fast["history"]) if f1 >= best)
        note = f" (stopped after {pairs(stock['history'])[-1][0]:.0f} s)" if stock["cut short"] else ""
        yield [DATASETS[dataset], f"{best:.2f}{note}", seconds, own, f"{seconds / own:.0f}×"]


def learning() -> Rows:
    sizes = ["100", "300", "1000", "all"]
    yield ["Training sentences", *sizes]
    for model, name in (("fast", "`fast`"), ("stock", "Stock spaCy")):
        records = [results("learning")[f"resume-{size}-{model}"] for size in sizes]
        yield [name, *(f"{record['test']:.1f}{' †' * record['cut short']}" for record in records)]


TABLES = {
    table.__name__: table
    for table in (scores, papers, ablations, grid, line, tagging, stages, training, learning)
}


def render(match: re.Match) -> str:
    name, *arguments = match[1].split()
    head, *rows = (
        [f"{cell:,}" if type(cell) is int else str(cell) for cell in row] for row in TABLES[name](*arguments)
    )
    lines = [f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows)]
    return "\n".join([f"<!-- table: {match[1]} -->", *lines, "<!-- end -->"])


def rewritten(page: Path) -> str:
    return re.sub(r"<!-- table: (.*?) -->.*?<!-- end -->", render, page.read_text("utf-8"), flags=re.DOTALL)


if __name__ == "__main__":
    import plots

    for path in DOCS.glob("*.md"):
        path.write_text(rewritten(path), "utf-8")
    plots.draw_all()
