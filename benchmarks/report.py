"""Rewrites the docs' tables and plots from benchmarks/results.

A table stands between `<!-- table: NAME -->` and `<!-- end -->`; NAME is a function below, with
its arguments if it takes any.
"""

import re
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import srsly
from stored import DOCS, PEER, pairs, results, runs

HEADINGS = srsly.read_yaml(Path(__file__).with_name("headings.yml"))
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


def summary(scores: Sequence[float]) -> str:
    if not scores:
        return "not measured"
    spread = f" ± {statistics.stdev(scores):.2f}" if len(scores) > 1 else ""
    return f"{statistics.mean(scores):.2f}{spread} ({len(scores)})"


Rows = Iterable[Sequence[Any]]


def scores(key: str, datasets: str, *variants: str) -> Rows:
    yield ["Model", *(DATASETS[dataset] for dataset in datasets.split(","))]
    for variant in variants:
        yield [f"`{variant}`", *(summary(runs(dataset, variant, key)) for dataset in datasets.split(","))]


def papers() -> Rows:
    yield ["Model", "MSRA", "Published", "Resume", "Published", "Weibo", "Published"]
    for variant, figures in PUBLISHED.items():
        ours = [summary(runs(dataset, variant)) for dataset in ("msra", "resume", "weibo")]
        yield [
            f"`{variant}`",
            *(cell for own, theirs in zip(ours, figures) for cell in (own, f"{theirs:.2f}")),
        ]


def ablations() -> Rows:
    yield ["Model", "Dev F1", "Test F1", "On named entities", "On nominal ones", "Published, at full size"]
    for variant, published in PUBLISHED_ON_WEIBO.items():
        groups = [runs("weibo", variant, key) for key in ("NAM", "NOM")]
        means = [f"{statistics.mean(group):.1f}" if group else "" for group in groups]
        cells = [summary(runs("weibo", variant, key)) for key in ("dev", "f")]
        yield [f"`{variant}`", *cells, *means, f"{published:.2f}" if published else ""]


def grid(name: str, section: str, *left_out: str) -> Rows:
    """A row for each entry of a section, under the headings of headings.yml."""
    figures, headings = results(name)[section], HEADINGS[f"{name}/{section}"]
    keys = headings.get("keys", {})
    rows = {
        row: cells if isinstance(cells, dict) else {headings["value"]: cells}
        for row, cells in figures.items()
    }
    columns = [column for column in next(iter(rows.values())) if column not in left_out]
    yield [headings["corner"], *(keys.get(column, column) for column in columns)]
    for row, cells in rows.items():
        yield [keys.get(row, row), *(cells.get(column, "") for column in columns)]


def tagging() -> Rows:
    speed = results("speed")
    yield ["Call and pipeline", "Characters a second", f"`{PEER}`", "Ratio"]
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
    yield ["Stage", "Microseconds a character", "Share", "Arithmetic"]
    rates = (
        f"{figures['network GOP/s']} GOP/s; large products reach {figures['8-bit product GOP/s']} "
        f"in 8 bits, and {figures['matrix product GFLOP/s']} in torch's float32"
    )
    for stage, time in figures["microseconds"].items():
        yield [stage, time, f"{time / total:.0%}", rates if stage == "Network" else ""]


def training() -> Rows:
    yield ["Corpus", "Stock spaCy's best dev F1", "Its seconds to that", "`fast`'s seconds to that", "Ratio"]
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
    table.__name__: table for table in (scores, papers, ablations, grid, tagging, stages, training, learning)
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
