"""Enters leads into the stored frontier. Every write here can be repeated."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from webmine.config import Config
from webmine.crawling.leads import Lead, Leads
from webmine.frontier.admission import NOFOLLOW, Admission
from webmine.frontier.entries import Entry, State
from webmine.frontier.hosts import Host
from webmine.frontier.outcomes import HOST_REFUSALS, Fault
from webmine.frontier.strategies import load_strategy
from webmine.packing import PackedLinks
from webmine.store import hosts, seeds
from webmine.store.bulk import batched
from webmine.store.database import CrawlDb
from webmine.store.frontier import Changes, find_entries, insert_entries
from webmine.store.links import read_pages
from webmine.urls.canonical import HOST_ID_BYTES, host_of

_TAKEN_OVER = (
    *("state", "reason", "detail", "key", "order", "depth", "score"),
    *("found_on", "via", "sitemap"),
)


@dataclass
class News:
    """What the event loop must learn after a write."""

    offers: list[tuple[Entry, bool]] = field(default_factory=list)
    """Queued URLs of held hosts, and whether each is new in the queue."""
    other_hosts: bool = False


class Discovery:
    def __init__(self, db: CrawlDb, config: Config) -> None:
        self.strategy = load_strategy(config)
        self.admission = Admission(config)
        self.leads = Leads(self.strategy, self.admission)
        self.held: dict[bytes, Host] = {}
        """The hosts whose queue this worker serves. The others are told through the store."""
        self.pays_fetched = False
        """Whether fetched pages go on collecting score, as in Nutch. It costs a write a link."""
        self.seed_count = 0
        self._db = db
        self.load_seeds()

    def load_seeds(self) -> None:
        if (count := seeds.count_seeds(self._db)) != self.seed_count:
            self.admission.add_seeds(seeds.seed_urls(self._db))
            self.seed_count = count

    def add_seeds(self, urls: Sequence[str]) -> None:
        seeds.add_seeds(self._db, urls)
        self.admission.add_seeds(urls)

    def enter(self, leads: Sequence[Lead], news: News) -> None:
        while leads:
            leads = self._enter(leads, news)

    def enter_many(self, leads: Iterable[Lead]) -> None:
        """For more URLs than memory should hold: even held hosts read them from the store."""
        for some in batched(leads, 2000):
            self.enter(some, news := News())
            self._announce([entry for entry, _ in news.offers])

    def tell(self, queued: Iterable[tuple[Entry, bool]], news: News) -> None:
        others = []
        for entry, new in queued:
            if entry.id[:HOST_ID_BYTES] in self.held:
                news.offers.append((entry, new))
            else:
                others.append(entry)
        self._announce(others)
        news.other_hosts |= bool(others)

    def _enter(self, leads: Sequence[Lead], news: News) -> list[Lead]:
        """Return the links of fetched pages that have come nearer to a seed."""
        if self.strategy.uniform:
            self._start_clocks([lead.entry for lead in leads])
        known = find_entries(self._db, {lead.entry.id for lead in leads})
        new = self._insert([lead for lead in leads if lead.entry.id not in known])
        known |= find_entries(self._db, {e.entry.id for e in leads} - known.keys() - new.keys())
        known |= new
        queued = {key: True for key, entry in new.items() if entry.state == State.QUEUED}
        changes, nearer = Changes(), {}
        shares: dict[bytes, dict[int, float]] = defaultdict(dict)
        for found, nofollow, giver in leads:
            entry = known[found.id]
            if nofollow or entry is found:
                continue
            before = entry.state, entry.place, entry.depth
            if giver is not None and self._collects(entry):
                shares[entry.id][giver] = found.score
            self._merge(entry, found, changes)
            if entry.state == State.QUEUED and before != (entry.state, entry.place, entry.depth):
                queued.setdefault(entry.id, before[0] != State.QUEUED)
            if entry.depth < before[2] and entry.visits:
                nearer[entry.id] = entry
        for key, paid in shares.items():
            changes.credit(key, paid, rekey=True)
            known[key].score += sum(paid.values())
            known[key].key = -known[key].score
            if known[key].state == State.QUEUED:
                queued.setdefault(key, False)
        changes.write(self._db)
        self.tell(((known[key], is_new) for key, is_new in queued.items()), news)
        for entry in known.values():
            unreached = entry.reason == NOFOLLOW or (entry.reason and entry.url.startswith("file:"))
            self.leads.remember(entry, reached=not unreached, waiting=self._collects(entry))
        limited = self.admission.max_depth is not None
        return list(self._stored_leads(nearer)) if nearer and limited else []

    def _collects(self, entry: Entry) -> bool:
        return entry.state == State.QUEUED or (self.pays_fetched and entry.state != State.SKIPPED)

    def _insert(self, leads: Sequence[Lead]) -> dict[bytes, Entry]:
        first: dict[bytes, Lead] = {}
        for lead in leads:
            first.setdefault(lead.entry.id, lead)
        for entry, nofollow, _ in first.values():
            fault = self.admission.refusal(entry)
            _judge(entry, fault or (Fault(NOFOLLOW, "no link allows it") if nofollow else None))
        givers = {key: lead.giver for key, lead in first.items() if lead.giver is not None}
        taken = insert_entries(self._db, (lead.entry for lead in first.values()), givers)
        return {key: lead.entry for key, lead in first.items() if key not in taken}

    def _merge(self, entry: Entry, found: Entry, changes: Changes) -> None:
        """Let another way to a known URL improve its record."""
        if found.seed and (not entry.seed or (found.given and not entry.given)):
            entry.seed, entry.via = True, found.via
            changes.set(entry.id, {"seed": True, "via": found.via})
        if entry.state == State.SKIPPED and entry.reason not in HOST_REFUSALS:
            fault = self.admission.refusal(found)
            if fault is None or entry.reason == NOFOLLOW:
                _judge(found, fault)
                values = {name: getattr(found, name) for name in _TAKEN_OVER}
                for name, value in values.items():
                    setattr(entry, name, value)
                changes.set(entry.id, values, if_state=State.SKIPPED)
        nearer = found.depth < entry.depth
        if nearer:
            entry.depth = found.depth
            changes.lower(entry.id, depth=found.depth)
        lowers = self.strategy.repeats == "lowest" or (nearer and self.strategy.repeats == "nearer")
        if lowers and entry.state == State.QUEUED and found.key < entry.key:
            entry.key = found.key
            changes.lower(entry.id, key=found.key)

    def _stored_leads(self, entries: dict[bytes, Entry]) -> Iterator[Lead]:
        for page in read_pages(self._db, entries, *PackedLinks._fields):
            entry = entries[page.pop("_id")]
            yield from self.leads.of_links(entry, PackedLinks(**page), 0.0, pays=False)
        for entry in entries.values():
            if entry.redirect_to and entry.redirect_to.startswith(("http", "ftp:", "file:")):
                yield self.leads.of_redirect(entry, entry.redirect_to)

    def _start_clocks(self, entries: Sequence[Entry]) -> None:
        """A random key is a waiting time, counted from the last pick on its host."""
        ids = {entry.id[:HOST_ID_BYTES] for entry in entries}
        clocks = hosts.clocks(self._db, others) if (others := ids - self.held.keys()) else {}
        clocks |= {key: self.held[key].clock for key in ids & self.held.keys()}
        for entry in entries:
            entry.key += clocks.get(entry.id[:HOST_ID_BYTES], 0.0)

    def _announce(self, entries: Iterable[Entry]) -> None:
        best: dict[str, float] = {}
        for entry in entries:
            host = host_of(entry.url)
            best[host] = min(entry.key, best.get(host, entry.key))
        hosts.announce(self._db, hosts.QUEUE, best)


def _judge(entry: Entry, fault: Fault | None) -> None:
    if fault:
        entry.state, entry.reason, entry.detail = State.SKIPPED, fault.reason, fault.detail
