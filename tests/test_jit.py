"""The cache of compiled kernels, in a small copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import spacy_bigcnn

PROGRAM = "from copied.outer import answer; print(answer(), bool(answer.stats.cache_hits))"


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "copied"
    folder.mkdir()
    for name in ("jit.py", "files.py"):
        shutil.copy(Path(spacy_bigcnn.__file__).with_name(name), folder)
    (folder / "inner.py").write_text("NUMBER = 1\n")
    (folder / "outer.py").write_text(
        "from .inner import NUMBER\nfrom .jit import kernel\n@kernel\ndef answer():\n    return NUMBER\n"
    )
    return folder


def run(package, before=""):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "-c", before + PROGRAM]
    return subprocess.check_output(command, cwd=package.parent, env=environment, text=True).strip()


def test_a_change_in_another_file_or_a_damaged_cache_means_compiling_again(package):
    assert [run(package), run(package)] == ["1 False", "1 True"]
    (package / "inner.py").write_text("NUMBER = 2\n")
    assert run(package) == "2 False"
    for cached in (package / "__pycache__").iterdir():
        cached.write_bytes(cached.read_bytes()[:-200] + bytes(200))
    assert [run(package), run(package)] == ["2 False", "2 True"]


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")
def test_a_full_disk_means_compiling_again(package):
    assert run(package, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99));") == "1 False"
    assert not list((package / "__pycache__").iterdir())
