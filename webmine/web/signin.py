"""Guards /admin: the sign-in with its limit on guesses, the session, and the forms' token."""

from __future__ import annotations

import hmac
import math
import secrets
import threading
import time
from typing import Any

from flask import Response, request
from itsdangerous import BadData, URLSafeTimedSerializer
from werkzeug.exceptions import Forbidden, TooManyRequests

from webmine.web.secret import admin_secret
from webmine.web.site import current_site

MAX_GUESSES = 5
GUESS_SECONDS = 60
SESSION_SECONDS = 12 * 3600

_COOKIE = "webmine-admin"
_ADDRESSES_KEPT = 10_000


class GuessLimit:
    """Refuses a client that has given a wrong secret too often of late. Threads may share one."""

    def __init__(self) -> None:
        self._failures: dict[str, list[float]] = {}
        self._lock = threading.Lock()

    def is_right(self, given: str, secret: str) -> bool:
        client, now = request.remote_addr or "", time.monotonic()
        with self._lock:
            recent = [at for at in self._failures.get(client, ()) if at > now - GUESS_SECONDS]
            if len(recent) >= MAX_GUESSES:
                wait = math.ceil(recent[0] + GUESS_SECONDS - now)
                raise TooManyRequests(f"Too many wrong secrets: wait {wait} s.", retry_after=wait)
            if _same(given, secret):
                return True
            self._failures[client] = [*recent, now]
            if len(self._failures) > _ADDRESSES_KEPT:
                del self._failures[next(iter(self._failures))]
        return False


def signed(purpose: str, value: Any) -> str:
    return _serializer(purpose).dumps(value)


def unsigned(purpose: str, text: str, seconds: int) -> Any:
    """Return what ``signed`` was given, or None if the text is forged or too old."""
    try:
        return _serializer(purpose).loads(text, max_age=seconds)
    except BadData:
        return None


def session_token() -> str | None:
    """Return the token that the editor's forms carry, or None if nobody is signed in."""
    token: str | None = unsigned("session", request.cookies.get(_COOKIE, ""), SESSION_SECONDS)
    return token


def start_session(response: Response) -> None:
    _set_cookie(response, signed("session", secrets.token_urlsafe()), SESSION_SECONDS)


def end_session(response: Response) -> None:
    _set_cookie(response, "", 0)


def require_own_form(token: str | None) -> None:
    """Refuse a form that another site has sent. The sign-in form alone has no token."""
    is_foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")
    if is_foreign or (token and not _same(request.form.get("token", ""), token)):
        raise Forbidden("This form is not from this session: reload its page, and send it again.")


def _set_cookie(response: Response, value: str, seconds: int) -> None:
    # With no path, a browser takes the form's folder: /admin, under whatever path a proxy adds.
    response.set_cookie(
        _COOKIE,
        value,
        max_age=seconds,
        path=None,
        secure=current_site().absolute("").startswith("https:"),
        httponly=True,
        samesite="Strict",
    )


def _serializer(purpose: str) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(admin_secret(current_site().config), salt=purpose)


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
