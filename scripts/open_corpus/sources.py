"""The openly licensed text: where it is pinned, and how its files become documents and sentences."""

import hashlib
import html
import io
import json
import lzma
import re
import subprocess
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from spacy_bigcnn.errors import InputError

Files = dict[str, bytes]
Documents = Iterator[tuple[str, str]]  # a name, and a text with a paragraph a line

SHORTEST, LONGEST = 4, 200
_SENTENCE = re.compile(r"[^。！？\n]+[。！？]*[”’」』）)]*")
_CHINESE = re.compile("[\u4e00-\u9fff]")
_AGENCY_CREDIT = re.compile("(本文|本报道)[^。<]{0,30}(路透|美联|法新)")


class Pin(NamedTuple):
    repository: str  # on GitHub
    commit: str
    paths: str  # git pathspecs, parted by spaces


class Source(NamedTuple):
    read: Callable[[Files], Documents]
    pins: list[Pin]


def key(sentence: str) -> str:
    """What the labels are filed under, in place of the sentence."""
    return hashlib.blake2b(sentence.encode(), digest_size=6).hexdigest()


def sentences(text: str) -> list[str]:
    stripped = (sentence.strip() for sentence in _SENTENCE.findall(text))
    return [s for s in stripped if SHORTEST <= len(s) <= LONGEST and _CHINESE.search(s)]


def read_extract(name: str, folder: Path) -> list[str]:
    """The distinct sentences of a local `NAME.txt.xz`, which has a paragraph a line."""
    return list(dict.fromkeys(sentences(lzma.decompress((folder / f"{name}.txt.xz").read_bytes()).decode())))


def read_documents(name: str, clones: Path) -> Documents:
    """From the pinned commits, which are fetched into `clones` unless they are there."""
    for pin in SOURCES[name].pins:
        yield from SOURCES[name].read(_files(pin, clones / pin.repository))


def _files(pin: Pin, clone: Path) -> Files:
    def git(*arguments: str) -> subprocess.CompletedProcess:
        return subprocess.run(["git", "-C", clone, *arguments], capture_output=True)

    if not clone.exists():
        clone.mkdir(parents=True)
        git("init", "--bare")
    url = f"https://github.com/{pin.repository}"
    if git("cat-file", "-e", pin.commit).returncode and git("fetch", "--depth=1", url, pin.commit).returncode:
        raise InputError(
            f"Could not fetch {pin.commit} from {url}; try again, or give a folder with --source"
        )
    archive = git("archive", pin.commit, *pin.paths.split())
    archive.check_returncode()
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        return {member.name: tar.extractfile(member).read() for member in tar if member.isfile()}


def _voa(files: Files) -> Documents:
    """The broadcaster's own work only: an article that credits an agency is not in the public domain."""
    for content in files.values():
        page = content.decode(errors="replace")
        address = re.search(r"^from: https://www\.voachinese\.com/\S*?(\d+)\.html", page, re.MULTILINE)
        if address and not _AGENCY_CREDIT.search(page):
            paragraphs = "\n".join(re.findall("<p>(.*?)</p>", page, re.DOTALL))
            yield address[1], html.unescape(re.sub("<[^>]*>", "", paragraphs))


def _json_lines(field: str) -> Callable[[Files], Documents]:
    def read(files: Files) -> Documents:
        for content in files.values():
            yield from ((item["title"], item[field]) for item in map(json.loads, content.splitlines()))

    return read


def _squad(files: Files) -> Documents:
    for content in files.values():
        for article in json.loads(content)["data"]:
            yield article["title"], "\n".join(paragraph["context"] for paragraph in article["paragraphs"])


def _markdown(files: Files) -> Documents:
    for path, content in files.items():
        text = re.sub(r"\A---\n.*?\n---\n", "", content.decode().replace("\r", ""), flags=re.DOTALL)
        text = re.sub(r"!?\[([^\]]*)\]\([^)]*\)", r"\1", re.sub(r"\[\^\w+\]", "", text))
        yield path, re.sub(r"^[#>*\- ]+|\*\*|`|<[^>]*>", "", text, flags=re.MULTILINE)


def _lines(files: Files) -> Documents:
    for content in files.values():
        yield from ((line, line) for line in content.decode().splitlines())


def _kdconv(files: Files) -> Documents:
    for content in files.values():
        for talk in json.loads(content):
            yield talk["name"], "\n".join(turn["message"] for turn in talk["messages"])


