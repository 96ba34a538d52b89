"""Marks duplicates as pages come, change and go.

Every duplicate is verified against the representative itself, so a chain of similar texts never
grows into one cluster. Workers take no lock, so two copies that arrive at once may both be kept:
each change is logged, and the pass after the crawl settles it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace

from webmine.config import Config
from webmine.dedup.lsh import BandIndex, LshParams
from webmine.dedup.minhash import Sketch
from webmine.dedup.representatives import by_url
from webmine.store import sketches as store
from webmine.store.database import CrawlDb
from webmine.store.sketches import ClusterMember, PageChanges, Representative
from webmine.urls.normalize import url_id
from webmine.utils.iterables import batched, prefetched

BATCH_SIZE = 1000

Marks = dict[bytes, str | None]
"""The URL of the representative that a page duplicates, by the page's id."""


def chosen_params(config: Config, fallback: LshParams) -> LshParams:
    threshold, exact = config["WEBMINE_DUPLICATE_THRESHOLD"], config["WEBMINE_DUPLICATE_EXACT"]
    params = replace(fallback, discount_templates=config["WEBMINE_DISCOUNT_TEMPLATES"])
    if threshold is None and exact is None:
        return params
    threshold = fallback.threshold if threshold is None else threshold
    return replace(params, threshold=threshold, exact=bool(exact))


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
    latest = {member.id: member for member in members}
    same = {
        key: stored
        for key, stored in store.members_by_id(db, latest).items()
        if stored.sketch == latest[key].sketch and not (stored.sketch and stored.excluded)
    }
    new = [member for key, member in latest.items() if key not in same]
    claims = [(stored.url, stored.claim) for stored in same.values()]
    store.log_changes(db, PageChanges([member.url for member in new], claims, []))
    marks = {key: stored.duplicate_of for key, stored in same.items()}
    changed: list[str] = []
    for some in batched(new, BATCH_SIZE):
        marks |= _mark(db, params, some, changed)
    if changed:
        orphans = [each for each in store.duplicates_of(db, changed) if each.id not in marks]
        orphans += (stored for stored in same.values() if stored.duplicate_of in changed)
        marks |= _adopt(db, params, orphans)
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
        store.log_changes(db, PageChanges(sorted(spellings), [], []))
        store.remove_representatives(db, gone)
        _adopt(db, stored_params(db, config), store.duplicates_of(db, spellings))


def _adopt(db: CrawlDb, params: LshParams, orphans: Sequence[ClusterMember]) -> Marks:
    store.log_changes(db, PageChanges([], [], [orphan.url for orphan in orphans]))
    return recluster_members(db, params, sorted(orphans, key=by_url))


def recluster_members(db: CrawlDb, params: LshParams, members: Iterable[ClusterMember]) -> Marks:
    """Mark stored pages anew. Of duplicates among them, the earliest represents them."""
    marks: Marks = {}

    def marked(some: Sequence[ClusterMember]) -> tuple[Sequence[ClusterMember], Marks]:
        eligible = [each._replace(sketch=None) if each.excluded else each for each in some]
        return some, _mark(db, params, eligible, [])

    for some, new in prefetched(map(marked, batched(members, BATCH_SIZE))):
        marks |= new
        store.set_marks(db, {e.id: marks[e.id] for e in some if marks[e.id] != e.duplicate_of})
    return marks


def stored_index(db: CrawlDb, params: LshParams, sketches: Iterable[Sketch]) -> BandIndex:
    """Return the stored representatives, under the bands that they share with the sketches."""
    index = BandIndex(params)
    wanted = {band for sketch in sketches for band in params.bands(sketch)}
    for representative in store.find_representatives(db, [], sorted(wanted)):
        if known := Sketch.read(representative.sketch, representative.url):
            index.add(representative.url, known, wanted.intersection(representative.bands))
    return index


def _mark(
    db: CrawlDb, params: LshParams, members: Sequence[ClusterMember], changed: list[str]
) -> Marks:
    """Match and register one batch. Representatives whose text is new are appended to *changed*."""
    packed = {member.id: member.sketch for member in members}
    sketches = {e.id: sketch for e in members if (sketch := Sketch.read(e.sketch, e.url))}
    bands = {key: params.bands(sketch) for key, sketch in sketches.items()}
    marks: Marks = dict.fromkeys(packed)
    index, stale, added = BandIndex(params), [], []
    wanted = {band for some in bands.values() for band in some}
    for representative in store.find_representatives(db, list(packed), sorted(wanted)):
        if packed.get(representative.id, representative.sketch) != representative.sketch:
            stale.append(representative)
        elif known := Sketch.read(representative.sketch, representative.url):
            index.add(representative.url, known, wanted.intersection(representative.bands))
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
