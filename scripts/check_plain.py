"""Check a plain install from inside it: small, without torch, and able to tag, convert and evaluate."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

SAMPLE = Path(__file__).resolve().parents[1] / "assets/sample/test.jsonl"
MOST_MEGABYTES = 500


def main(folder: str) -> None:
    def run(*arguments: str | Path, text: str | None = None, fails: bool = False) -> str:
        result = subprocess.run(
            [sys.executable, "-m", *arguments], input=text, cwd=folder, capture_output=True, encoding="utf-8"
        )
        assert bool(result.returncode) == fails, result.stderr
        return result.stderr if fails else result.stdout

    assert not any(map(find_spec, ("torch", "pygame", "spacy_pkuseg")))
    files = (path for path in Path(sys.prefix).rglob("*") if path.is_file() and not path.is_symlink())
    megabytes = sum(path.stat().st_size for path in files) / 1e6
    assert megabytes <= MOST_MEGABYTES, megabytes

    tagged = json.loads(run("spacy_bigcnn", "tag", text="林晓舟昨天飞往沈阳。"))
    assert [entity["text"] for entity in tagged["ents"]] == ["林晓舟", "沈阳"]
    run("spacy_bigcnn", "convert", SAMPLE, "test.spacy")
    run(
        "spacy_bigcnn",
        "evaluate",
        "ready",
        "test.spacy",
        "--output",
        "metrics.json",
        "--report",
        "report.html",
    )
    assert json.loads(Path(folder, "metrics.json").read_text("utf-8"))["ents_f"] > 0.85

    run("spacy_bigcnn", "config", "fast", "fast.cfg")
    for command in (("spacy_bigcnn", "train", "test.spacy", "-o", "out"), ("spacy", "train", "fast.cfg")):
        (line,) = run(*command, fails=True).splitlines()
        assert "`train` extra" in line
    print(f"The plain install works, in {megabytes:.0f} MB.")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(scratch)
