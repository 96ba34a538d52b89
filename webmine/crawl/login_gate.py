"""Holds a host's requests back while the crawler logs in, and decides on the refused ones."""

from __future__ import annotations

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Protocol

from scrapy.http import Request, Response

from webmine.config import Config
from webmine.crawl.control import RunControl
from webmine.crawl.crawl_store import CrawlStore
from webmine.crawl.dbthread import DatabaseThread
from webmine.crawl.login_session import ADVICE, LoginSession
from webmine.crawl.open_visits import OpenVisits
from webmine.crawl.requests import FetchItem, RequestCancelled
from webmine.frontier.host_queue import HostQueue
from webmine.frontier.outcome import LOGIN, Failure, Outcome
from webmine.frontier.queues import Frontier
from webmine.frontier.url_record import UrlRecord
from webmine.handlers.logins import Credentials, Logins
from webmine.urls.normalize import origin_of

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.01
# A page at which the session ends this often is taken to end it.
_MAX_SESSIONS_ENDED = 4
# The schedule spreads so many failed visits over a week.
_DOUBTED_VISITS = 5
_SAMPLE_PAGES = 6
_PROMPT_LOGINS = 8
_SHORTEST_SESSION_SECONDS = 60

_Refusal = tuple[FetchItem, Response]


class Sender(Protocol):
    """What the gate needs of the ``Fetcher``."""

    def awaits_answer(self, host: HostQueue) -> bool: ...

    def send_again(self, item: FetchItem) -> None: ...

    def accept(self, item: FetchItem, response: Response) -> None: ...


@dataclass
class _Hold:
    task: asyncio.Task[None]
    refused: list[_Refusal] = field(default_factory=list)


