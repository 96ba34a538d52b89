"""Reclusters stored pages: those around what has changed, after each crawl, or all of them.

Neither looks at the marks that the crawl made, so the order in which pages came plays no part.
Each records its work before it begins, so the next run completes one that was interrupted.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, replace

import numpy as np

from webmine.config import Config
from webmine.dedup.canonicals import canonical_targets, sound_claims
from webmine.dedup.lsh import LshParams
from webmine.dedup.minhash import SCHEME, Sketch, sketch
from webmine.dedup.online import (
    BATCH_SIZE,
    Marks,
    chosen_params,
    recluster_members,
    stored_index,
    stored_params,
)
from webmine.dedup.representatives import RepresentativeOrder, count_inlinks, plainer_urls
from webmine.dedup.templates import TemplateReview
from webmine.store import sketches as store
from webmine.store.database import CrawlDb
from webmine.store.hosts import parked_hosts
from webmine.store.jobs import crawl_job, require_no_restart
from webmine.store.sketches import ClusterMember, PageChanges
from webmine.store.stats import estimate_pages
from webmine.store.urls import skipped_among
from webmine.urls.normalize import HOST_ID_BYTES, url_id
from webmine.utils.iterables import batched

# All pages are reclustered, and their links counted anew, once this share of them has changed...
FULL_PASS_SHARE = 0.1
# ...and after any change to a crawl so small that it takes no time.
SMALL_CRAWL = 1000


@crawl_job("deduplicating")
def recluster_changed(db: CrawlDb, config: Config) -> None:
    """Keep each cluster's best page, split what only a template joins, follow rel=canonical."""
    in_force, state = stored_params(db, config), store.dedup_state(db)
    params = chosen_params(config, in_force)
    if params != in_force or state.unfinished or state.scheme != SCHEME.decode():
        recluster_all(db, config, params)
        return
    entries, log = store.logged_changes(db)
    changed = {*log.changed, *_with_new_canonical(db, log.unchanged)}
    changes, pages = state.changes + len(changed), estimate_pages(db)
    if changed and (pages <= SMALL_CRAWL or changes > FULL_PASS_SHARE * pages):
        recluster_all(db, config, params)
        return
    if changed or log.related:
        members = _neighbourhood(db, params, changed, log.related)
        store.log_changes(db, PageChanges([], [], [member.url for member in members]))
        entries, ids = store.logged_changes(db)[0], [member.id for member in members]
        store.remove_representatives(db, [*ids, *map(url_id, changed)])
        _recluster(db, params, members, store.link_counts(db, ids))
    require_no_restart(db)
    store.clear_changes(db, entries)
    store.finish_reclustering(db, SCHEME.decode(), changes)


@crawl_job("deduplicating")
def recluster_all(db: CrawlDb, config: Config, params: LshParams) -> int:
    """Mark all pages anew, best first, and return how many marks changed."""
    params = replace(params, discount_templates=config["WEBMINE_DISCOUNT_TEMPLATES"])
    store.begin_reclustering(db, asdict(params))
    entries, _ = store.logged_changes(db)
    outline, alone = _outline(db, params)
    settled = _keep_representatives(db, alone)
    inlinks = count_inlinks(db, [member.id for member in outline])
    if len(outline) > SMALL_CRAWL // 2:
        store.save_link_counts(db, inlinks)
    _recluster(db, params, [e for e in outline if e.id not in settled], inlinks)
    require_no_restart(db)
    store.clear_changes(db, entries)
    store.finish_reclustering(db, SCHEME.decode(), 0)
    marks = store.marks(db)
    return sum(member.duplicate_of != marks.get(member.id) for member in outline)


def _with_new_canonical(db: CrawlDb, before: Iterable[tuple[str, str | None]]) -> Iterator[str]:
    for some in batched(before):
        now = store.members_by_url(db, (url for url, _ in some))
        yield from (url for url, claim in some if url in now and now[url].claim != claim)


def _neighbourhood(
    db: CrawlDb, params: LshParams, changed: Collection[str], related: Iterable[str]
) -> list[ClusterMember]:
    """Return these pages, and all that are joined to them by marks, matches or rel=canonical."""
    claims = sound_claims(db, store.canonical_claims(db, changed))
    wanted = {*changed, *related, *(page.url for page, _ in claims)}
    seen: set[str] = set()
    found: dict[bytes, ClusterMember] = {}
    while urls := wanted - seen:
        seen |= urls
        for some in batched(urls, BATCH_SIZE):
            pages = list(store.members_by_url(db, some).values())
            sketches = [own for each in pages if (own := Sketch.read(each.sketch, each.url))]
            index = stored_index(db, params, sketches)
            wanted.update(url for own in sketches for url in index.matches(own, params.bands(own)))
            wanted.update(page.duplicate_of for page in pages if page.duplicate_of)
            wanted.update(page.url for page in store.duplicates_of(db, some))
            wanted.update(target.url for _, target in sound_claims(db, pages))
            found |= {page.id: page._replace(sketch=None) for page in pages}
    return list(found.values())


