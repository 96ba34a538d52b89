"""Helpers for iterables."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

_T = TypeVar("_T")


def batched(items: Iterable[_T], size: int = 1000) -> Iterator[list[_T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def prefetched(batches: Iterable[_T]) -> Iterator[_T]:
    """Yield the batches, each made in another thread while the one before it is used."""
    iterator = iter(batches)
    with ThreadPoolExecutor(1) as pool:
        ahead = pool.submit(list, islice(iterator, 1))
        while made := ahead.result():
            ahead = pool.submit(list, islice(iterator, 1))
            yield made[0]
