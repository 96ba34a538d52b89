"""Logs in to one site, and finds out whether the session still holds."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Callable

from scrapy.http import Request, Response

from webmine.crawl.login_form import LoginForm, redirect_target
from webmine.crawl.requests import SEED, attempt_of
from webmine.errors import WebmineError
from webmine.handlers.cookies import JAR, NEW_JAR
from webmine.handlers.logins import FormLogin
from webmine.urls.normalize import origin_of

logger = logging.getLogger(__name__)

_MAX_REDIRECTS = 10
_ATTEMPTS = 3
_MAX_PROBE_BYTES = 1024**2
# robots.txt often forbids the form, but the user has named it.
_META = dict.fromkeys(
    ("verbatim_url", "dont_obey_robotstxt", "dont_redirect", "dont_retry", "dont_cache"), True
)


class LoginSession:
    """The session on one origin.

    A forbidden page and a lost session look alike. They are told apart by a probe: a page that is
    known to be open to the session and closed to guests.
    """

    def __init__(self, login: FormLogin, download: Callable[[Request], Awaitable[Response]]):
        self.login = login
        self.form = LoginForm(login)
        self.is_open = not login.fields
        """False until the first login. Cookies from a browser need none."""
        self._download = download
        self._probe: str | None = None
        self._last_page: str | None = None
        self._is_seed = False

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
        response = await self._send(Request(self._probe))
        if self.form.may_refuse(response):
            return False
        if response.status != 200:
            self._probe = None
        return self.has_probe

    async def log_in(self, *, seed: bool = False, known_page: str | None = None) -> None:
        """Start a new session, or raise WebmineError. *known_page* was open at some time."""
        login, self._is_seed = self.login, seed
        page = self._last_page or known_page
        if not login.fields:
            if page and not self.form.may_refuse(await self._send(Request(page))):
                return
            raise WebmineError(
                f"{login.origin} asks for a login, so the saved cookies no longer serve: "
                "save them again from your browser, and run the command again."
            )
        if not self._probe and page:
            as_guest = await self._send(Request(page, meta={NEW_JAR: True}))
            self._probe = page if self.form.may_refuse(as_guest) else None
        await self._submit()
        if self._probe and self.form.may_refuse(await self._send(Request(self._probe))):
            raise self._failure(f"{self._probe} is still refused: check the fields' values")
        self.is_open, self._is_seed = True, False
        logger.info("Logged in to %s.", login.origin)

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
            raise self._failure(f"the form was answered with HTTP {answer.status}: check `fields`")

    async def _follow(self, request: Request) -> tuple[Response, int]:
        """Return the response that the redirects end in, and how many there were."""
        for redirects in range(_MAX_REDIRECTS):
            response = await self._send(request)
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
        meta |= {JAR: self.login.origin} if is_trusted else {}
        for attempts in range(1, _ATTEMPTS + 1):
            try:
                response = await self._download(request.replace(meta=meta))
                if not (attempt := attempt_of(response)).transient:
                    return response
            except WebmineError:
                raise
            except Exception as error:
                attempt = attempt_of(error)
            if not attempt.transient or attempts == _ATTEMPTS:
                break
            await asyncio.sleep(attempts)
        reason, detail = attempt.failure
        raise self._failure(f"{origin} gave {reason} ({detail}): check it, and try again")

    def _failure(self, cause: str) -> WebmineError:
        return WebmineError(
            f"The login to {self.login.origin} failed: {cause}. No page was removed."
        )
