"""Finds words in text without making a Python object for any match.

Aho-Corasick libraries take one to two seconds to build a 350,000-word automaton, which every
process would pay at start-up; this table of edges is built in a few hundredths.
"""

import numpy as np

from ..jit import allocating_kernel, helper, kernel
from .texts import Texts, to_codes, to_offsets, to_text

_CODE_BITS = 21
_UTF16 = "utf-16-le", "surrogatepass"
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Trie:
    """A prefix tree of words, stored as a hash table of its edges.

    :param words: A word's id is its index here. Of equal words, the first is the one found.
    """

    def __init__(self, words: Texts) -> None:
        # Words share prefixes, so a first pass tells how small the table can be.
        n_edges = np.count_nonzero(_build(words, len(words.codes))[0])
        self._edges, self._ids = _build(words, int(n_edges))
        self._n_words = len(words)

    def __len__(self) -> int:
        return self._n_words

    def matches(self, texts: Texts) -> np.ndarray:
        """Rows (start, end, id) for every occurrence of every word in `texts`, by start and then by end.

        Start and end are positions in `texts.codes`.
        """
        matches = np.empty((2 * len(texts.codes), 3), np.int64)
        while (count := _match(self._edges, self._ids, texts.codes, texts.offsets, matches)) > len(matches):
            matches = np.empty((count, 3), np.int64)
        return matches[:count]

    def ids(self, words: Texts) -> np.ndarray:
        """The id of each of the `words`, or -1 for one that is not in the trie."""
        return _look_up(self._edges, self._ids, words.codes, words.offsets)

    def state(self, name: str) -> dict[str, np.ndarray]:
        """The words as arrays to save, under keys that start with `name`.

        They are recovered from the table, so that no second copy is kept in memory. A duplicate word comes
        back empty, which keeps the ids of the others.
        """
        words = Texts(*_recover_words(self._edges, self._ids, self._n_words))
        return {
            f"{name}.utf16": np.frombuffer(to_text(words.codes).encode(*_UTF16), np.uint16),
            f"{name}.lengths": words.lengths.astype(np.min_scalar_type(words.lengths.max(initial=0))),
        }

    @classmethod
    def from_state(cls, state: dict[str, np.ndarray], name: str) -> "Trie":
        """Rebuild the trie from the arrays that `state` holds under `name`."""
        text = str(state[f"{name}.utf16"].data, *_UTF16)
        return cls(Texts(to_codes(text), to_offsets(state[f"{name}.lengths"])))


@helper
def _slot(edges: np.ndarray, edge: int) -> int:
    """Where `edge` is in the open-addressed table, or the free slot that it would take."""
    hashed = (np.uint64(edge) * _HASH_MULTIPLIER) >> np.uint64(32)
    slot = np.int64((hashed * np.uint64(len(edges))) >> np.uint64(32))
    while edges[slot] != edge and edges[slot] != 0:
        slot = slot + 1 if slot + 1 < len(edges) else np.int64(0)
    return slot  # type: ignore[return-value]


@helper
def _edge(node: int, code: int) -> int:
    """The nonzero key of the edge from `node` by the character `code`.

    A node is identified by the slot of the edge that leads to it, and the root by -1.
    """
    return (node + 2) << _CODE_BITS | code


def _build(words: Texts, n_edges: int) -> tuple[np.ndarray, np.ndarray]:
    """A table with room for `n_edges`: each slot's edge key, and the id of the word that ends there or -1."""
    edges = np.zeros(n_edges * 3 // 2 + 1, np.int64)
    ids = np.full(len(edges), -1, np.int32)
    _insert(edges, ids, words.codes, words.offsets)
    return edges, ids


@kernel
def _insert(edges: np.ndarray, ids: np.ndarray, codes: np.ndarray, offsets: np.ndarray) -> None:
    for word in range(len(offsets) - 1):
        node = -1
        for i in range(offsets[word], offsets[word + 1]):
            edge = _edge(node, codes[i])
            node = _slot(edges, edge)
            edges[node] = edge
        if node >= 0 and ids[node] < 0:
            ids[node] = word


@allocating_kernel
def _recover_words(edges: np.ndarray, ids: np.ndarray, n_words: int) -> tuple[np.ndarray, np.ndarray]:
    """Each word's codes and offset, by walking from its last edge up to the root."""
    ends = np.flatnonzero(ids >= 0)
    lengths = np.zeros(n_words + 1, np.int64)
    for end in ends:
        node = end
        while node >= 0:
            lengths[ids[end] + 1] += 1
            node = (edges[node] >> _CODE_BITS) - 2
    offsets = np.cumsum(lengths)
    codes = np.empty(offsets[-1], np.int32)
    for end in ends:
        node = end
        for i in range(offsets[ids[end] + 1] - 1, offsets[ids[end]] - 1, -1):
            codes[i] = edges[node] & ((1 << _CODE_BITS) - 1)
            node = (edges[node] >> _CODE_BITS) - 2
    return codes, offsets


@allocating_kernel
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
def _match(
    edges: np.ndarray, ids: np.ndarray, codes: np.ndarray, offsets: np.ndarray, matches: np.ndarray
) -> int:
    """Write as many matches as fit, and return how many there are."""
    count = 0
    for n in range(len(offsets) - 1):
        for start in range(offsets[n], offsets[n + 1]):
            node = -1
            for i in range(start, offsets[n + 1]):
                node = _slot(edges, _edge(node, codes[i]))
                if edges[node] == 0:
                    break
                if ids[node] >= 0:
                    if count < len(matches):
                        matches[count, 0], matches[count, 1], matches[count, 2] = start, i + 1, ids[node]
                    count += 1
    return count
