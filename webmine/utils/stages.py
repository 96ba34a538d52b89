"""Work that pauses between its stages, so that many pages can go through each stage together."""

from __future__ import annotations

from collections.abc import Generator
from typing import TypeVar

_T = TypeVar("_T")

Staged = Generator[None, None, _T]
"""Yields after each stage, and returns the result."""


def run_through(stages: Staged[_T]) -> _T:
    try:
        while True:
            next(stages)
    except StopIteration as end:
        result: _T = end.value
        return result