def _crosswoz(files: Files) -> Documents:
    for path, content in files.items():
        for name, talk in json.loads(zipfile.ZipFile(io.BytesIO(content)).read(Path(path).stem)).items():
            yield name, "\n".join(turn["content"] for turn in talk["messages"])


def _massive(files: Files) -> Documents:
    """A row is named by its number, so that a command's two translations are one document."""
    for content in files.values():
        sheet = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml").decode()
        for row in re.findall("<row .*?</row>", sheet):
            number, command = re.findall("<t[^>]*>(.*?)</t>", row)[:2]
            yield number, html.unescape(command)


def _ntrex(files: Files) -> Documents:
    names = files.pop("DOCUMENT_IDS.tsv").decode().splitlines()
    for content in files.values():
        yield from zip(names, content.decode().splitlines())


def _voice(paths: str) -> Source:
    return Source(_lines, [Pin("mozilla/voice-web", "e0bfbc4be9eb6a97f7dd92eb938200f09f04ba96", paths)])


def _one(read: Callable[[Files], Documents], repository: str, commit: str, paths: str) -> Source:
    return Source(read, [Pin(repository, commit, paths)])


SOURCES = {
    "voa": _one(
        _voa, "NodeBE4/news-beyond-wall", "1032e17750f104e31ff94603924abcca6caf8c73", "archived _posts"
    ),
    "wikipedia_dump": Source(
        _json_lines("text"),
        [
            Pin("Cao1014/Chinese_Wiki_GPT2", "3a11a67fcba456fb0605a478f7e4804bd05f94d5", "data/wiki_zh/AA"),
            Pin("KazuhiraDZ/NLP-Learning", "5f02ac2d39d9a3daf2f2ccf8605133471ae89f6c", "wiki_00"),
        ],
    ),
    "wikipedia_drcd": _one(
        _squad, "DRCKnowledgeTeam/DRCD", "b944790de5af02c5fbb7cd9cb1473d27d169eebf", "*dev.json *test.json"
    ),
    "xquad": _one(
        _squad, "google-deepmind/xquad", "7d30520c717524000f0d9d2f9c10a069acd9d285", "xquad.zh.json"
    ),
    "commonvoice_cn": _voice("server/data/zh-CN"),
    "commonvoice_tw_hk": _voice("server/data/zh-TW server/data/zh-HK"),
    "taiwan_md": _one(
        _markdown, "frank890417/taiwan-md", "5459d7f601ddf77201af40bcad0a8351457d94c7", "knowledge/[A-Z]*.md"
    ),
    "tw_transcripts": _one(
        _markdown, "audreyt/transcript", "5bc190c14deb591ed8d89e524cec851bb66ab6e7", "20*.md"
    ),
    "cn_laws": _one(_markdown, "LawRefBook/Laws", "2f4c5c23716267af9dbebbbbd6cbbf732b101981", "*/*.md"),
    "cn_work_reports": _one(
        _json_lines("content"),
        "aldohemsn/chinese-political-corpora",
        "99bc4b01d11c2b884a83ecc8f966d97e17cd450e",
        "government_work_reports.jsonl",
    ),
    "kaiyuanshe": Source(
        _markdown,
        [
            Pin(f"kaiyuanshe/{year}-China-Open-Source-Report", commit, ":(glob)*.md")
            for year, commit in [
                (2023, "78480318d744a8f945306a3754791bad55968e99"),
                (2024, "8e53aff3b0b5d19d028c6b5652b78f4950fee64b"),
            ]
        ],
    ),
    "kdconv": _one(
        _kdconv,
        "thu-coai/KdConv",
        "653db76432de09a004ba708a68f8bbd5500e6bec",
        "data/*/dev.json data/*/test.json",
    ),
    "crosswoz": _one(
        _crosswoz,
        "thu-coai/CrossWOZ",
        "df82c9fdff91b9b130f2d6b89110d3870ba6260e",
        "data/crosswoz/val.json.zip data/crosswoz/test.json.zip",
    ),
    "massive": _one(
        _massive, "bujo-eayn/MASSIVE", "6e20d4e384751713991bf52c394c31afab296ea3", "output/*zh-*"
    ),
    "ntrex": _one(
        _ntrex,
        "MicrosoftTranslator/NTREX",
        "8561f6a622db9edad1217683e5c83daefd8bb2bf",
        "DOCUMENT_IDS.tsv NTREX-128/*ref.zho-*",
    ),
}
