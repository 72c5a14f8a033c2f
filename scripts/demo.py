"""Tag with the ready pipeline; then train, evaluate, package and install one on the sample corpus."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
SENTENCES = [
    "林晓舟昨天从广州飞往沈阳。",
    "青岚科技宣布，前副总裁欧阳澈将出任杭州分公司负责人。",
    "據報道，沈若溪下週會到臺北市立圖書館演講。",
]


def python(*arguments: str | Path, text: str | None = None) -> None:
    subprocess.run([sys.executable, "-m", *arguments], input=text, encoding="utf-8", cwd=ROOT, check=True)


def tag(model: str) -> None:
    python("spacy_bigcnn", "tag", "--model", model, text="\n".join(SENTENCES))


if __name__ == "__main__":
    print("The ready pipeline:", flush=True)
    tag("ready")
    python("spacy", "project", "run", "all", ".", "--vars.dataset", "sample")
    (wheel,) = ROOT.glob("packages/zh_sample_fast-*/dist/*.whl")
    python("pip", "install", "--quiet", "--force-reinstall", "--no-deps", wheel)
    print("\nThe package zh_sample_fast, just trained and installed:", flush=True)
    tag("zh_sample_fast")