def _outline(db: CrawlDb, params: LshParams) -> tuple[list[ClusterMember], dict[bytes, int]]:
    """Return all pages without their sketches, and by id a hash of each that can match no other."""
    outline, unmarked = [], []
    bands, owners = [], []
    for some in batched(store.all_members(db), BATCH_SIZE):
        keys, numbers = [], []
        for member in _with_current_sketches(db, some):
            outline.append(member._replace(sketch=None, title=""))
            if not member.excluded and (own := Sketch.read(member.sketch)):
                ours = params.bands(own)
                keys += ours
                numbers += [len(outline) - 1] * len(ours)
                if not (member.duplicate_of or member.claim):
                    unmarked.append((len(outline) - 1, hash((member.url, member.sketch, *ours))))
        bands.append(np.array(keys, np.int64))
        owners.append(np.array(numbers, np.int32))
    if not outline:
        return [], {}
    _, places, counts = np.unique(np.concatenate(bands), return_inverse=True, return_counts=True)
    sharing = set(np.unique(np.concatenate(owners)[counts[places] > 1]).tolist())
    return outline, {outline[at].id: key for at, key in unmarked if at not in sharing}


def _with_current_sketches(db: CrawlDb, members: Sequence[ClusterMember]) -> list[ClusterMember]:
    """Sketch the pages that have no sketch, or one of an earlier scheme."""
    titles = {
        e.id: e.title for e in members if not (e.excluded or (e.sketch or b"").startswith(SCHEME))
    }
    texts = store.texts_by_id(db, titles)
    new = {key: packed for key, text in texts if (packed := sketch(text, titles[key] or ""))}
    store.set_sketches(db, new)
    return [each._replace(sketch=new[each.id]) if each.id in new else each for each in members]


def _keep_representatives(db: CrawlDb, alone: dict[bytes, int]) -> set[bytes]:
    """Remove all representatives but those in *alone*, which need no work. Return their ids."""
    kept, others = set(), []
    for each in store.all_representatives(db):
        if alone.get(each.id) == hash((each.url, each.sketch, *each.bands)):
            kept.add(each.id)
        else:
            others.append(each.id)
    store.remove_representatives(db, others)
    return kept


def _recluster(
    db: CrawlDb, params: LshParams, outline: Sequence[ClusterMember], inlinks: dict[bytes, int]
) -> None:
    """Mark pages, none of which is a stored representative."""
    claims = _read(db, [member.id for member in outline if member.claim and not params.exact])
    targets = canonical_targets(db, claims)
    inlinks = _credited_to_plain_urls(db, params, outline, inlinks)
    hosts = parked_hosts(db)
    parked = {each.id: each.url for each in outline if each.id[:HOST_ID_BYTES] in hosts}
    out_of_reach = skipped_among(db, (each.id for each in outline)).union(parked)
    order = RepresentativeOrder({url_id(url) for url in targets.values()}, inlinks, out_of_reach)
    ids = [member.id for member in order.best_first(outline) if member.id not in targets]
    marks = recluster_members(db, params, _read(db, ids))
    # The next pass chooses again, since their host may be back by then.
    store.log_changes(db, PageChanges([parked[key] for key in parked if marks.get(key)], [], []))
    if params.discount_templates and not params.exact:
        _split_templates(db, params, marks)
    for some in batched(targets.items()):
        pages = store.members_by_url(db, (url for _, url in some))
        ends = {key: pages[url].duplicate_of or url for key, url in some if url in pages}
        store.set_marks(db, ends)


def _credited_to_plain_urls(
    db: CrawlDb, params: LshParams, outline: Sequence[ClusterMember], inlinks: dict[bytes, int]
) -> Counter[bytes]:
    """A forum links more often to /topic?post=9 than to /topic, yet that is the better address."""
    links, ids = Counter(inlinks), {member.url: member.id for member in outline}
    pairs = [(ids[url], ids[plainer]) for url, plainer in plainer_urls(ids)]
    for some in batched((pair for pair in pairs if links[pair[0]] > links[pair[1]]), BATCH_SIZE):
        members = _read(db, {key for pair in some for key in pair})
        sketches = {each.id: own for each in members if (own := Sketch.read(each.sketch, each.url))}
        for full, plain in some:
            if sketches.keys() >= {full, plain} and params.match(sketches[full], sketches[plain]):
                links[plain] = max(links[plain], links[full])
    return links


def _split_templates(db: CrawlDb, params: LshParams, marks: Marks) -> None:
    """*marks* is in order, the best page first."""
    clusters = defaultdict(list)
    for page_id, url in marks.items():
        if url:
            clusters[url].append(page_id)
    review = TemplateReview(db, params)
    for urls in batched(sorted(clusters), BATCH_SIZE):
        representatives = store.members_by_url(db, urls)
        members = store.members_by_id(db, (key for url in urls for key in clusters[url]))
        for url in urls:
            duplicates = [members[key] for key in clusters[url] if key in members]
            if url in representatives and review.is_needed(representatives[url], duplicates):
                review.split([representatives[url], *duplicates])


def _read(db: CrawlDb, ids: Iterable[bytes]) -> Iterator[ClusterMember]:
    for some in batched(ids, BATCH_SIZE):
        members = store.members_by_id(db, some)
        yield from (members[key] for key in some if key in members)
