"""Turn a public corpus into train.spacy, dev.spacy and test.spacy. docs/formats.md describes each."""

import argparse
import hashlib
import json
import re
import sys
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import requests
import srsly

from spacy_bigcnn.corpus import Corpus, Record, check_split, read_corpus, write_docbin
from spacy_bigcnn.errors import InputError

ROOT = Path(__file__).resolve().parent.parent
DOWNLOADS = "assets/downloads"
SPLITS = ("train", "dev", "test")
MSRA_TRAINING_BLOCKS = 50_658  # The archive goes on with the test set.
CHIP2020_LINES = {"train": (0, 2000), "dev": (2000, 2400), "test": (2400, 3000)}
Splits = dict[str, Corpus]


@dataclass
class Assets:
    """The files pinned in project.yml, in a local folder or in one that missing files are fetched to."""

    folder: Path
    may_download: bool

    def get(self, name: str) -> Path:
        pins = srsly.read_yaml(ROOT / "project.yml")["assets"]
        pin = next(pin for pin in pins if pin["dest"] == f"{DOWNLOADS}/{name}")
        path = self.folder / name
        if path.is_file():
            check_sum(path.read_bytes(), pin["checksum"], f"{path} is altered", "replace or delete it")
        elif self.may_download:
            download(pin["url"], pin["checksum"], path)
        else:
            raise InputError(f"{path} is missing; it is at {pin['url']}")
        return path


def check_sum(content: bytes, expected: str, problem: str, remedy: str) -> None:
    found = hashlib.md5(content, usedforsecurity=False).hexdigest()
    if found != expected:
        raise InputError(f"{problem} (MD5 {found}, expected {expected}); {remedy}")


def download(url: str, checksum: str, path: Path) -> None:
    print(f"Fetching {url}", flush=True)
    remedy = f"try again, or put the file at {path}"
    try:
        response = requests.get(url, timeout=60)
        response.raise_for_status()
    except requests.RequestException as error:
        cause = f"HTTP {error.response.status_code}" if error.response is not None else type(error).__name__
        raise InputError(f"Could not fetch {url} ({cause}); {remedy}") from None
    check_sum(response.content, checksum, f"{url} is not the pinned file", remedy)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(response.content)


def cut_dev(corpus: Corpus, is_dev: Callable[[int], bool]) -> Splits:
    train = [record for index, record in enumerate(corpus.records) if not is_dev(index)]
    dev = [record for index, record in enumerate(corpus.records) if is_dev(index)]
    print(f"train and dev together: {corpus.counts()}")
    return {"train": replace(corpus, records=train), "dev": Corpus(dev)}


def resume(assets: Assets) -> Splits:
    return {split: read_corpus(assets.get(f"resume/{split}.char.bmes")) for split in SPLITS}


def weibo(assets: Assets) -> Splits:
    return {split: read_corpus(assets.get(f"weibo/weiboNER_2nd_conll.{split}")) for split in SPLITS}


