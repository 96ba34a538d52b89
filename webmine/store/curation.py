"""The ``curation`` collection: the removals, pins and synonyms that editors have set."""

from __future__ import annotations

import time
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal, NamedTuple
from uuid import uuid4

from pymongo import ReplaceOne

from webmine.store.database import CrawlDb
from webmine.urls.wildcards import UrlPatterns

RuleKind = Literal["removal", "pin", "synonyms"]

_NAME = "curation"
_removals: dict[str, tuple[str, UrlPatterns]] = {}
_own_edits: dict[str, str] = {}


class EditorRule(NamedTuple):
    """One removal, one query's pins, or one group of synonyms."""

    key: str
    """Tells the rule from the others of its kind."""
    text: str
    """The URL or pattern, the query, or the synonyms, as they are shown."""
    values: tuple[str, ...] = ()
    """The pinned URLs in their order, or the synonyms."""
    added: datetime | None = None


def editor_rules(db: CrawlDb, kind: RuleKind) -> list[EditorRule]:
    """Return the rules of one kind, the newest first."""
    found = db.database[_NAME].find({"kind": kind})
    rules = [EditorRule(e["key"], e["text"], tuple(e["values"]), e["added"]) for e in found]
    return sorted(rules, key=lambda rule: (rule.added, rule.key), reverse=True)


def removals(dbs: Iterable[CrawlDb]) -> list[EditorRule]:
    """Return the removals of several crawls, each once."""
    return list({rule.key: rule for db in dbs for rule in editor_rules(db, "removal")}.values())


def put_rules(db: CrawlDb, kind: RuleKind, rules: Iterable[EditorRule]) -> None:
    shared = {"kind": kind, "added": datetime.now(UTC)}
    db.database[_NAME].bulk_write(
        [ReplaceOne({"_id": f"{kind} {e.key}"}, e._asdict() | shared, upsert=True) for e in rules]
    )
    _announce(db)


def delete_rules(db: CrawlDb, kind: RuleKind, keys: Iterable[str]) -> None:
    db.database[_NAME].delete_many({"_id": {"$in": [f"{kind} {key}" for key in keys]}})
    _announce(db)


def _announce(db: CrawlDb) -> None:
    db.set_note(_NAME, version=(version := uuid4().hex))
    _own_edits[db.name] = version


def rules_version(db: CrawlDb) -> str:
    """Return a token that changes with the rules. It is empty if there have never been any."""
    return str(db.note(_NAME).get("version", ""))


def recent_rules_version(db: CrawlDb) -> str:
    """Return ``rules_version``, which for another process's edits may be up to a second old."""
    return _version_during(db, int(time.monotonic()), _own_edits.get(db.name))


@lru_cache(maxsize=64)
def _version_during(db: CrawlDb, _second: int, _own_edit: str | None) -> str:
    return rules_version(db)


def removed_urls(db: CrawlDb) -> UrlPatterns:
    """Return what editors have removed. While the rules stay the same, so does the object."""
    version, known = rules_version(db), _removals.get(db.name)
    if not known or known[0] != version:
        patterns = UrlPatterns(rule.key for rule in editor_rules(db, "removal"))
        known = _removals[db.name] = version, patterns
    return known[1]
