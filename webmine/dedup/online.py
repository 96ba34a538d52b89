"""Marks duplicates as pages come, change and go.

Every duplicate is verified against the kept page itself, so a chain of similar texts never grows
into one cluster.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict

from webmine.config import Config
from webmine.dedup.lsh import BandIndex, LshParams
from webmine.dedup.minhash import Sketch
from webmine.dedup.representatives import by_url
from webmine.store import sketches as store
from webmine.store.database import CrawlDb
from webmine.store.locks import exclusive
from webmine.store.sketches import Kept, Member
from webmine.urls.normalize import url_id
from webmine.utils.iterables import batched

NOTE = "duplicates"
# Each batch must end well within the time for which a lock is held.
BATCH_SIZE = 200


def chosen_rule(config: Config, fallback: LshParams) -> LshParams:
    threshold, exact = config["WEBMINE_DUPLICATE_THRESHOLD"], config["WEBMINE_DUPLICATE_EXACT"]
    if threshold is None and exact is None:
        return fallback
    return LshParams(fallback.threshold if threshold is None else threshold, bool(exact))


def rule_in_force(db: CrawlDb, config: Config) -> LshParams:
    """Return the rule that the stored bands were made by. The first batch of a crawl sets it."""
    if stored := db.note(NOTE).get("rule"):
        return LshParams(**stored)
    rule = chosen_rule(config, LshParams())
    db.set_note(NOTE, rule=asdict(rule))
    return rule


def mark_duplicates(
    db: CrawlDb, config: Config, pages: Sequence[tuple[str, bytes | None]]
) -> list[str | None]:
    """Return, for each URL and sketch, the URL of the kept page that it duplicates, or None.

    Call this just before the pages are saved. A page that stays out of the index has no sketch.
    """
    rule = rule_in_force(db, config)
    members = [Member(url_id(url), url, sketch) for url, sketch in pages]
    marks: dict[bytes, str | None] = {}
    changed: list[str] = []
    for some in batched({member.id: member for member in members}.values(), BATCH_SIZE):
        marks |= _mark(db, rule, some, changed)
    if changed:
        orphans = [each for each in store.duplicates_of(db, changed) if each.id not in marks]
        regroup(db, rule, sorted(orphans, key=by_url))
    return [marks[member.id] for member in members]


def forget_pages(db: CrawlDb, config: Config, urls: Iterable[str]) -> None:
    """Let the best duplicates take the place of pages that were deleted or excluded."""
    gone = {url_id(url): url for url in urls}
    if gone:
        spellings = {*gone.values(), *(kept.url for kept in store.find_kept(db, list(gone), []))}
        store.remove_kept(db, gone)
        orphans = store.duplicates_of(db, spellings)
        regroup(db, rule_in_force(db, config), sorted(orphans, key=by_url))


def regroup(db: CrawlDb, rule: LshParams, members: Iterable[Member]) -> None:
    """Mark stored pages anew. Of duplicates among them, the earliest is kept."""
    for some in batched(members, BATCH_SIZE):
        eligible = [each._replace(sketch=None) if each.excluded else each for each in some]
        marks = _mark(db, rule, eligible, [])
        store.set_marks(db, {e.id: marks[e.id] for e in some if marks[e.id] != e.duplicate_of})


def _mark(
    db: CrawlDb, rule: LshParams, members: Sequence[Member], changed: list[str]
) -> dict[bytes, str | None]:
    """Match and register one batch. Kept pages whose text is new are appended to *changed*."""
    packed = {member.id: member.sketch for member in members}
    sketches = {key: sketch for key in packed if (sketch := Sketch.read(packed[key]))}
    bands = {key: rule.bands(sketch) for key, sketch in sketches.items()}
    marks: dict[bytes, str | None] = dict.fromkeys(packed)
    index, stale, added = BandIndex(rule), [], []
    with exclusive(db, NOTE):
        wanted = sorted({band for some in bands.values() for band in some})
        for kept in store.find_kept(db, list(packed), wanted):
            if packed.get(kept.id, kept.sketch) != kept.sketch:
                stale.append(kept)
            elif known := Sketch.read(kept.sketch):
                index.add(kept.url, known, kept.bands)
                sketches.pop(kept.id, None)
        for member in members:
            if member.sketch and (sketch := sketches.get(member.id)):
                marks[member.id] = next(index.matches(sketch, bands[member.id]), None)
                if marks[member.id] is None:
                    free = index.add(member.url, sketch, bands[member.id])
                    added.append(Kept(member.id, member.url, member.sketch, free))
        store.remove_kept(db, (kept.id for kept in stale))
        store.add_kept(db, added)
    changed += (kept.url for kept in stale)
    return marks
