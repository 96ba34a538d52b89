"""Finds the losses of a run as pages arrive, and applies or keeps them when it ends."""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby, islice
from typing import Any, NamedTuple

from webmine.config import Config
from webmine.dedup.online import forget_pages, mark_duplicates
from webmine.errors import WebmineError
from webmine.frontier.losses import HeldLoss, Loss, alike, is_mass_loss, loss_of, same_answer
from webmine.frontier.outcome import REDIRECT
from webmine.frontier.redirects import PERMANENT
from webmine.frontier.url_record import State, UrlRecord
from webmine.models import Page
from webmine.store import hosts, losses, sketches
from webmine.store.database import CrawlDb
from webmine.store.pages import pages_by_id, remove_pages, save_pages
from webmine.store.seeds import seed_urls
from webmine.store.stats import count_pages
from webmine.store.urls import UrlUpdates, find_records
from webmine.urls.normalize import HOST_ID_BYTES, bare_address, host_of, on_other_scheme, url_id
from webmine.utils.iterables import batched
from webmine.utils.terminal import counted

logger = logging.getLogger(__name__)

_HOSTS_NAMED = 3
_FEWEST_HOSTS = 5
_SAMPLE_PAGES = 3
_NOT_COMPARED = ("full_text", "links", "meta")
_SETTLED = (State.UPDATED, State.SKIPPED)
# In rounds, pages that were answered this long before a host's first loss count as its run's.
_ROUND = timedelta(hours=1)
# A new noindex is often lifted soon: some wikis set it on every fresh edit.
_NOINDEX_REVISIT = timedelta(days=7)


class MassLossError(WebmineError):
    """The report that pages were kept. The work itself is complete."""


class KeptHost(NamedTuple):
    """A host whose pages were kept although its answers would lose many of them."""

    host: str
    lost: int
    stored: int
    answer: str
    """The commonest one."""


class Verdict(NamedTuple):
    """What became of the held losses."""

    applied: int
    kept: list[KeptHost]


class _HostLosses(NamedTuple):
    host: bytes
    new: list[UrlRecord]
    """The held losses that are up for judgement."""
    lost: list[UrlRecord]
    """Those of them that are no mere rewrite."""
    mass: bool = False
    unconfirmed: int = 0
    """The losses since the host's last good answer, if this run had none."""
    trees: Mapping[str, int] = {}
    """The local folders that the mass loss is confined to, with their numbers of pages."""


def find_losses(db: CrawlDb, pages: Sequence[tuple[UrlRecord, Page]]) -> list[Loss | None]:
    """Return what storing each page, which has changed or was reached by a redirect, may lose."""
    ids = [record.id for record, _ in pages if record.stored]
    stored = pages_by_id(db, ids, without=_NOT_COMPARED)
    sources = find_records(db, {url_id(record.via[0]) for record, _ in pages if record.via})
    found: list[Loss | None] = []
    for record, page in pages:
        source = sources.get(url_id(record.via[0])) if record.via else None
        if record.id in stored:
            found.append(loss_of(stored[record.id], page))
        else:
            found.append(Loss.TARGET if source and _is_held_redirect(source) else None)
    return found


def judge_losses(
    db: CrawlDb, config: Config, started: datetime | None = None, rounds: Container[str] = ()
) -> Verdict:
    """Apply the held losses, except a host's that together are a mass loss. Repeatable.

    *started* is when the run began. A run that accepts losses holds none of its own, so it accepts
    only those of the *rounds* that it has updated.
    """
    accepted = _accept(db, config, rounds) if config["WEBMINE_ACCEPT_LOSSES"] else 0
    verdicts, small, targets = list[Verdict](), list[_HostLosses](), list[UrlRecord]()
    for host, group in groupby(losses.held_records(db), lambda each: each.id[:HOST_ID_BYTES]):
        records = list(group)
        targets += (r for r in records if _held(r).kind == Loss.TARGET and r.state in _SETTLED)
        if records := _without_targets(records):
            found = _weigh(db, host, records, started)
            if found.unconfirmed and not found.mass:
                small.append(found)
            else:
                verdicts.append(_judge_host(db, config, found, started))
    widespread = _is_widespread(db, small, started)
    verdicts += (_judge_host(db, config, each._replace(mass=widespread), started) for each in small)
    applied = sum(each.applied for each in verdicts) + _judge_targets(db, config, targets)
    if config["WEBMINE_ACCEPT_LOSSES"]:
        _warn_of_unaccepted(db)
    return Verdict(accepted + applied, [host for each in verdicts for host in each.kept])


