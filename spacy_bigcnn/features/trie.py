"""Finds words in text without making a Python object for any match.

Aho-Corasick libraries take one to two seconds to build a 350,000-word automaton, which every
process would pay at start-up; this table of edges is built in a few hundredths.
"""

import numpy as np

from ..jit import kernel
from .texts import Texts, to_codes, to_offsets, to_text

_CODE_BITS = 21
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


class Trie:
    """A word's id is its index among the words. Of equal words, the first is the one found."""

    def __init__(self, utf16: np.ndarray, lengths: np.ndarray) -> None:
        # The words themselves are needed only for saving, so they are kept as they are saved.
        self._utf16, self._lengths = utf16, lengths
        words = to_codes(str(utf16.data, "utf-16-le", "surrogatepass")), to_offsets(lengths)
        # Words share prefixes, so a first pass tells how small the table can be.
        n_edges = np.count_nonzero(_build(*words, len(words[0]))[0])
        self._edges, self._ids = _build(*words, int(n_edges))

    @classmethod
    def of(cls, words: Texts) -> "Trie":
        utf16 = np.frombuffer(to_text(words.codes).encode("utf-16-le", "surrogatepass"), np.uint16)
        return cls(utf16, words.lengths.astype(np.min_scalar_type(words.lengths.max(initial=0))))

    def __len__(self) -> int:
        return len(self._lengths)

    def matches(self, texts: Texts) -> np.ndarray:
        """Rows (start, end, id) for every occurrence of every word, by start and then by end."""
        return _match(self._edges, self._ids, texts.codes, texts.offsets)

    def ids(self, words: Texts) -> np.ndarray:
        """The id of each word, or -1."""
        return _look_up(self._edges, self._ids, words.codes, words.offsets)

    def state(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}.utf16": self._utf16, f"{name}.lengths": self._lengths}

    @classmethod
    def from_state(cls, state: dict[str, np.ndarray], name: str) -> "Trie":
        return cls(state[f"{name}.utf16"], state[f"{name}.lengths"])


@kernel
def _slot(edges: np.ndarray, edge: int) -> int:
    """Where `edge` is in the open-addressed table, or the free slot that it would take."""
    scattered = (np.uint64(edge) * _SCATTER) >> np.uint64(32)
    slot = np.int64((scattered * np.uint64(len(edges))) >> np.uint64(32))
    while edges[slot] != edge and edges[slot] != 0:
        slot = slot + 1 if slot + 1 < len(edges) else np.int64(0)
    return slot  # type: ignore[return-value]


@kernel
def _edge(node: int, code: int) -> int:
    """A node is the slot of the edge that leads to it; the root is -1."""
    return (node + 2) << _CODE_BITS | code


@kernel
def _build(codes: np.ndarray, offsets: np.ndarray, n_edges: int) -> tuple[np.ndarray, np.ndarray]:
    edges = np.zeros(n_edges * 3 // 2 + 1, np.int64)
    ids = np.full(len(edges), -1, np.int32)
    for word in range(len(offsets) - 1):
        node = -1
        for i in range(offsets[word], offsets[word + 1]):
            edge = _edge(node, codes[i])
            node = _slot(edges, edge)
            edges[node] = edge
        if node >= 0 and ids[node] < 0:
            ids[node] = word
    return edges, ids


@kernel
def _look_up(edges: np.ndarray, ids: np.ndarray, codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    found = np.full(len(offsets) - 1, -1, np.int64)
    for word in range(len(found)):
        node = -1
        for i in range(offsets[word], offsets[word + 1]):
            node = _slot(edges, _edge(node, codes[i]))
            found[word] = ids[node]
            if edges[node] == 0:
                break
    return found


@kernel
def _match(edges: np.ndarray, ids: np.ndarray, codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    room = 2 * len(codes)
    while True:
        matches = np.empty((room, 3), np.int64)
        count = 0
        for n in range(len(offsets) - 1):
            for start in range(offsets[n], offsets[n + 1]):
                node = -1
                for i in range(start, offsets[n + 1]):
                    node = _slot(edges, _edge(node, codes[i]))
                    if edges[node] == 0:
                        break
                    if ids[node] >= 0:
                        if count < room:
                            matches[count, 0], matches[count, 1], matches[count, 2] = start, i + 1, ids[node]
                        count += 1
        if count <= room:
            return matches[:count]
        room = count
