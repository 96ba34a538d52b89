"""Holds a host's requests back while the crawler logs in, and decides on the refused ones."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Protocol

from scrapy.http import Request, Response

from webmine.crawl.control import RunControl
from webmine.crawl.login_session import LoginSession
from webmine.crawl.open_visits import OpenVisits
from webmine.crawl.requests import FetchItem
from webmine.frontier.host_queue import HostQueue
from webmine.frontier.outcome import Failure, Outcome
from webmine.frontier.queues import Frontier
from webmine.frontier.url_record import UrlRecord
from webmine.handlers.logins import FormLogin
from webmine.urls.normalize import origin_of

LOGIN = "login"

_POLL_SECONDS = 0.01
# A page at which the session ends this often is taken to end it.
_MAX_SESSIONS_ENDED = 4


class Sender(Protocol):
    """What the gate needs of the ``Fetcher``."""

    def awaits_answer(self, host: HostQueue) -> bool: ...

    def send_again(self, item: FetchItem) -> None: ...

    def accept(self, item: FetchItem, response: Response) -> None: ...


@dataclass
class _Hold:
    task: asyncio.Task[None]
    refused: list[tuple[FetchItem, Response]] = field(default_factory=list)


class LoginGate:
    """The sessions of a run. However many requests are refused at once, there is one login."""

    def __init__(
        self,
        logins: Iterable[FormLogin],
        download: Callable[[Request], Awaitable[Response]],
        control: RunControl,
        frontier: Frontier,
        visits: OpenVisits,
        sender: Sender,
    ) -> None:
        self._control = control
        self._frontier = frontier
        self._visits = visits
        self._sender = sender
        sessions = [LoginSession(login, download) for login in logins]
        self._sessions = {origin: each for each in sessions for origin in each.login.site}
        self._holds: dict[HostQueue, _Hold] = {}

    def admits(self, host: HostQueue, record: UrlRecord) -> bool:
        """Return False if the URL must wait for the first login, which then begins."""
        if (session := self._session(record.url)) is None or session.is_open:
            return True
        self._hold(host, lambda: session.log_in(seed=record.given))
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
        return self._sessions.get(origin_of(url)) if self._sessions else None

    def _hold(self, host: HostQueue, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        async def run() -> None:
            # A late answer to a guest could replace the new session's cookie.
            while self._sender.awaits_answer(host):
                await asyncio.sleep(_POLL_SECONDS)
            try:
                await work()
            except Exception as error:
                self._control.fail(error)
            self.release(host)

        self._holds[host] = _Hold(self._control.spawn(run()))
        self._frontier.await_login(host, True)

    async def _recover(self, host: HostQueue, session: LoginSession) -> None:
        refused = self._holds[host].refused
        first = refused[0][0]
        is_alive = await session.holds()
        # With no probe, a page that is refused again after a new login is taken as forbidden.
        is_final = is_alive or not session.has_probe
        if not is_alive and not (is_final and all(item.was_refused for item, _ in refused)):
            sources = filter(None, (item.visit.record.found_on for item, _ in refused))
            known = next((url for url in sources if self._session(url) is session), None)
            await session.log_in(known_page=known)
            first.sessions_ended += 1
        while refused:
            item, response = refused.pop(0)
            if is_alive or (is_final and item.was_refused):
                self._close(item, response, session, is_certain=is_alive)
            elif item.sessions_ended >= _MAX_SESSIONS_ENDED:
                self._fail(item, "each request for it ended the session", keep_page=True)
            else:
                item.was_refused = True
                self._sender.send_again(item)

    def _close(
        self, item: FetchItem, response: Response, session: LoginSession, *, is_certain: bool
    ) -> None:
        """Take a refusal as the page's own. It removes a stored page only if that is certain."""
        keep_page = item.visit.record.stored and not is_certain
        if session.form.replaces_page(response):
            self._fail(item, "the site asks for a login even after one", keep_page=keep_page)
        elif keep_page and response.status != 200:
            self._fail(item, f"HTTP {response.status} even after a login", keep_page=True)
        else:
            self._sender.accept(item, response)

    def _fail(self, item: FetchItem, detail: str, *, keep_page: bool) -> None:
        outcome = Outcome(datetime.now(UTC), transient=keep_page)
        item.visit.outcome = outcome.fail(Failure(LOGIN, detail))
        self._visits.save(item.visit)
