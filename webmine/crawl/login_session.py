"""Logs in to one site, and finds out whether the session still holds."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any

from scrapy.http import Request, Response

from webmine.crawl.login_form import LoginForm, redirect_target
from webmine.crawl.requests import SEED, RequestCancelled, attempt_of
from webmine.errors import WebmineError
from webmine.frontier.retry import TOO_MANY_REQUESTS
from webmine.handlers.cookies import JAR, NEW_JAR
from webmine.handlers.logins import WITHOUT, Credentials, Login
from webmine.urls.normalize import origin_of

logger = logging.getLogger(__name__)

_MAX_REDIRECTS = 10
_ATTEMPTS = 3
_MAX_PROBE_BYTES = 1024**2
# robots.txt often forbids the form, but the user has named it.
_META = dict.fromkeys(
    ("verbatim_url", "dont_obey_robotstxt", "dont_redirect", "dont_retry", "dont_cache"), True
)
ADVICE = {
    Credentials.FORM: "check the fields' values, and whether the account is locked",
    Credentials.COOKIES: "if the cookies have expired, save them again from your browser",
    Credentials.HEADERS: "check the password or token, and whether the account is locked",
    Credentials.MISSING: "this crawl's credentials are not stored, so give them again",
}


class _NoAnswerError(WebmineError):
    """A request of the session's own has failed, as it may have for anyone."""

    def __init__(self, failure: WebmineError, status: int | None) -> None:
        super().__init__(failure)
        self.status = status


