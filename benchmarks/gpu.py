"""All that needs a GPU, within a budget: its tests, its speed table, then the papers' runs, many at once.

Run it again to go on. The records so far are always left in one small archive. Options that are
not listed here go to reproduce.py; with `--gpu-id -1` this is a rehearsal on the CPU.
"""

import argparse
import shutil
import subprocess
import sys
import time
from pathlib import Path

from reproduce import make_parser, reproduce

HERE = Path(__file__).parent
_RESERVE = 30  # seconds for the runs to stop in


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--folder", type=Path, default=Path("training/gpu"), help="becomes FOLDER.tar.gz")
    parser.add_argument("--sentences", default="20000", help="for the speed table")
    own, rest = parser.parse_known_args()
    runs = make_parser()
    variants = ["bigcnn", "mcl", "bigcnn_bert", "mcl_bert"]
    runs.set_defaults(gpu_id=0, jobs=8, variants=variants, results=own.folder / "runs")
    options = runs.parse_args(rest)
    deadline = time.time() + 60 * own.minutes - _RESERVE
    speed = {
        "sections": "speeds",
        "dataset": options.datasets[0],
        "sentences": own.sentences,
        "batch": 256,
        "gpu-id": options.gpu_id,
        "vectors": options.vectors,
        "font": options.font or "",
        "corpus": options.corpus,
        "results": own.folder,
    }
    steps = {
        "tests": ["-m", "pytest", "-q", HERE.parent / "tests/pipeline/test_gpu.py"],
        "speed": [HERE / "encoders.py", "--plain", *(f"--{name}={value}" for name, value in speed.items())],
    }
    own.folder.mkdir(parents=True, exist_ok=True)
    try:
        for name, arguments in steps.items():
            run_once(own.folder / f"{name}.log", [sys.executable, *map(str, arguments)], deadline)
        succeeded = reproduce(options, deadline)
    except subprocess.TimeoutExpired:
        print("Out of time; run again to go on.")
        succeeded = True
    finally:
        print("Records:", shutil.make_archive(str(own.folder), "gztar", own.folder))
    sys.exit(not succeeded)


def run_once(log: Path, command: list[str], deadline: float) -> None:
    """A step that has a log is done."""
    if not log.exists():
        result = subprocess.run(command, capture_output=True, timeout=max(deadline - time.time(), 0))
        (log.with_suffix(".failed") if result.returncode else log).write_bytes(result.stdout + result.stderr)
        if result.returncode:
            sys.exit(f"Failed; see {log.with_suffix('.failed')}.")


if __name__ == "__main__":
    main()
