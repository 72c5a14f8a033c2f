"""Times `spacy-bigcnn convert` on MSRA's training set, and on multiples of it.

python benchmarks/convert.py assets/downloads/msra/dh_msra.zip --times 1 10
"""

import argparse
import os
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

TRAINING_BLOCKS = 50_658


def measure(columns: bytes) -> str:
    """Runs the whole command, so that start-up and writing are counted."""
    with TemporaryDirectory() as folder:
        source = Path(folder, "msra.txt")
        source.write_bytes(columns)
        command = [sys.executable, "-m", "spacy_bigcnn", "convert", source, source.with_suffix(".spacy")]
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            summary = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("convert failed")
    return (
        f"{time.perf_counter() - start:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU), "
        f"{usage.ru_maxrss / 1024:,.0f} MiB at most. {summary.splitlines()[0]}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path, help="dh_msra.zip, as scripts/prepare.py fetches it")
    parser.add_argument("--times", type=int, nargs="+", default=[1], help="multiples of the corpus to time")
    options = parser.parse_args()
    with zipfile.ZipFile(options.archive) as archive:
        blocks = archive.read("dh_msra.txt").split(b"\n\n")[:TRAINING_BLOCKS]
    columns = b"\n\n".join(blocks) + b"\n\n"
    for times in options.times:
        print(f"{times}x: {measure(columns * times)}", flush=True)


if __name__ == "__main__":
    main()