def _accept(db: CrawlDb, config: Config, rounds: Container[str]) -> int:
    own = (e for e in losses.held_records(db) if e.batch in rounds and e.state in _SETTLED)
    return _apply(db, config, _without_targets(own))


def _warn_of_unaccepted(db: CrawlDb) -> None:
    if left := len(_without_targets(losses.held_records(db))):
        message = "The loss of %s is still held: accept it in a run that asks for them."
        logger.warning(message, counted(left, "page"))


def accept_unlinked(db: CrawlDb, config: Config, batch: str) -> int:
    """Apply the losses on the hosts of a spider's run, which may never ask for old URLs again."""
    applied = 0
    for host, group in groupby(losses.held_records(db), lambda each: each.id[:HOST_ID_BYTES]):
        if losses.was_asked(db, host, batch):
            applied += _apply(db, config, _without_targets(group))
    return applied


def loss_error(kept: Sequence[KeptHost], config: Config) -> MassLossError:
    named = [
        f"{each.host or 'the file tree'} answered {each.lost:,} of its {each.stored:,} stored "
        f"pages with {each.answer}"
        for each in kept[:_HOSTS_NAMED]
    ]
    if len(kept) > _HOSTS_NAMED:
        named.append(f"{len(kept) - _HOSTS_NAMED:,} more hosts did the like")
    days = config["WEBMINE_LOSS_GRACE_SECONDS"] / 86_400
    return MassLossError(
        f"Pages were kept from being lost: {'; '.join(named)}. The next run asks again. If the "
        "change is real, add --accept-losses (WEBMINE_ACCEPT_LOSSES for a spider); it is also "
        f"accepted after {days:g} days."
    )


def _held(record: UrlRecord) -> HeldLoss:
    assert record.held
    return record.held


def _without_targets(records: Iterable[UrlRecord]) -> list[UrlRecord]:
    return [each for each in records if _held(each).kind != Loss.TARGET]


def _is_held_redirect(record: UrlRecord) -> bool:
    return record.held is not None and record.held.reason == REDIRECT


def _real_losses(
    db: CrawlDb, records: list[UrlRecord], started: datetime | None
) -> list[UrlRecord]:
    """Leave out the pages that were rewritten, each in its own way, and those that have moved."""
    replaced = [each.id for each in records if _held(each).kind == Loss.REPLACED]
    retitled = {
        each.id: _held(each).answer for each in records if _held(each).kind == Loss.RETITLED
    }
    texts = ((url_id(each.page.url), each.page.text) for each in losses.held_pages(db, replaced))
    harmless = {*replaced, *retitled} - alike(texts) - same_answer(retitled)
    harmless.update(_moved(db, records), _renamed(db, records, started) if started else ())
    return [each for each in records if each.id not in harmless]


def _may_have_moved(record: UrlRecord) -> bool:
    if not (target := record.redirect_to):
        return False
    old_site, new_site = (bare_address(url).partition("/")[0] for url in (record.url, target))
    is_permanent = record.status in PERMANENT and old_site == new_site
    return is_permanent or target == on_other_scheme(record.url)


def _moved(db: CrawlDb, records: list[UrlRecord]) -> Iterator[bytes]:
    """Yield the pages that redirect to their text within their site, or to their other scheme."""
    for some in batched(filter(_may_have_moved, records), 100):
        targets = {each.id: url_id(each.redirect_to or "") for each in some}
        # A target that is itself about to go, as in a redirect loop, holds nothing.
        known = find_records(db, targets.values()).values()
        ids = [each.id for each in known if not (each.held and each.held.kind == Loss.REMOVED)]
        targets = {old: new for old, new in targets.items() if new in ids}
        pages = pages_by_id(db, [*targets, *ids], without=_NOT_COMPARED)
        pages |= {url_id(each.page.url): each.page for each in losses.held_pages(db, ids)}
        for old, new in targets.items():
            if old in pages and new in pages and not loss_of(pages[old], pages[new]):
                is_twin = url_id(on_other_scheme(pages[old].url)) == new
                if is_twin or (pages[old].text and pages[old].text == pages[new].text):
                    yield old