def msra(assets: Assets) -> Splits:
    test = read_corpus(assets.get("msra/test.char.bmes"), rename={"NR": "PER", "NS": "LOC", "NT": "ORG"})
    with zipfile.ZipFile(assets.get("msra/dh_msra.zip")) as archive, TemporaryDirectory() as folder:
        training_blocks = archive.read("dh_msra.txt").split(b"\n\n")[:MSRA_TRAINING_BLOCKS]
        extracted = Path(folder, "dh_msra.txt")
        extracted.write_bytes(b"\n\n".join(training_blocks))
        corpus = read_corpus(extracted)
    corpus.notes = [note._replace(place=note.place._replace(file=extracted.name)) for note in corpus.notes]
    # Runs of 100 keep most articles on one side.
    return {**cut_dev(corpus, lambda index: index // 100 % 20 == 19), "test": test}


def cluener(assets: Assets) -> Splits:
    corpus = read_corpus(assets.get("cluener/train.json"))
    test = read_corpus(assets.get("cluener/test.json"))
    return {**cut_dev(corpus, lambda index: index >= len(corpus.records) - 1000), "test": test}


def uner(assets: Assets) -> Splits:
    splits = {split: read_corpus(assets.get(f"uner/zh_gsdsimp-ud-{split}.iob2")) for split in SPLITS}
    return {**splits, "test-traditional": read_corpus(assets.get("uner/zh_gsd-ud-test.iob2"))}


def youku(assets: Assets) -> Splits:
    return {split: read_corpus(assets.get(f"youku/{split}.txt")) for split in SPLITS}


def chip2020(assets: Assets) -> Splits:
    """The first 3,000 lines of the task's validation file. A `part.txt` of just those is used as it is."""
    part = assets.folder / "chip2020/part.txt"
    path = part if part.is_file() else assets.get("chip2020/val_data.txt")
    records = read_corpus(path, format="spans", assume=["inclusive-ends"]).records
    return {split: Corpus(records[start:end]) for split, (start, end) in CHIP2020_LINES.items()}


def ontonotes(assets: Assets) -> Splits:
    folder = assets.folder / "ontonotes" if (assets.folder / "ontonotes").is_dir() else assets.folder
    if (folder / "train.char.bmes").is_file():
        return {split: read_corpus(folder / f"{split}.char.bmes") for split in SPLITS}
    # The release also has English and Arabic, under the same file names.
    files = sorted(folder.glob("**/chinese/annotations/**/*.name")) or [
        file for file in sorted(folder.rglob("*.name")) if not {"english", "arabic"} & set(file.parts)
    ]
    if not files:
        raise InputError(
            f"OntoNotes 4 is licensed by the LDC (LDC2011T03) and cannot be fetched; {folder} has neither "
            "{train,dev,test}.char.bmes nor *.name files: name your copy with --source"
        )
    splits = {split: Corpus([]) for split in SPLITS}
    for file in files:
        document, corpus = read_corpus(file, format="ontonotes"), splits[ontonotes_split(file)]
        corpus.records += map(with_four_labels, document.records)
        corpus.notes += document.notes
    return splits


def ontonotes_split(file: Path) -> str:
    """The split of Che et al. 2013."""
    match = re.fullmatch(r"chtb_(\d{4})", file.stem)
    number = int(match[1]) if match else 0
    if 1 <= number <= 325 or 1001 <= number <= 1078:
        return "dev" if number % 2 else "test"
    return "train"


def with_four_labels(record: Record) -> Record:
    kept = [entity for entity in record.entities if entity.label in ("PERSON", "ORG", "GPE", "LOC")]
    return replace(record, entities=tuple(kept))


def sample(_: Assets) -> Splits:
    return {split: read_corpus(ROOT / f"assets/sample/{split}.jsonl") for split in SPLITS}


def wikipedia(assets: Assets) -> list[str]:
    """Unlabelled paragraphs, less those that share 15 characters with UNER's dev or test set."""
    if (ready := assets.folder / "text/wikipedia.txt").is_file():
        return ready.read_text(encoding="utf-8").rstrip("\n").split("\n")

    def stretches(text: str) -> set[str]:
        return {text[start : start + 15] for start in range(len(text) - 14)}

    held_out = set()
    for split in ("dev", "test"):
        for record in read_corpus(assets.get(f"uner/zh_gsdsimp-ud-{split}.iob2")).records:
            held_out |= stretches(record.text)
    paragraphs = [
        " ".join(paragraph["context"].splitlines())
        for part in ("dev", "trial")
        for article in json.loads(assets.get(f"text/cmrc2018_{part}.json").read_bytes())["data"]
        for paragraph in article["paragraphs"]
    ]
    return [paragraph for paragraph in paragraphs if held_out.isdisjoint(stretches(paragraph))]


LABELLED = {
    read.__name__: read for read in (resume, weibo, msra, cluener, uner, youku, chip2020, ontonotes, sample)
}


def prepare(dataset: str, assets: Assets, output: Path) -> None:
    if dataset == "wikipedia":
        paragraphs = wikipedia(assets)
        output.mkdir(parents=True, exist_ok=True)
        (output / "raw.txt").write_text("".join(f"{text}\n" for text in paragraphs), encoding="utf-8")
        print(f"raw: {len(paragraphs):,} paragraphs, {sum(map(len, paragraphs)):,} characters")
        return
    splits = LABELLED[dataset](assets)
    for name, corpus in splits.items():
        print(f"{name}: {corpus.summary()}")
        if name != "train":
            for warning in check_split(splits["train"].records, corpus.records, name=name):
                print(warning)
    for name, corpus in splits.items():
        write_docbin(corpus.records, output / f"{name}.spacy")


def unquoted(argument: str) -> str:
    """On Windows, `spacy project run` leaves the quotation marks around an argument."""
    return argument[1:-1] if re.fullmatch("'.*'", argument) else argument


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", choices=[*LABELLED, "wikipedia"])
    parser.add_argument("--output", type=Path, required=True, help="folder to write to")
    parser.add_argument(
        "--source", default="", help="local folder to read in place of downloads; empty for none"
    )
    parser.add_argument("--downloads", type=Path, default=ROOT / DOWNLOADS, help="where downloads are kept")
    options = parser.parse_args(arguments)
    source = unquoted(options.source)
    assets = Assets(Path(source or options.downloads), may_download=not source)
    try:
        prepare(options.dataset, assets, options.output)
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    main()
