"""Meilisearch's filter expressions, put together so that they stay short."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence

from webmine.search.terms import LEVELS, filter_number

EVERY_PAGE = "generation > 0"
NO_PAGE = "generation < 0"


def all_of(filters: Iterable[str]) -> str:
    return _joined(filters, " AND ", neutral=EVERY_PAGE, decisive=NO_PAGE)


def any_of(filters: Iterable[str]) -> str:
    return _joined(filters, " OR ", neutral=NO_PAGE, decisive=EVERY_PAGE)


def at_least(count: int, filters: Sequence[str]) -> str:
    if count == 1:
        return any_of(filters)
    firsts = range(len(filters) - count + 1)
    return any_of(all_of([filters[at], at_least(count - 1, filters[at + 1 :])]) for at in firsts)


def negated(where: str) -> str:
    return {EVERY_PAGE: NO_PAGE, NO_PAGE: EVERY_PAGE}.get(where) or f"(NOT {where})"


def one_of(name: str, values: Iterable[str]) -> str:
    listed = sorted(values)
    return f"{name} IN {json.dumps(listed, ensure_ascii=False)}" if listed else NO_PAGE


def has_term(term: int, scope: int = 0, lowest: int = 0, highest: int = LEVELS - 1) -> str:
    return f"terms {filter_number(term, scope, lowest)} TO {filter_number(term, scope, highest)}"


def _joined(filters: Iterable[str], operator: str, neutral: str, decisive: str) -> str:
    parts = [each for each in dict.fromkeys(filters) if each != neutral]
    if decisive in parts:
        return decisive
    return f"({operator.join(parts)})" if len(parts) > 1 else next(iter(parts), neutral)