class LoginSession:
    """The session on one origin.

    A forbidden page and a lost session look alike. They are told apart by a probe: a page that is
    known to be open to the session and closed to guests.
    """

    def __init__(self, login: Login, download: Callable[[Request], Awaitable[Response]]) -> None:
        self.login = login
        self.form = LoginForm(login)
        self.is_open = not login.fields
        """False until the first login. Cookies and headers need none."""
        self._download = download
        self._probe: str | None = None
        self._last_page: str | None = None
        self._is_seed = False
        self._renewed = time.monotonic()

    @property
    def age(self) -> float:
        """Seconds since the last login."""
        return time.monotonic() - self._renewed

    @property
    def has_probe(self) -> bool:
        return self._probe is not None

    def note_page(self, response: Response, *, was_refused: bool) -> None:
        """Take note of an answer that was no refusal."""
        if response.status in (200, 304) and len(response.body) <= _MAX_PROBE_BYTES:
            self._last_page = response.url
            if was_refused and not self._probe:
                self._probe = response.url

    async def holds(self) -> bool:
        """Return True only if the probe shows that the session is alive."""
        if not self._probe:
            return False
        response = await self._get(self._probe)
        if response is not None and self.form.may_refuse(response):
            return False
        if response is None or response.status != 200:
            self._probe = None
        return self.has_probe

    async def renew(self, stored: Sequence[str] = (), *, seed: bool = False) -> None:
        """Log in, if there is a form, and raise WebmineError if the site then stays closed.

        The *stored* pages were open at some time, and may become the probe.
        """
        self._is_seed = seed
        known = list(dict.fromkeys(filter(None, [self._last_page, *stored])))
        closed = [self._probe] if self._probe else await self._closed_to_guests(known)
        if self.login.fields:
            await self._submit()
        served = {self._probe, self._last_page}
        answers = await self._find_probe(closed)
        refused = [url for url, each in answers.items() if url in served or self.form.refuses(each)]
        # A few stored pages among public ones may just have been withdrawn.
        is_most = 2 * len(refused) > len(known)
        if is_most or served.intersection(refused) or _is_rejected(answers.values()):
            raise self._refusal(refused[0], is_stored=bool(stored))
        self.is_open, self._is_seed, self._renewed = True, False, time.monotonic()
        if self.login.fields:
            logger.info("Logged in to %s.", self.login.origin)

    async def _closed_to_guests(self, urls: Sequence[str]) -> list[str]:
        login = self.login
        meta: dict[str, Any] = {NEW_JAR: True} if login.fields else {WITHOUT: login.credentials}
        answers = {url: await self._get(url, meta) for url in urls}
        return [url for url, each in answers.items() if each and self.form.may_refuse(each)]

    async def _find_probe(self, closed: Sequence[str]) -> dict[str, Response]:
        """Take the first page that is served. If none is, return what may be refusals."""
        self._probe, refused = None, {}
        for url in closed:
            if (response := await self._get(url)) is None:
                continue
            if self.form.may_refuse(response):
                refused[url] = response
                # Each may count as a wrong password, and a few of those lock an account.
                if _is_rejected(refused.values()):
                    break
            elif response.status == 200:
                self._probe = url
                return {}
        return refused

    async def _get(self, url: str, meta: dict[str, Any] | None = None) -> Response | None:
        """Fetch a known page. One that is broken says nothing of the session."""
        try:
            return await self._send(Request(url, meta=meta))
        except _NoAnswerError:
            return None

    async def _submit(self) -> None:
        page, _ = await self._follow(Request(self.login.page, meta={NEW_JAR: True}))
        try:
            request = self.form.submission(page)
        except ValueError as error:
            cause = error if page.status < 400 else f"it gives HTTP {page.status}: check `page`"
            raise self._failure(f"at {page.url.partition('?')[0]}, {cause}") from None
        request.headers["Origin"] = origin_of(page.url)
        answer, redirects = await self._follow(request)
        if self.form.is_in(answer):
            raise self._failure("the site shows the form again: check the name and the password")
        # After a redirect, an error is only that of the page where the user lands.
        if answer.status >= 400 and not redirects:
            advice = ADVICE[Credentials.FORM]
            raise self._failure(f"the form was answered with HTTP {answer.status}: {advice}")

    async def _follow(self, request: Request) -> tuple[Response, int]:
        """Return the response that the redirects end in, and how many there were."""
        is_submission, has_session = request.method == "POST", False
        for redirects in range(_MAX_REDIRECTS):
            try:
                response = await self._send(request)
            except _NoAnswerError as error:
                status = error.status or 0
                if not (has_session and request.method == "GET" and status >= 500):
                    raise
                response = Response(request.url, status)
                page = request.url.partition("?")[0]
                logger.warning("The login led to %s, which gave HTTP %d. Going on.", page, status)
            # Until the site has set a cookie, a broken step may be the one that makes the session.
            if is_submission and origin_of(request.url) in self.login.site:
                has_session |= "Set-Cookie" in response.headers
            if not (target := redirect_target(response)):
                return response, redirects
            repeats = response.status in (307, 308) and request.method == "POST"
            request = request.replace(url=target, meta={}) if repeats else Request(target)
        raise self._failure(f"there were over {_MAX_REDIRECTS} redirects: check `page`")

    async def _send(self, request: Request) -> Response:
        origin = origin_of(request.url)
        is_trusted = origin in self.login.trusted
        if request.body and not is_trusted:
            raise self._failure(
                f"the password would go to {origin}: if that is right, give an address there as "
                "`page`"
            )
        meta = _META | request.meta | {SEED: self._is_seed and origin in self.login.site}
        meta |= {JAR: self.login.origin} if is_trusted and self.login.page else {}
        for attempts in range(1, _ATTEMPTS + 1):
            try:
                response = await self._download(request.replace(meta=meta))
                if not (attempt := attempt_of(response)).transient:
                    return response
            except (WebmineError, RequestCancelled):
                raise
            except Exception as error:
                attempt = attempt_of(error)
            is_throttled = attempt.status == TOO_MANY_REQUESTS and request.method == "POST"
            if not attempt.transient or is_throttled or attempts == _ATTEMPTS:
                break
            await asyncio.sleep(attempts)
        reason, detail = attempt.failure
        cause = f"{request.url.partition('?')[0]} gave {reason} ({detail}): check it, and try again"
        raise _NoAnswerError(self._failure(cause), attempt.status)

    def _refusal(self, url: str, *, is_stored: bool) -> WebmineError:
        otherwise = ". If such pages are closed for good, add --accept-losses" * is_stored
        return self._failure(f"{url} is still refused: {ADVICE[self.login.credentials]}{otherwise}")

    def _failure(self, cause: str) -> WebmineError:
        return WebmineError(
            f"The login to {self.login.origin} failed: {cause}. No page was removed."
        )


def _is_rejected(answers: Iterable[Response]) -> bool:
    return sum(each.status == 401 for each in answers) > 1
