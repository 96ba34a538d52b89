"""Reads the cookies.txt that browsers' add-ons, curl and wget write.

``MozillaCookieJar`` would quote a faulty line, and so a session, in its error.
"""

from __future__ import annotations

import re
import time
from typing import NamedTuple

from yarl import URL

from webmine.errors import UsageError
from webmine.utils.files import read_text

_HTTP_ONLY = re.compile(r"^#HttpOnly_", re.IGNORECASE)
_LINE = re.compile(
    r"\.?([\w.-]+|\[[\da-f:]+\])(?::\d+)?\s+(true|false)\s+(/\S*)\s+(true|false)"
    r"(?:\s+(-?\d+(?:\.\d+)?)\s+|\t\t)([^\s=;]+)(?:\s++([^\t]*))?",
    re.IGNORECASE | re.ASCII,
)


class SavedCookie(NamedTuple):
    """A cookie from the file, as the header that its site once sent."""

    url: URL
    set_cookie: str

    def goes_to(self, host: str) -> bool:
        own = self.url.raw_host
        return host == own or (host.endswith(f".{own}") and "; Domain=" in self.set_cookie)


def read_cookie_file(path: str) -> list[SavedCookie]:
    """Return the cookies that have not expired. There is at least one."""
    cookies, expired = [], False
    for number, written in enumerate(read_text(path).split("\n"), 1):
        if not (line := _HTTP_ONLY.sub("", written.strip())) or line.startswith("#"):
            continue
        if not (match := _LINE.fullmatch(line)) or not (url := _url_of(match[1])):
            raise UsageError(
                f"{path}, line {number}, is not a cookie: save the file in the Netscape format "
                "(cookies.txt), with seven columns a line."
            )
        domain, subdomains, folder, secure, expires, name, value = match.groups("")
        if 0 < float(expires or 0) < time.time():
            expired = True
            continue
        header = f"{name}={value}; Path={folder}"
        header += f"; Domain={domain.lower()}" * (subdomains.lower() == "true")
        header += "; Secure" * (secure.lower() == "true")
        header += "; HttpOnly" * bool(_HTTP_ONLY.match(written.strip()))
        cookies.append(SavedCookie(url, header))
    if not cookies:
        cause = f"The cookies in {path} have expired" if expired else f"{path} holds no cookie"
        raise UsageError(f"{cause}: log in with your browser, and save them again.")
    return cookies


def _url_of(domain: str) -> URL | None:
    try:
        return URL(f"https://{domain}/")
    except ValueError:
        return None