def _renamed(db: CrawlDb, records: list[UrlRecord], started: datetime) -> Iterator[bytes]:
    """Yield a host's pages that are gone, but whose text this run has found at a new URL there."""
    gone = sketches.members_by_url(db, (e.url for e in records if _held(e).reason == "gone"))
    kept = {member.id: member.duplicate_of or url for url, member in gone.items()}
    clusters = {url_id(url): url for url in kept.values()}
    clusters |= {e.id: e.duplicate_of or "" for e in sketches.duplicates_of(db, {*kept.values()})}
    host = records[0].id[:HOST_ID_BYTES]
    found_anew = {
        clusters[each.id]
        for some in batched(each for each in clusters if each.startswith(host))
        for each in find_records(db, some).values()
        if each.visits == 1 and each.fetched_at and each.fetched_at >= started
    }
    return (page_id for page_id, cluster in kept.items() if cluster in found_anew)


def _weigh(
    db: CrawlDb, host: bytes, records: list[UrlRecord], started: datetime | None
) -> _HostLosses:
    """A run that asks for part of a host judges its own losses, but counts the earlier ones too."""
    settled = [each for each in records if each.state in _SETTLED]
    new = [r for r in settled if not _held(r).kept or (started and _held(r).at >= started)]
    real = {each.id for each in _real_losses(db, records, started)} if new else set()
    if not (lost := [each for each in new if each.id in real]):
        return _HostLosses(host, new, [])
    # Pages that were rewritten are good answers too.
    good = losses.count_unharmed(db, host, _run_start(lost, started)) + len(new) - len(lost)
    earlier = 0 if good else losses.count_unconfirmed(db, host)
    count, stored = len(real) + earlier, hosts.count_pages(db, host) + earlier
    mass = is_mass_loss(count, stored, count + good, seed_lost=any(each.seed for each in lost))
    trees = {} if mass else _lost_trees(db, host, [each.url for each in records if each.id in real])
    if inside := [each for each in lost if each.url.startswith(tuple(trees))]:
        return _HostLosses(host, new, inside, True, trees=trees)
    return _HostLosses(host, new, lost, mass, 0 if good else earlier + len(lost))


def _lost_trees(db: CrawlDb, host: bytes, lost: Sequence[str]) -> dict[str, int]:
    """Return the local seed folders that are missing or have a mass loss, with their page counts.

    They are all one host, and any of them may be a share that is no longer mounted.
    """
    if not lost[0].startswith("file:"):
        return {}
    folders, gone = set(seed_urls(db)), set(lost)
    if not (counts := _count_inside(folders, lost)):
        return {}
    stored = _count_inside(folders, losses.stored_urls(db, host))
    trees = {
        folder
        for folder, count in counts.items()
        if folder in gone or is_mass_loss(count, stored[folder], stored[folder])
    }
    return {each: stored[each] for each in sorted(trees) if len(_count_inside(trees, [each])) == 1}


def _count_inside(folders: Container[str], urls: Iterable[str]) -> Counter[str]:
    above = (url[: slash.end()] for url in urls for slash in re.finditer("/", url))
    return Counter(each for each in above if each in folders)


def _run_start(lost: Sequence[UrlRecord], started: datetime | None) -> datetime:
    first = min(_held(each).at for each in lost)
    return min(started or first - _ROUND, first)


def _is_widespread(db: CrawlDb, small: Sequence[_HostLosses], started: datetime | None) -> bool:
    """Whether hosts that each lose little are a mass loss together, as behind a broken proxy."""
    if len(small) < _FEWEST_HOSTS:
        return False
    lost = [record for each in small for record in each.lost]
    unharmed = losses.count_unharmed(db, None, _run_start(lost, started))
    return is_mass_loss(len(lost), count_pages(db), len(lost) + unharmed)


