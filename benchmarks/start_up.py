"""Starting up in a plain install: `python benchmarks/start_up.py .venv-plain`, after `make plain`."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from machine import megabytes_on_disk, save

PROGRAM = """
import json, resource, time
start = time.perf_counter()
import spacy
imported = time.perf_counter()
import spacy_bigcnn
assert spacy_bigcnn.load()("林晓舟昨天从广州飞往沈阳。").ents
resident = int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()
print(json.dumps([imported - start, resident / 1e6, time.time()]))
"""


def start(python: Path, cache: str) -> tuple[float, float, float]:
    """Seconds from starting the process to the first entity; those spent importing spaCy; and its MB."""
    began = time.time()
    output = subprocess.check_output(
        [python, "-I", "-c", PROGRAM], env=os.environ | {"NUMBA_CACHE_DIR": cache}
    )
    importing, megabytes, found = json.loads(output)
    return found - began, importing, megabytes


def main(environment: Path) -> None:
    python, cold = environment / "bin/python", []
    for _ in range(3):
        with TemporaryDirectory() as cache:
            cold.append(start(python, cache)[0])
            warm = [start(python, cache) for _ in range(5)]
    total, importing, megabytes = map(statistics.median, zip(*warm))
    figures = {
        "Seconds from a new process to the first entity": round(total, 2),
        "Of those, `import spacy`": round(importing, 2),
        "The same on first use, which compiles the kernels": round(statistics.median(cold), 1),
        "MB of memory in the process": round(megabytes),
        "MB on disk, for the whole environment": megabytes_on_disk(environment),
    }
    save("start_up", "plain", figures)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
