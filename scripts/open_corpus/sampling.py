"""Which sentences get labelled: the split by document, and how many come from each source."""

import random
from collections.abc import Collection, Iterable, Mapping, Sequence

from opencc import OpenCC

from .sources import key

# Sentences in each round of about 10,000. Short commands and laws repeat themselves, so they get few.
QUOTAS = {
    "voa": 2400,
    "wikipedia_dump": 2400,
    "wikipedia_drcd": 900,
    "xquad": 140,
    "taiwan_md": 1000,
    "tw_transcripts": 500,
    "cn_laws": 300,
    "cn_work_reports": 340,
    "kaiyuanshe": 400,
    "kdconv": 440,
    "crosswoz": 240,
    "massive": 300,
    "commonvoice_cn": 240,
    "commonvoice_tw_hk": 160,
    "ntrex": 240,
}
# Thousands of characters for the teacher to label.
RAW_QUOTAS = {
    "voa": 3500,
    "wikipedia_dump": 3200,
    "wikipedia_drcd": 700,
    "xquad": 30,
    "taiwan_md": 1650,
    "tw_transcripts": 550,
    "cn_laws": 350,
    "cn_work_reports": 350,
    "kaiyuanshe": 150,
    "kdconv": 300,
    "crosswoz": 200,
    "massive": 220,
    "commonvoice_cn": 650,
    "commonvoice_tw_hk": 150,
    "ntrex": 110,
}
HELD_OUT_SHARE = 0.05  # of the documents, for each of dev and test
HELD_OUT_QUOTA = 0.15  # of a round's sentences, for each of dev and test
_SHARED_RUN = 15  # characters in common that make a sentence a copy of another
_SIMPLIFY = OpenCC("t2s").convert


def split_documents(documents: Iterable[tuple[str, list[str]]]) -> dict[str, list[str]]:
    """Sentences by split. The name decides, so an article is on one side in both scripts and all sources."""
    ranked = [(int(key(_SIMPLIFY(name)), 16) / 16**12, sentences) for name, sentences in documents]
    ranks = [rank for rank, _ in ranked]
    dev_below, test_above = max(HELD_OUT_SHARE, min(ranks)), min(1 - HELD_OUT_SHARE, max(ranks))
    splits: dict[str, list[str]] = {"train": [], "dev": [], "test": []}
    for rank, sentences in ranked:
        splits["dev" if rank <= dev_below else "test" if rank >= test_above else "train"] += sentences
    return splits


def draw(pools: Mapping[str, Sequence[str]], share: float, taken: Collection[str] = ()) -> list[str]:
    """`share` of each source's quota, at random. What a small source lacks, a larger one makes up."""
    drawn: dict[str, None] = {}
    due = 0
    for source, pool in sorted(pools.items(), key=lambda item: len(item[1])):
        free = sorted(sentence for sentence in set(pool) if sentence not in taken and sentence not in drawn)
        due += round(share * QUOTAS[source])
        drawn |= dict.fromkeys(random.Random(0).sample(free, min(due - len(drawn), len(free))))
    return list(drawn)


def draw_raw(pools: Mapping[str, Sequence[str]]) -> list[str]:
    """Each source's raw quota. In the order of the keys, so that any stretch of it is a fair sample."""
    drawn = set()
    for source, pool in pools.items():
        left = 1000 * RAW_QUOTAS[source]
        for sentence in sorted(set(pool) - drawn, key=key):
            if left > 0:
                drawn.add(sentence)
                left -= len(sentence)
    return sorted(drawn, key=key)


def without_copies(sentences: Iterable[str], held_out: Iterable[str]) -> list[str]:
    """News repeats its paragraphs from day to day, so a split by document is not enough."""
    runs = {run for sentence in held_out for run in _runs(sentence)}
    return [sentence for sentence in sentences if runs.isdisjoint(_runs(sentence))]


def _runs(sentence: str) -> list[str]:
    text = _SIMPLIFY(sentence)
    return [text[start : start + _SHARED_RUN] for start in range(max(len(text) - _SHARED_RUN, 0) + 1)]
