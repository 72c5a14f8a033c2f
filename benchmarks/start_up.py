"""Prints what each step of starting up costs in this process. speed.py runs it."""

import json
import sys
import time
from pathlib import Path


def megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def main() -> None:
    marks = [time.perf_counter()]
    import torch  # noqa: F401

    marks.append(time.perf_counter())
    import spacy  # noqa: F401

    marks.append(time.perf_counter())
    sys.modules["scipy"] = None  # As in a plain install. numba imports it if it can.
    before = megabytes()
    import spacy_bigcnn.pipeline.component  # All that a Language() imports of ours.

    marks.append(time.perf_counter())
    assert spacy_bigcnn.load()("林晓舟昨天从广州飞往沈阳。").ents
    marks.append(time.perf_counter())
    steps = ["import torch", "import spacy", "entry points", "load and tag"]
    figures = {step: round(end - start, 3) for step, start, end in zip(steps, marks, marks[1:])}
    print(json.dumps({**figures, "megabytes": round(megabytes() - before)}))


if __name__ == "__main__":
    main()
