import json
import re
from collections.abc import Iterable
from pathlib import Path
from threading import Lock
from typing import Literal, NamedTuple

import numpy as np

from ..errors import InputError
from ..features.folding import Folding, standard_folding
from ..features.texts import Texts
from ..features.trie import Trie
from ..jit import kernel
from ..textfiles import read_rows

Mode = Literal["always", "prefer", "block"]

# New terms go to a small index of their own, so adding one does not rebuild that of a million.
_MOST_RECENT = 2_000
_HEADER = re.compile(
    r"(term|word|text|name|entity|词|词语|词条|名称|实体)\t(label|type|tag|标签|类型|类别)", re.I
)


class Entry(NamedTuple):
    label: str
    mode: Mode


class _Index(NamedTuple):
    terms: list[str]
    trie: Trie


class Dictionary:
    """Terms that are always, preferably or never entities. A term matches in any width, letter
    case or script; giving it again replaces its entry."""

    def __init__(self) -> None:
        self.folding: Folding | None = None  # the model's, once there is one
        self._entries: dict[str, Entry] = {}
        self._indexes: list[_Index] = []
        self._unindexed: list[str] = []
        self._lock = Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, term: str) -> bool:
        return self._fold([term.strip()]).strings()[0] in self._entries

    def add(self, term: str, label: str, *, prefer: bool = False) -> None:
        """Make `term` an entity wherever it occurs or, with `prefer`, where the model half agrees."""
        self._put([_checked(term, label, "prefer" if prefer else "always")])

    def block(self, term: str) -> None:
        """Never return `term` by itself. It may still be part of a longer entity."""
        self._put([_checked(term, "", "block")])

    def remove(self, term: str) -> None:
        if self._entries.pop(self._fold([term.strip()]).strings()[0], None) is None:
            raise InputError(f"{term!r} is not in the dictionary.")

    def load(self, path: str | Path, *, encoding: str = "utf-8") -> None:
        """Add a file of `term<TAB>label` lines, with `prefer` or `block` in an optional third column.
        If any line is malformed, nothing is added."""
        rows: list[tuple[str, str, Mode]] = []
        for number, cells in read_rows(path, encoding):
            if rows or not _HEADER.fullmatch("\t".join(cells[:2])):
                try:
                    rows.append(_parse(*cells))
                except InputError as error:
                    raise InputError(f"{path}, line {number}: {error}") from None
        self._put(rows)

    def matches(self, texts: Texts) -> tuple[np.ndarray, list[Entry]]:
        """Rows (start, end), longest first, and their entries."""
        spans, entries = [np.empty((0, 2), np.int64)], []
        for terms, trie in self._current_indexes():
            matches = trie.matches(texts)
            matches = matches[_at_word_edges(matches, texts.codes, texts.offsets)]
            spans.append(matches[:, :2])
            entries += [self._entries.get(terms[term]) for term in matches[:, 2].tolist()]
        found = np.concatenate(spans)
        order = np.lexsort((found[:, 0], found[:, 0] - found[:, 1])).tolist()
        order = [n for n in order if entries[n]]  # A removed term stays in its index.
        return found[order], [entry for n in order if (entry := entries[n])]

    def to_bytes(self) -> bytes:
        groups: dict[Entry, list[str]] = {}
        for term, entry in self._entries.items():
            groups.setdefault(entry, []).append(term)
        rows = [{**entry._asdict(), "terms": terms} for entry, terms in groups.items()]
        return json.dumps(rows, ensure_ascii=False).encode()

    def from_bytes(self, data: bytes) -> None:
        entries: dict[str, Entry] = {}
        for group in json.loads(data):
            entries |= dict.fromkeys(group["terms"], Entry(group["label"], group["mode"]))
        with self._lock:
            self._entries, self._indexes, self._unindexed = entries, [], list(entries)

    def __getstate__(self) -> tuple[Folding | None, bytes]:
        return self.folding, self.to_bytes()

    def __setstate__(self, state: tuple[Folding | None, bytes]) -> None:
        Dictionary.__init__(self)
        self.folding = state[0]
        self.from_bytes(state[1])

    def _fold(self, terms: list[str]) -> Texts:
        return (self.folding or standard_folding())(terms)

    def _put(self, rows: Iterable[tuple[str, str, Mode]]) -> None:
        rows = list(rows)
        terms = self._fold([term for term, _, _ in rows]).strings()
        shared = {key: Entry(*key) for key in {row[1:] for row in rows}}
        with self._lock:
            self._entries.update(zip(terms, (shared[row[1:]] for row in rows)))
            self._unindexed += terms

    def _current_indexes(self) -> list[_Index]:
        with self._lock:
            if self._unindexed:
                settled = self._indexes[:1]
                terms = [term for index in self._indexes[1:] for term in index.terms] + self._unindexed
                if len(terms) > _MOST_RECENT:
                    settled, terms = [], list(self._entries)
                self._indexes, self._unindexed = [*settled, _Index(terms, Trie(self._fold(terms)))], []
            return self._indexes


def _parse(term: str, *rest: str) -> tuple[str, str, Mode]:
    if not 1 <= len(rest) <= 2:
        raise InputError("expected a term, a tab and a label.")
    mode = (rest[1].strip().lower() if len(rest) == 2 else "") or "always"
    if mode not in ("always", "prefer", "block"):
        raise InputError(f"the third column may be `prefer` or `block`, not {mode!r}.")
    return _checked(term, rest[0], mode)  # type: ignore[arg-type]


def _checked(term: str, label: str, mode: Mode) -> tuple[str, str, Mode]:
    term, label = term.strip(), label.strip()
    if not term or not (label or mode == "block"):
        raise InputError("a dictionary entry needs a term and a label.")
    return term, label, mode


@kernel
def _at_word_edges(matches: np.ndarray, codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Whether each match cuts no run of Latin letters, and none of digits: "ai" is not in "mail"."""
    runs = np.zeros(len(codes), np.int8)
    for i in range(len(codes)):
        runs[i] = 1 if 97 <= codes[i] <= 122 else 2 if 48 <= codes[i] <= 57 else 0
    is_edge = np.ones(len(codes) + 1, np.bool_)
    for n in range(len(offsets) - 1):
        for i in range(offsets[n] + 1, offsets[n + 1]):
            is_edge[i] = runs[i] == 0 or runs[i] != runs[i - 1]
    whole = np.empty(len(matches), np.bool_)
    for n in range(len(matches)):
        whole[n] = is_edge[matches[n, 0]] and is_edge[matches[n, 1]]
    return whole
