"""The passes over stored pages: the one after each crawl, and the one that starts afresh."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict

from xxhash import xxh3_64_intdigest

from webmine.config import Config
from webmine.dedup.canonicals import canonical_targets
from webmine.dedup.lsh import LshParams
from webmine.dedup.minhash import Sketch, sketch
from webmine.dedup.online import BATCH_SIZE, NOTE, chosen_rule, regroup, rule_in_force
from webmine.dedup.representatives import Merit
from webmine.dedup.templates import TemplateReview
from webmine.store import sketches as store
from webmine.store.database import CrawlDb
from webmine.store.sketches import Member
from webmine.urls.normalize import url_id
from webmine.utils.iterables import batched


def recluster_changed(db: CrawlDb, config: Config) -> None:
    """Keep each cluster's best page, split what only a template joins, follow rel=canonical."""
    in_force, note = rule_in_force(db, config), db.note(NOTE)
    rule = chosen_rule(config, in_force)
    if rule != in_force or note.get("unfinished"):
        redo(db, config, rule)
    elif note.get("settled") != _state(db, config):
        targets = _canonical_targets(db, rule)
        merit = Merit(db, _ids(targets))
        _elect(db, rule, targets, merit)
        _finish(db, config, rule, targets, merit)


def redo(db: CrawlDb, config: Config, rule: LshParams) -> int:
    """Mark all pages anew, best first, and return how many marks changed.

    The result does not depend on the marks before.
    """
    db.set_note(NOTE, rule=asdict(rule), unfinished=True)
    outline = _outline(db)
    targets = _canonical_targets(db, rule)
    merit = Merit(db, _ids(targets))
    store.clear_kept(db)
    for some in batched(merit.best_first(outline), BATCH_SIZE):
        ids = [member.id for member in some if member.id not in targets]
        members = store.members_by_id(db, ids)
        regroup(db, rule, (members[key] for key in ids if key in members))
    _finish(db, config, rule, targets, merit)
    marks = store.marks(db)
    return sum(member.duplicate_of != marks.get(member.id) for member in outline)


def _outline(db: CrawlDb) -> list[Member]:
    """Return every page's id, URL and mark, and sketch those that have no current sketch."""
    outline, unsketched = [], []
    for member in store.all_members(db):
        outline.append(Member(member.id, member.url, None, member.duplicate_of))
        if not member.excluded and not Sketch.read(member.sketch):
            unsketched.append(member.id)
    for texts in batched(store.texts_by_id(db, unsketched), BATCH_SIZE):
        store.set_sketches(db, {key: new for key, text in texts if (new := sketch(text))})
    return outline


def _canonical_targets(db: CrawlDb, rule: LshParams) -> dict[bytes, str]:
    return {} if rule.exact else canonical_targets(db)


def _ids(targets: dict[bytes, str]) -> set[bytes]:
    return {url_id(url) for url in targets.values()}


def _clusters(
    db: CrawlDb, leaving: Collection[bytes]
) -> Iterator[list[tuple[str, Member | None, list[Member]]]]:
    """Yield batches of a kept URL, its page if it is fit to be kept, and its duplicates."""
    for urls in batched(store.cluster_urls(db), BATCH_SIZE):
        duplicates: dict[str, list[Member]] = {url: [] for url in urls}
        for member in store.duplicates_of(db, urls):
            if member.id not in leaving:
                duplicates[member.duplicate_of or ""].append(member)
        fit = {
            url: page
            for url, page in store.members_by_url(db, urls).items()
            if not (page.excluded or page.duplicate_of or page.id in leaving)
        }
        yield [(url, fit.get(url), duplicates[url]) for url in urls if duplicates[url]]


def _elect(db: CrawlDb, rule: LshParams, targets: dict[bytes, str], merit: Merit) -> None:
    """Regroup each cluster whose kept page is gone, is not its best, or does not match them all."""
    store.remove_kept(db, targets)
    for clusters in _clusters(db, targets):
        members = [each for _, kept, rest in clusters for each in (kept, *rest) if each]
        place = {member.id: at for at, member in enumerate(merit.best_first(members))}
        unseated, loose = [], []
        for url, kept, duplicates in clusters:
            if not kept or not _stands(rule, kept, duplicates, place):
                unseated.append(url_id(url))
                loose += [kept, *duplicates] if kept else duplicates
        store.remove_kept(db, unseated)
        regroup(db, rule, sorted(loose, key=lambda member: place[member.id]))


def _stands(
    rule: LshParams, kept: Member, duplicates: Sequence[Member], place: dict[bytes, int]
) -> bool:
    ours = Sketch.read(kept.sketch)
    for member in duplicates:
        theirs = Sketch.read(member.sketch)
        if place[member.id] < place[kept.id] or not (ours and theirs and rule.match(ours, theirs)):
            return False
    return True


def _finish(
    db: CrawlDb, config: Config, rule: LshParams, targets: dict[bytes, str], merit: Merit
) -> None:
    if config["WEBMINE_DISCOUNT_TEMPLATES"] and not rule.exact:
        review = TemplateReview(db, rule)
        for clusters in _clusters(db, targets):
            for _, kept, duplicates in clusters:
                if kept and review.is_needed(kept, duplicates):
                    review.split([kept, *merit.best_first(duplicates)])
    for some in batched(targets.items()):
        pages = store.members_by_url(db, (url for _, url in some))
        marks = {key: pages[url].duplicate_of or url for key, url in some if url in pages}
        store.set_marks(db, marks)
    db.set_note(NOTE, settled=_state(db, config), unfinished=False)


def _state(db: CrawlDb, config: Config) -> str:
    total = sum(map(xxh3_64_intdigest, store.marked_state(db)))
    return f"{total:x} {config['WEBMINE_DISCOUNT_TEMPLATES']}"
