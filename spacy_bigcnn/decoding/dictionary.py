import json
import re
import warnings
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from threading import Lock
from typing import Literal, NamedTuple, Protocol, get_args

import numpy as np

from ..errors import InputError
from ..jit import allocating_kernel
from ..text.folding import Folding
from ..text.texts import Texts
from ..text.trie import Trie
from ..textfiles import read_rows

Mode = Literal["always", "prefer", "block"]
Row = tuple[str, str, Mode]  # term, label, mode

# New terms go to a small index of their own, so adding one does not rebuild that of a million.
_MOST_RECENT = 2_000
_WORD_FOR_LABEL = re.compile(
    r"((entity|ner|ent)[ _]?)?(label|type|tag|category|class)s?"
    r"|(实体|實體)?(标签|类型|类别|分类|標籤|類型|類別|分類)",
    re.I,
)
_CODE = re.compile(r"[A-Z][A-Z0-9_.-]*")  # as most labels are written: ORG, WORK_OF_ART


class Entry(NamedTuple):
    label: str
    mode: Mode


class Owner(Protocol):
    """What a dictionary needs to know of its model, as that is at the moment."""

    labels: tuple[str, ...]

    @property
    def folding(self) -> Folding:
        """Terms are matched in folded text, so they are folded alike."""


class _Index(NamedTuple):
    terms: list[str]
    trie: Trie


class Dictionary:
    """Terms that are always, preferably or never entities. A term matches in any width, letter
    case or script; giving it again replaces its entry.

    :param model: The one whose decoding it constrains.
    """

    def __init__(self, model: Owner) -> None:
        self._model = model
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
        """Never return `term`, or a part of it. It may still be part of a longer entity."""
        self._put([_checked(term, "", "block")])

    def remove(self, term: str) -> None:
        if self._entries.pop(self._fold([term.strip()]).strings()[0], None) is None:
            raise InputError(f"{term!r} is not in the dictionary.")

    def load(self, path: str | Path, *, encoding: str = "utf-8") -> None:
        """Add a file of `term<TAB>label` lines, with `prefer` or `block` in an optional third column.
        If any line is malformed, nothing is added."""

        def parse(number: int, cells: list[str]) -> Row:
            try:
                return _parse(*cells)
            except InputError as error:
                raise InputError(f"{path}, line {number}: {error}") from None

        lines = read_rows(path, encoding)
        if first := next(lines, None):
            rows = [parse(*line) for line in lines]
            known = {*self._model.labels, *self.labels}
            is_header = _is_header(
                first[1], {label for _, label, _ in rows}, known, f"{path}, line {first[0]}"
            )
            self._put(rows if is_header else [parse(*first), *rows])

    @property
    def labels(self) -> set[str]:
        return {entry.label for entry in set(self._entries.values())} - {""}

    def rename_labels(self, renames: Mapping[str, str]) -> None:
        with self._lock:
            renamed = {
                e: e._replace(label=renames.get(e.label, e.label)) for e in set(self._entries.values())
            }
            self._entries = {term: renamed[entry] for term, entry in self._entries.items()}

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

    def __getstate__(self) -> tuple[Owner, bytes]:
        return self._model, self.to_bytes()

    def __setstate__(self, state: tuple[Owner, bytes]) -> None:
        Dictionary.__init__(self, state[0])
        self.from_bytes(state[1])

    def _fold(self, terms: list[str]) -> Texts:
        return self._model.folding(terms)

    def _put(self, rows: Iterable[Row]) -> None:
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


def _is_header(cells: list[str], labels: Collection[str], known: Collection[str], place: str) -> bool:
    """Whether a file's first row names its columns, judged by the `labels` of the rows below it.

    known: the labels that the model and the dictionary have already.
    """
    term, label, mode = (cell.strip() for cell in [*cells, "", ""][:3])
    labels = set(labels) - {""}
    if not label or label in labels or label in known or mode.lower() in get_args(Mode):
        return False
    if _WORD_FOR_LABEL.fullmatch(label):
        return True
    # Two cells in capitals may be `IBM<TAB>ORG`, or as well `KEYWORD<TAB>GROUP`.
    if not labels or (_CODE.fullmatch(label) and not _CODE.fullmatch(term)):
        return False
    if not _CODE.fullmatch(label) and all(map(_CODE.fullmatch, labels)):
        warnings.warn(
            f"{place}: read as a header, since {label!r} is unlike the labels below it.", stacklevel=3
        )
        return True
    raise InputError(
        f"{place}: no other row has the label {label!r}, so this may be a header. "
        "If it is, delete it; if not, put the header term<TAB>label above it."
    )


def _parse(term: str, *rest: str) -> Row:
    if not 1 <= len(rest) <= 2:
        raise InputError("expected a term, a tab and a label.")
    mode = (rest[1].strip().lower() if len(rest) == 2 else "") or "always"
    if mode not in ("always", "prefer", "block"):
        raise InputError(f"the third column may be `prefer` or `block`, not {mode!r}.")
    return _checked(term, rest[0], mode)  # type: ignore[arg-type]


def _checked(term: str, label: str, mode: Mode) -> Row:
    term, label = term.strip(), label.strip()
    if not term or not (label or mode == "block"):
        raise InputError("a dictionary entry needs a term and a label.")
    return term, label, mode


@allocating_kernel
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
