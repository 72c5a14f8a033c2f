"""Grouping a stream into batches, and working on several at once."""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any


def batches_by_size[Item](
    items: Iterable[Item], budget: int, *, size: Callable[[Any], int] = len, most_items: float = math.inf
) -> Iterator[list[Item]]:
    """Group consecutive `items` into lists.

    :param budget: A batch ends with the item that brings its total size to this or more.
    :param size: Measures an item.
    :param most_items: A batch also ends once it has this many.
    """
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size(item) or 1  # So that a stream of empty texts fills batches too.
        if total >= budget or len(batch) >= most_items:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], n_threads: int
) -> Iterator[Result]:
    """Apply `function` to `items` on `n_threads` threads, and yield the results in order.

    It reads only a few items ahead, so `items` may be an endless stream.
    """
    with ThreadPoolExecutor(n_threads) as pool:
        yield from pool.map(function, items, buffersize=2 * n_threads)