class LoginGate:
    """The sessions of a run. However many requests are refused at once, there is one login."""

    def __init__(
        self,
        config: Config,
        logins: Logins | None,
        download: Callable[[Request], Awaitable[Response]],
        control: RunControl,
        database: DatabaseThread,
        frontier: Frontier,
        visits: OpenVisits,
        sender: Sender,
    ) -> None:
        self._accepts_losses: bool = config["WEBMINE_ACCEPT_LOSSES"]
        self._logins = logins
        self._download = download
        self._control = control
        self._database = database
        self._frontier = frontier
        self._visits = visits
        self._sender = sender
        self._sessions: dict[str, LoginSession] = {}
        self._unproven = Counter[LoginSession]()
        self._warned: set[LoginSession] = set()
        self._holds: dict[HostQueue, _Hold] = {}

    def admits(self, host: HostQueue, record: UrlRecord) -> bool:
        """Return False if the URL must wait for the first login, which then begins."""
        if (session := self._session(record.url)) is None or session.is_open:
            return True
        self._hold(host, lambda: session.renew(seed=record.given))
        return False

    def takes(self, item: FetchItem, response: Response) -> bool:
        """Take over an item whose answer may mean that the session is lost."""
        if (session := self._session(item.visit.record.url)) is None:
            return False
        if not session.form.may_refuse(response):
            session.note_page(response, was_refused=item.was_refused)
            return False
        if item.host.leaving:
            self._visits.abandon(item.visit)
            return True
        if item.host not in self._holds:
            self._hold(item.host, lambda: self._recover(item.host, session))
        self._holds[item.host].refused.append((item, response))
        return True

    def release(self, host: HostQueue) -> None:
        """End the hold. URLs that are still undecided stay queued."""
        if hold := self._holds.pop(host, None):
            if hold.task is not asyncio.current_task():
                hold.task.cancel()
            for item, _ in hold.refused:
                self._visits.abandon(item.visit)
            self._frontier.await_login(host, False)
            self._control.wake_engine()

    def _session(self, url: str) -> LoginSession | None:
        if not (login := self._logins and self._logins.of(url)):
            return None
        if login.origin not in self._sessions:
            self._sessions[login.origin] = LoginSession(login, self._download)
            if login.credentials == Credentials.HEADERS:
                self._control.spawn(self._remember(login.origin))
        return self._sessions[login.origin]

    async def _remember(self, origin: str) -> None:
        await self._database.call(CrawlStore.add_authenticated_origin, origin)

    def _hold(self, host: HostQueue, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        async def run() -> None:
            # A late answer to a guest could replace the new session's cookie.
            while self._sender.awaits_answer(host):
                await asyncio.sleep(_POLL_SECONDS)
            try:
                await work()
            except RequestCancelled:
                self._frontier.drain(host)
            except Exception as error:
                self._control.fail(error)
            self.release(host)

        self._holds[host] = _Hold(self._control.spawn(run()))
        self._frontier.await_login(host, True)

    async def _recover(self, host: HostQueue, session: LoginSession) -> None:
        refused = self._holds[host].refused
        is_alive, is_new = await session.holds(), False
        # With no probe, a page that is refused again after a new login is taken as forbidden.
        is_final = not session.has_probe
        is_unproven = is_final and not all(item.was_refused for item, _ in refused)
        samples = is_unproven and self._takes_samples(session)
        tries_login = is_unproven and session.login.fields and self._may_log_in(session)
        if not is_alive and (session.has_probe or samples or tries_login):
            await session.renew(await self._stored_pages(refused[0][0]) if samples else [])
            is_new = bool(session.login.fields)
            is_alive = session.has_probe and not is_new
            refused[0][0].sessions_ended += 1
        while refused:
            item, response = refused.pop(0)
            if not is_new or (is_final and item.was_refused):
                self._close(item, response, session, is_certain=is_alive)
            elif item.sessions_ended >= _MAX_SESSIONS_ENDED:
                self._fail(item, "each request for it ended the session", keep_page=True)
            else:
                item.was_refused = True
                self._sender.send_again(item)

    def _takes_samples(self, session: LoginSession) -> bool:
        """A site may have no probe, so it is sought only at the 1st, 2nd, 4th, 8th... refusal."""
        self._unproven[session] += 1
        return self._unproven[session].bit_count() == 1

    def _may_log_in(self, session: LoginSession) -> bool:
        """Where many links are forbidden, a new session is taken to hold for a while."""
        if (refusals := self._unproven[session]) == _PROMPT_LOGINS + 1:
            logger.warning(
                "%s refuses many links, so logins are now a minute apart. The next run asks again "
                "for what is refused in between.",
                session.login.origin,
            )
        return refusals <= _PROMPT_LOGINS or session.age > _SHORTEST_SESSION_SECONDS

    async def _stored_pages(self, item: FetchItem) -> list[str]:
        """Return a few pages of the item's origin that may still be fetched."""
        if self._accepts_losses:
            return []
        origin = origin_of(item.visit.record.url)
        urls = await self._database.call(CrawlStore.sample_pages, origin, 10 * _SAMPLE_PAGES)
        return [url for url in urls if not item.robots.rules.refusal(url)][:_SAMPLE_PAGES]

    def _close(
        self, item: FetchItem, response: Response, session: LoginSession, *, is_certain: bool
    ) -> None:
        """Take a refusal as the page's own. While that is in doubt, it removes no page."""
        record, status, form = item.visit.record, response.status, session.form
        in_doubt = not (is_certain or self._accepts_losses or record.failures >= _DOUBTED_VISITS)
        is_refusal = form.refuses(response)
        # Where no new login was tried, even a new URL is worth another visit.
        is_closed = status in (401, 403) or (session.login.fields and is_refusal)
        may_open = is_closed and not item.was_refused
        if form.replaces_page(response) or (not is_certain and form.is_notice(response)):
            detail = "the site asks for a login"
        elif in_doubt and (may_open or (record.stored and is_refusal)):
            detail = f"HTTP {status}"
        else:
            self._sender.accept(item, response)
            return
        if in_doubt and (record.stored or record.seed) and session not in self._warned:
            self._warned.add(session)
            logger.warning(
                "%s is refused, and no other page shows that the login works: %s.",
                *(record.url, ADVICE[session.login.credentials]),
            )
        self._fail(item, detail, keep_page=in_doubt)

    def _fail(self, item: FetchItem, detail: str, *, keep_page: bool) -> None:
        outcome = Outcome(datetime.now(UTC), transient=keep_page)
        item.visit.outcome = outcome.fail(Failure(LOGIN, detail))
        self._visits.save(item.visit)
