"""The user's dictionary: terms that are always, preferably or never entities, and where they occur."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from threading import Lock
from typing import NamedTuple, Protocol

import numpy as np

from ..errors import InputError
from ..jit import allocating_kernel
from ..text.folding import Folding
from ..text.texts import Texts, to_codes, to_text
from ..text.trie import Trie
from .dictionary_file import Mode, Row, checked_row, read_entries

# Up to this many new terms go to a small second index, so that adding one does not rebuild a large one.
_MOST_RECENT = 2_000


class Entry(NamedTuple):
    """What the dictionary says about a term. A blocked term needs no label."""

    label: str
    mode: Mode


type Matches = tuple[np.ndarray, list[Entry]]
"""Rows (start, end) in a batch of texts, in order of precedence, and the entry of each."""


def furthest_ends(n_chars: int, spans: np.ndarray) -> np.ndarray:
    """For each of `n_chars` characters, the furthest end of the `spans` that start there or earlier."""
    ends = np.zeros(n_chars, np.int64)
    np.maximum.at(ends, spans[:, 0], spans[:, 1])
    return np.maximum.accumulate(ends)


class Owner(Protocol):
    """The model that a dictionary belongs to. Its labels and folding may change, so they are not copied."""

    labels: tuple[str, ...]

    @property
    def folding(self) -> Folding:
        """The folding of the model's texts, which terms must go through too."""


class Dictionary:
    """Terms that are always, preferably or never entities. Giving a term again replaces its entry.

    A term matches in any width or script and, unless it is case-sensitive, in any letter case. A term
    may have entries of both kinds; where both match, the case-sensitive one applies.

    :param model: The one whose decoding it constrains.
    """

    def __init__(self, model: Owner) -> None:
        self._model = model
        self._any_case, self._exact_case = _Table(), _Table()

    def __len__(self) -> int:
        return len(self._any_case.entries) + len(self._exact_case.entries)

    def __contains__(self, term: str) -> bool:
        """Whether an entry matches `term` as it is written."""
        places = (self._place(term, case_sensitive) for case_sensitive in (False, True))
        return any(key in table.entries for table, key in places)

    def add(self, term: str, label: str, *, prefer: bool = False, case_sensitive: bool = False) -> None:
        """Make `term` an entity wherever it occurs.

        :param prefer: Only where the model gives that span some probability of being an entity.
        :param case_sensitive: Only with the capitals and small letters that `term` has.
        """
        self._put([checked_row(term, label, "prefer" if prefer else "always", case_sensitive)])

    def block(self, term: str, *, case_sensitive: bool = False) -> None:
        """Never return `term`, or a part of it. It may still be part of a longer entity.

        :param case_sensitive: Only with the capitals and small letters that `term` has.
        """
        self._put([checked_row(term, "", "block", case_sensitive)])

    def remove(self, term: str, *, case_sensitive: bool = False) -> None:
        """Delete the entry of `term`, whether it was added or blocked.

        :param case_sensitive: As it was given when the entry was made.
        """
        table, key = self._place(term, case_sensitive)
        if table.entries.pop(key, None) is None:
            hint = f" with case_sensitive={case_sensitive}; pass {not case_sensitive}" if term in self else ""
            raise InputError(f"{term!r} is not in the dictionary{hint}.")

    def load(self, path: str | Path, *, encoding: str = "utf-8") -> None:
        """Add a file of `term<TAB>label` lines. If any line is malformed, nothing is added.

        After the label may come `prefer` or `block`, and `case-sensitive`, in one column or two.
        """
        self._put(read_entries(path, encoding, {*self._model.labels, *self.labels}))

    @property
    def labels(self) -> set[str]:
        """The labels that the entries use."""
        entries = {*self._any_case.entries.values(), *self._exact_case.entries.values()}
        return {entry.label for entry in entries} - {""}

    def rename_labels(self, renames: Mapping[str, str]) -> None:
        """Change the entries' labels. `renames` maps old names to new ones."""
        for table in (self._any_case, self._exact_case):
            table.rename_labels(renames)

    def matches(self, texts: Texts) -> Matches:
        """Rows (start, end) in the folded `texts`, longest first and then leftmost, and their entries."""
        spans, entries = self._any_case.matches(texts, texts, self._model.folding)
        if self._exact_case.entries:
            exact, own = self._exact_case.matches(_with_capitals(texts), texts, self._fold_keeping_case)
            spans, entries = np.concatenate([exact, spans]), own + entries
        order = np.lexsort((spans[:, 0], spans[:, 0] - spans[:, 1]))
        # Of equal spans only the first is kept. The sort is stable, so that is the case-sensitive one.
        order = order[np.diff(spans[order], axis=0, prepend=-1).any(axis=1)]
        return spans[order], [entries[n] for n in order.tolist()]

    def to_bytes(self) -> bytes:
        """The content of `dictionary.json`: the folded terms, grouped by their entry."""
        rows = []
        for table, marks in ((self._any_case, {}), (self._exact_case, {"case_sensitive": True})):
            groups: dict[Entry, list[str]] = {}
            for term, entry in table.entries.items():
                groups.setdefault(entry, []).append(term)
            rows += [{**entry._asdict(), **marks, "terms": terms} for entry, terms in groups.items()]
        return json.dumps(rows, ensure_ascii=False).encode()

    def from_bytes(self, data: bytes) -> None:
        """Replace all entries with those that `to_bytes` wrote."""
        any_case, exact_case = _Table(), _Table()
        for group in json.loads(data):
            table = exact_case if group.get("case_sensitive") else any_case
            table.update(dict.fromkeys(group["terms"], Entry(group["label"], group["mode"])))
        self._any_case, self._exact_case = any_case, exact_case

    def __getstate__(self) -> tuple[Owner, bytes]:
        return self._model, self.to_bytes()

    def __setstate__(self, state: tuple[Owner, bytes]) -> None:
        Dictionary.__init__(self, state[0])
        self.from_bytes(state[1])

    def _fold_keeping_case(self, terms: Sequence[str]) -> Texts:
        return _with_capitals(self._model.folding(terms))

    def _place(self, term: str, case_sensitive: bool) -> tuple["_Table", str]:
        """The table that would hold the entry of `term`, and its key there."""
        (key,) = self._keys([term.strip()], case_sensitive)
        return self._exact_case if case_sensitive and _has_case(key) else self._any_case, key

    def _keys(self, terms: Sequence[str], case_sensitive: bool) -> list[str]:
        return (self._fold_keeping_case if case_sensitive else self._model.folding)(terms).strings()

    def _put(self, rows: Sequence[Row]) -> None:
        shared = {key: Entry(*key) for key in {row[1:3] for row in rows}}
        any_case: dict[str, Entry] = {}
        exact_case: dict[str, Entry] = {}
        # Each kind of term is folded in one call, and the keys are then taken in the order of the rows.
        keys = iter(self._keys([row[0] for row in rows if not row[3]], case_sensitive=False))
        exact_keys = iter(self._keys([row[0] for row in rows if row[3]], case_sensitive=True))
        for _, label, mode, case_sensitive in rows:
            key = next(exact_keys if case_sensitive else keys)
            (exact_case if case_sensitive and _has_case(key) else any_case)[key] = shared[label, mode]
        self._any_case.update(any_case)
        self._exact_case.update(exact_case)


