"""The docs' plots, from benchmarks/results. report.py draws them."""

import statistics

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from stored import DOCS, PEER, pairs, results, runs

STOCK = "stock spaCy,\nstopped after\n3 minutes"


def accuracy_against_speed(presets: Axes, ready: Axes) -> None:
    speed = results("speed")
    pipe = speed["pipe"]
    points = {
        "fast": (pipe["fast, 8 labels"], statistics.mean(runs("resume", "fast"))),
        "accurate": (pipe["accurate"], statistics.mean(runs("resume", "accurate"))),
        **{
            name: (speed["papers"][name]["ours"], statistics.mean(runs("resume", name)))
            for name in ("bigcnn", "mcl")
        },
        STOCK: (pipe["stock spaCy"], results("learning")["resume-all-stock"]["test"]),
    }
    scores = results("quality")["ready"]["Weibo, names"]
    panels = {
        "Trained on Resume": (presets, points),
        "Off the shelf, on Weibo's names": (
            ready,
            {name: (pipe[name], scores[name]) for name in ("ready", PEER, "LAC")},
        ),
    }
    for title, (axes, named) in panels.items():
        for name, point in named.items():
            axes.scatter(*point, color="grey" if name in (STOCK, PEER, "LAC") else "tab:blue")
            axes.annotate(name, point, xytext=(0, 6), textcoords="offset points", ha="center")
        axes.set(
            title=title,
            xscale="log",
            xlabel="Characters a second, one thread",
            ylabel="Test F1",
            xlim=(7e3, 6e5),
        )
        axes.margins(y=0.15)


def reliability(*panels: Axes) -> None:
    for axes, dataset in zip(panels, ("msra", "cluener")):
        axes.plot([0.3, 1], [0.3, 1], color="grey", linewidth=0.8)
        for kind in ("raw", "as saved"):
            figures = results("quality")["calibration"][f"{dataset}, {kind}"]
            axes.plot(*zip(*pairs(figures["tenths"])), "o-", markersize=4, label=kind)
        axes.set(
            title=dataset.upper(),
            xlabel="Mean score, by tenths of the entities",
            ylabel="Share that is right",
        )
        axes.legend()


def encoder_speeds(*panels: Axes) -> None:
    speeds = results("encoders")["speeds"]
    for axes, task in zip(panels, ("training", "tagging")):
        relative = np.array([figures[task] for figures in speeds.values()]) / speeds["BiLSTM"][task]
        axes.bar_label(axes.bar(list(speeds), relative), fmt="%.2f")
        axes.set(title=f"Speed of {task}, relative to the BiLSTM", ylim=(0, 1.15 * relative.max()))


def draw_all() -> None:
    for draw in (accuracy_against_speed, reliability, encoder_speeds):
        figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
        draw(*panels)
        figure.savefig(DOCS / "images" / f"{draw.__name__.replace('_', '-')}.png", dpi=100)
