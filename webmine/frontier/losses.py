"""The guard against mass loss: which answers would cost a stored page, and when to believe them.

A loss is never applied when it is seen. It is held until the run ends and then judged with the
host's other losses, by their effect alone.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from webmine.models import Page

_WORD = re.compile(r"[^\W\d_]+")
# Enough of a text to tell whether it is still the same page.
_CHARACTERS_COMPARED = 20_000
_FEWEST_ALIKE = 3
_GROUPS_COMPARED = 20
# What a held loss leaves as it was in the URL's record, so that the page can simply carry on.
_DEFERRED = (
    *("stored", "signature", "etag", "last_modified", "body_visit", "body_digest"),
    *("changed_at", "interval", "due"),
)


class Loss(StrEnum):
    """What an answer would do to a stored page."""

    REMOVED = "removed"
    EXCLUDED = "excluded"
    BLANKED = "blanked"
    REPLACED = "replaced"
    """Another text. That is a loss only if other pages got a like one."""
    RETITLED = "retitled"
    """Another title. That is a loss only if other pages got the same one."""
    TARGET = "target"
    """A new page that a held redirect leads to. It shares that redirect's fate."""


class HeldLoss(NamedTuple):
    """A loss that waits in a URL's record."""

    kind: str
    answer: str
    """What the site answered, for the user."""
    reason: str | None
    since: datetime
    """When the site first gave this kind of answer."""
    at: datetime
    deferred: dict[str, Any]
    """The changes to the record that applying it makes."""
    kept: bool = False
    """It was judged part of a mass loss, so only another response can have it applied."""

    def has_lasted(self, seconds: float) -> bool:
        return (self.at - self.since).total_seconds() >= seconds


def loss_of(old: Page, new: Page) -> Loss | None:
    """Return what replacing a stored page may lose, or None if it was merely edited."""
    if old.excluded:
        return None
    if new.excluded:
        return Loss.EXCLUDED
    before, after = words(old.text), words(new.text)
    if 2 * len(before & after) < len(before):
        return Loss.BLANKED if 5 * len(after) <= len(before) else Loss.REPLACED
    return Loss.RETITLED if new.title != old.title else None


def words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text[:_CHARACTERS_COMPARED].lower()))


def hold(
    changes: Mapping[str, Any], kind: str, answer: str, now: datetime, earlier: HeldLoss | None
) -> dict[str, Any]:
    """Return the changes that close a visit but keep its page, in place of *changes*."""
    deferred = {name: changes[name] for name in _DEFERRED if name in changes}
    applied = {name: value for name, value in changes.items() if name not in deferred}
    reason = changes["reason"]
    since = earlier.since if earlier and (earlier.kind, earlier.reason) == (kind, reason) else now
    applied |= {"due": now, "held": HeldLoss(kind, answer, reason, since, now, deferred)}
    if kind == Loss.TARGET:
        deferred |= {"reason": None, "detail": None}
        return applied | {"due": deferred["due"], "reason": "held", "detail": answer}
    return applied


def alike(texts: Iterable[tuple[bytes, str]]) -> set[bytes]:
    """Return the ids of the texts that have nearly the same words as several others."""
    groups: list[tuple[frozenset[str], list[bytes]]] = []
    found: set[bytes] = set()
    for page_id, text in texts:
        own = words(text)
        group = next((g for g in groups if 2 * len(g[0] & own) >= len(g[0] | own)), None)
        if group:
            groups.remove(group)
        group = group or (own, [])
        groups = [group, *groups[:_GROUPS_COMPARED]]
        group[1].append(page_id)
        if len(group[1]) >= _FEWEST_ALIKE:
            found.update(group[1][-_FEWEST_ALIKE:])
    return found


def same_answer(answers: Mapping[bytes, str]) -> set[bytes]:
    """Return the ids of the pages that share their answer with several others."""
    counts = Counter(answers.values())
    return {page_id for page_id, answer in answers.items() if counts[answer] >= _FEWEST_ALIKE}


def is_mass_loss(lost: int, stored: int, checked: int, *, seed_lost: bool = False) -> bool:
    """Of a host's *stored* pages, *checked* were requested and *lost* would go."""
    # A run that asks for little must still tell an outage from a few pages that are gone.
    if seed_lost and 2 * lost > checked and stored >= 3:
        return True
    if lost >= 10 and (4 * lost >= stored or 5 * lost >= 4 * checked):
        return True
    return lost >= 3 and 2 * lost > stored
