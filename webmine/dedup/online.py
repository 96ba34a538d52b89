"""Marks duplicates as pages come, change and go.

Every duplicate is verified against the representative itself, so a chain of similar texts never
grows into one cluster.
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
from webmine.store.sketches import ClusterMember, Representative
from webmine.urls.normalize import url_id
from webmine.utils.iterables import batched

# Each batch must end well within the time for which a lock is held.
BATCH_SIZE = 200


def chosen_params(config: Config, fallback: LshParams) -> LshParams:
    threshold, exact = config["WEBMINE_DUPLICATE_THRESHOLD"], config["WEBMINE_DUPLICATE_EXACT"]
    if threshold is None and exact is None:
        return fallback
    return LshParams(fallback.threshold if threshold is None else threshold, bool(exact))


def stored_params(db: CrawlDb, config: Config) -> LshParams:
    """Return the parameters of the stored bands. A crawl's first batch sets them."""
    if stored := store.dedup_state(db).params:
        return LshParams(**stored)
    params = chosen_params(config, LshParams())
    store.set_lsh_params(db, asdict(params))
    return params


def mark_duplicates(
    db: CrawlDb, config: Config, pages: Sequence[tuple[str, bytes | None]]
) -> list[str | None]:
    """Return, for each URL and sketch, the URL of the representative that it duplicates, or None.

    Call this just before the pages are saved. A page that stays out of the index has no sketch.
    """
    params = stored_params(db, config)
    members = [ClusterMember(url_id(url), url, sketch) for url, sketch in pages]
    marks: dict[bytes, str | None] = {}
    changed: list[str] = []
    for some in batched({member.id: member for member in members}.values(), BATCH_SIZE):
        marks |= _mark(db, params, some, changed)
    if changed:
        orphans = [each for each in store.duplicates_of(db, changed) if each.id not in marks]
        recluster_members(db, params, sorted(orphans, key=by_url))
    return [marks[member.id] for member in members]


def forget_pages(db: CrawlDb, config: Config, urls: Iterable[str]) -> None:
    """Let the best duplicates take the place of pages that were deleted or excluded."""
    gone = {url_id(url): url for url in urls}
    if gone:
        spellings = {
            *gone.values(),
            *(
                representative.url
                for representative in store.find_representatives(db, list(gone), [])
            ),
        }
        store.remove_representatives(db, gone)
        orphans = store.duplicates_of(db, spellings)
        recluster_members(db, stored_params(db, config), sorted(orphans, key=by_url))


def recluster_members(db: CrawlDb, params: LshParams, members: Iterable[ClusterMember]) -> None:
    """Mark stored pages anew. Of duplicates among them, the earliest represents them."""
    for some in batched(members, BATCH_SIZE):
        eligible = [each._replace(sketch=None) if each.excluded else each for each in some]
        marks = _mark(db, params, eligible, [])
        store.set_marks(db, {e.id: marks[e.id] for e in some if marks[e.id] != e.duplicate_of})


def _mark(
    db: CrawlDb, params: LshParams, members: Sequence[ClusterMember], changed: list[str]
) -> dict[bytes, str | None]:
    """Match and register one batch. Representatives whose text is new are appended to *changed*."""
    packed = {member.id: member.sketch for member in members}
    sketches = {key: sketch for key in packed if (sketch := Sketch.read(packed[key]))}
    bands = {key: params.bands(sketch) for key, sketch in sketches.items()}
    marks: dict[bytes, str | None] = dict.fromkeys(packed)
    index, stale, added = BandIndex(params), [], []
    with exclusive(db, "duplicates"):
        wanted = sorted({band for some in bands.values() for band in some})
        for representative in store.find_representatives(db, list(packed), wanted):
            if packed.get(representative.id, representative.sketch) != representative.sketch:
                stale.append(representative)
            elif known := Sketch.read(representative.sketch):
                index.add(representative.url, known, representative.bands)
                sketches.pop(representative.id, None)
        for member in members:
            if member.sketch and (sketch := sketches.get(member.id)):
                marks[member.id] = next(index.matches(sketch, bands[member.id]), None)
                if marks[member.id] is None:
                    free = index.add(member.url, sketch, bands[member.id])
                    added.append(Representative(member.id, member.url, member.sketch, free))
        store.remove_representatives(db, (representative.id for representative in stale))
        store.add_representatives(db, added)
    changed += (representative.url for representative in stale)
    return marks
