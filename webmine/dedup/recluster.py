"""Reclusters stored pages: what has changed, after each crawl, or all of them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict

from xxhash import xxh3_64_intdigest

from webmine.config import Config
from webmine.dedup.canonicals import canonical_targets
from webmine.dedup.lsh import LshParams
from webmine.dedup.minhash import Sketch, sketch
from webmine.dedup.online import BATCH_SIZE, chosen_params, recluster_members, stored_params
from webmine.dedup.representatives import RepresentativeOrder
from webmine.dedup.templates import TemplateReview
from webmine.store import sketches as store
from webmine.store.database import CrawlDb
from webmine.store.jobs import crawl_job, require_no_restart
from webmine.store.sketches import ClusterMember
from webmine.urls.normalize import url_id
from webmine.utils.iterables import batched


@crawl_job("deduplicating")
def recluster_changed(db: CrawlDb, config: Config) -> None:
    """Keep each cluster's best page, split what only a template joins, follow rel=canonical."""
    in_force, state = stored_params(db, config), store.dedup_state(db)
    params = chosen_params(config, in_force)
    if params != in_force or state.unfinished:
        recluster_all(db, config, params)
    elif state.checksum != _checksum(db, config):
        targets = _canonical_targets(db, params)
        order = RepresentativeOrder(db, _ids(targets))
        _choose_representatives(db, params, targets, order)
        _finish(db, config, params, targets, order)


@crawl_job("deduplicating")
def recluster_all(db: CrawlDb, config: Config, params: LshParams) -> int:
    """Mark all pages anew, best first, and return how many marks changed.

    The result does not depend on the marks before.
    """
    store.begin_reclustering(db, asdict(params))
    outline = _outline(db)
    targets = _canonical_targets(db, params)
    order = RepresentativeOrder(db, _ids(targets))
    store.clear_representatives(db)
    for some in batched(order.best_first(outline), BATCH_SIZE):
        ids = [member.id for member in some if member.id not in targets]
        members = store.members_by_id(db, ids)
        recluster_members(db, params, (members[key] for key in ids if key in members))
    _finish(db, config, params, targets, order)
    marks = store.marks(db)
    return sum(member.duplicate_of != marks.get(member.id) for member in outline)


def _outline(db: CrawlDb) -> list[ClusterMember]:
    """Return every page's id, URL and mark, and sketch those that have no current sketch."""
    outline, unsketched = [], []
    for member in store.all_members(db):
        outline.append(ClusterMember(member.id, member.url, None, member.duplicate_of))
        if not member.excluded and not Sketch.read(member.sketch):
            unsketched.append(member.id)
    for texts in batched(store.texts_by_id(db, unsketched), BATCH_SIZE):
        store.set_sketches(db, {key: new for key, text in texts if (new := sketch(text))})
    return outline


def _canonical_targets(db: CrawlDb, params: LshParams) -> dict[bytes, str]:
    return {} if params.exact else canonical_targets(db)


def _ids(targets: dict[bytes, str]) -> set[bytes]:
    return {url_id(url) for url in targets.values()}


def _clusters(
    db: CrawlDb, leaving: Collection[bytes]
) -> Iterator[list[tuple[str, ClusterMember | None, list[ClusterMember]]]]:
    """Yield batches of a representative's URL, its page if still eligible, and its duplicates."""
    for urls in batched(store.cluster_urls(db), BATCH_SIZE):
        duplicates: dict[str, list[ClusterMember]] = {url: [] for url in urls}
        for member in store.duplicates_of(db, urls):
            if member.id not in leaving:
                duplicates[member.duplicate_of or ""].append(member)
        fit = {
            url: page
            for url, page in store.members_by_url(db, urls).items()
            if not (page.excluded or page.duplicate_of or page.id in leaving)
        }
        yield [(url, fit.get(url), duplicates[url]) for url in urls if duplicates[url]]


def _choose_representatives(
    db: CrawlDb, params: LshParams, targets: dict[bytes, str], order: RepresentativeOrder
) -> None:
    """Recluster where the representative is gone, is not the best, or does not match all."""
    store.remove_representatives(db, targets)
    for clusters in _clusters(db, targets):
        members = [
            each for _, representative, rest in clusters for each in (representative, *rest) if each
        ]
        place = {member.id: at for at, member in enumerate(order.best_first(members))}
        replaced, loose = [], []
        for url, representative, duplicates in clusters:
            if not representative or not _represents(params, representative, duplicates, place):
                replaced.append(url_id(url))
                loose += [representative, *duplicates] if representative else duplicates
        store.remove_representatives(db, replaced)
        recluster_members(db, params, sorted(loose, key=lambda member: place[member.id]))


def _represents(
    params: LshParams,
    representative: ClusterMember,
    duplicates: Sequence[ClusterMember],
    place: dict[bytes, int],
) -> bool:
    ours = Sketch.read(representative.sketch)
    for member in duplicates:
        theirs = Sketch.read(member.sketch)
        if place[member.id] < place[representative.id] or not (
            ours and theirs and params.match(ours, theirs)
        ):
            return False
    return True


def _finish(
    db: CrawlDb,
    config: Config,
    params: LshParams,
    targets: dict[bytes, str],
    order: RepresentativeOrder,
) -> None:
    if config["WEBMINE_DISCOUNT_TEMPLATES"] and not params.exact:
        review = TemplateReview(db, params)
        for clusters in _clusters(db, targets):
            for _, representative, duplicates in clusters:
                if representative and review.is_needed(representative, duplicates):
                    review.split([representative, *order.best_first(duplicates)])
    for some in batched(targets.items()):
        pages = store.members_by_url(db, (url for _, url in some))
        marks = {key: pages[url].duplicate_of or url for key, url in some if url in pages}
        store.set_marks(db, marks)
    require_no_restart(db)
    store.finish_reclustering(db, _checksum(db, config))


def _checksum(db: CrawlDb, config: Config) -> str:
    total = sum(map(xxh3_64_intdigest, store.marked_state(db)))
    return f"{total:x} {config['WEBMINE_DISCOUNT_TEMPLATES']}"