class _Index(NamedTuple):
    terms: list[str]
    trie: Trie


class _Table:
    """Entries by folded term, and the tries that find those terms. The tries are built on first use."""

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self._indexes: list[_Index] = []
        self._unindexed: list[str] = []
        self._lock = Lock()

    def update(self, entries: Mapping[str, Entry]) -> None:
        with self._lock:
            self.entries.update(entries)
            self._unindexed += entries

    def rename_labels(self, renames: Mapping[str, str]) -> None:
        with self._lock:
            renamed = {e: e._replace(label=renames.get(e.label, e.label)) for e in set(self.entries.values())}
            self.entries = {term: renamed[entry] for term, entry in self.entries.items()}

    def matches(self, texts: Texts, lowercase: Texts, fold: Callable[[Sequence[str]], Texts]) -> Matches:
        """Rows (start, end) of the terms in `texts`, and their entries.

        :param lowercase: The same texts fully folded, in which the edges of words are found.
        :param fold: Folds terms as `texts` were folded.
        """
        spans, entries = [np.empty((0, 2), np.int64)], []
        for terms, trie in self._current_indexes(fold):
            matches = trie.matches(texts)
            matches = matches[_at_word_edges(matches, lowercase.codes, lowercase.offsets)]
            spans.append(matches[:, :2])
            entries += [self.entries.get(terms[term]) for term in matches[:, 2].tolist()]
        # A removed term stays in its index, and has no entry.
        is_current = np.array([entry is not None for entry in entries], bool)
        return np.concatenate(spans)[is_current], [entry for entry in entries if entry]

    def _current_indexes(self, fold: Callable[[Sequence[str]], Texts]) -> list[_Index]:
        with self._lock:
            if self._unindexed:
                settled = self._indexes[:1]
                terms = [term for index in self._indexes[1:] for term in index.terms] + self._unindexed
                if len(terms) > _MOST_RECENT:
                    settled, terms = [], list(self.entries)
                self._indexes, self._unindexed = [*settled, _Index(terms, Trie(fold(terms)))], []
            return self._indexes


def _has_case(term: str) -> bool:
    """Whether `term` has a letter with two cases. If not, its two kinds of entry are one and the same."""
    return term.lower() != term.upper()


def _with_capitals(folded: Texts) -> Texts:
    """The `folded` texts with their capitals restored. Width and script stay folded: Ｕ becomes U."""
    changed = np.flatnonzero(folded.codes != folded.unfolded)
    originals, first, which = np.unique(folded.unfolded[changed], return_index=True, return_inverse=True)
    restored = [
        # The capital of ß is ẞ, for which `upper` gives two letters.
        (new.upper() if len(new.upper()) == 1 else old) if old.isupper() else new
        for old, new in zip(to_text(originals), to_text(folded.codes[changed[first]]))
    ]
    codes = folded.codes.copy()
    codes[changed] = to_codes("".join(restored))[which]
    return Texts(codes, folded.offsets)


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