def _judge_host(
    db: CrawlDb, config: Config, found: _HostLosses, started: datetime | None
) -> Verdict:
    host, new, lost, mass, unconfirmed, trees = found
    if not mass:
        # With no good answer beside them, the next run checks that it was no outage.
        applied = _apply(db, config, new, due_now=unconfirmed > 0)
        if unconfirmed:
            losses.set_unconfirmed(db, host, unconfirmed)
        return Verdict(applied, [])
    grace, stored = config["WEBMINE_LOSS_GRACE_SECONDS"], hosts.count_pages(db, host)
    staying = {each.id: _held(each) for each in lost if not _held(each).has_lasted(grace)}
    changes = UrlUpdates()
    for record_id, held in staying.items():
        changes.set(record_id, {"held": held._replace(kept=True)})
    changes.write(db)
    if staying:
        # Its redirects and its new URLs got the same answers, and have no page to hold.
        losses.make_failures_due(db, host, _run_start(lost, started))
    if 0 < len(staying) < _SAMPLE_PAGES:
        # A watcher may have asked for the seed alone. Other pages tell a move from an outage.
        losses.make_sample_due(db, host, _SAMPLE_PAGES, besides=staying)
    applied = _apply(db, config, [each for each in new if each.id not in staying])
    [(answer, times)] = Counter(_held(each).answer for each in lost).most_common(1)
    answer = answer if times == len(lost) else f"{answer}, or the like"
    name = " with ".join(islice(trees, _HOSTS_NAMED)) or host_of(lost[0].url)
    kept = KeptHost(name, len(staying), sum(trees.values()) or stored, answer)
    return Verdict(applied, [kept] if staying else [])


def _judge_targets(db: CrawlDb, config: Config, targets: list[UrlRecord]) -> int:
    """Store the pages whose redirect was applied, and drop those whose redirect has ended."""
    first = {each.id: url_id((each.via or [each.url])[0]) for each in targets}
    sources = find_records(db, first.values())
    moved, needless = [], []
    for target in targets:
        source = sources.get(first[target.id])
        if source is None or not source.stored:
            moved.append(target)
        elif not _is_held_redirect(source):
            needless.append(target.id)
    changes = UrlUpdates()
    for each in needless:
        changes.set(each, {"held": None})
    changes.write(db)
    losses.drop_held_pages(db, needless)
    return _apply(db, config, moved)


def _apply(db: CrawlDb, config: Config, records: list[UrlRecord], *, due_now: bool = False) -> int:
    hidden: list[str] = []
    for some in batched(records, 100):
        removed = [each for each in some if _held(each).kind == Loss.REMOVED]
        remove_pages(db, {each.id: 0 for each in removed})
        forget_pages(db, config, [each.url for each in removed])
        replaced = [each.id for each in some if _held(each).kind != Loss.REMOVED]
        writes = list(losses.held_pages(db, replaced))
        sketches = [(w.page.url, None if w.page.excluded else w.sketch) for w in writes]
        for write, mark in zip(writes, mark_duplicates(db, config, sketches), strict=True):
            write.page.duplicate_of = mark
        save_pages(db, writes)
        noindex = {each.page.url for each in writes if each.page.excluded == "noindex"}
        changes = UrlUpdates()
        for record in some:
            values: dict[str, Any] = _held(record).deferred | {"held": None}
            if record.url in noindex and _held(record).kind == Loss.EXCLUDED:
                hidden.append(record.url)
                values["due"] = min(values["due"], _held(record).at + _NOINDEX_REVISIT)
            # A seed's redirect to another site widens the scope only now, at another visit.
            if due_now or (record.seed and _is_held_redirect(record)):
                values["due"] = datetime.now(UTC)
            changes.set(record.id, values)
        changes.write(db)
        losses.drop_held_pages(db, replaced)
    if hidden:
        pages = counted(len(hidden), "page")
        logger.warning("A new noindex takes %s out of the search, such as %s.", pages, hidden[0])
    return len(records)
