"""The main text of whatever a user names: a file, a folder of files, a URL or standard input."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote, urlsplit

from webmine.config import Config
from webmine.errors import FetchError, ParseError, UsageError, WebmineError
from webmine.models import Fetch
from webmine.parse.registry import Parsers
from webmine.urls.normalize import without_login
from webmine.urls.seeds import parse_seed

_URL = re.compile(r"[a-z]+://\S+", re.IGNORECASE)


def is_url(name: str) -> bool:
    return bool(_URL.fullmatch(name))


def expand(names: Iterable[str]) -> Iterator[str]:
    """Replace each folder with its files, 2.html before 10.html."""
    for name in names:
        if not os.path.isdir(name):  # noqa: PTH112  Path's raises for a name that is too long.
            yield name
            continue
        files = [each for each in Path(name).iterdir() if each.is_file() and each.name[0] != "."]
        if not files:
            raise UsageError(f"The folder {name} holds no files: name the files, or their folder.")
        yield from sorted(map(str, files), key=_natural)


def _natural(name: str) -> str:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name.lower())


def main_text(config: Config, name: str) -> str:
    shown = "standard input" if name == "-" else without_login(name)
    try:
        return Parsers(config).parse(_load(config, name)).text
    except (FetchError, ParseError) as error:
        cause = f"{error.reason}: {error.detail}" if error.detail else error.reason
        raise WebmineError(f"Cannot read {shown} ({cause}): check it, or leave it out.") from None


def _load(config: Config, name: str) -> Fetch:
    if name.lower().startswith("file://"):
        name = unquote(urlsplit(name).path)
    elif is_url(name):
        return _download(config, name)
    limit = config["DOWNLOAD_MAXSIZE"] or -1
    if name == "-":
        return Fetch("file:///-", 200, datetime.now(UTC), body=sys.stdin.buffer.read(limit))
    try:
        with Path(name).open("rb") as file:
            body = file.read(limit)
    except OSError as error:
        raise UsageError(
            f"Cannot read {without_login(name)[:200]} ({error.strerror}): give a file, "
            "a full URL, or - and the text on standard input."
        ) from None
    url = Path(name).absolute().as_uri()
    return Fetch(url, 200, datetime.now(UTC), body=body, truncated=len(body) == limit)


def _download(config: Config, url: str) -> Fetch:
    from webmine.handlers.fetch_one import download

    try:
        seed = parse_seed(url)
    except ValueError:
        raise UsageError(f"{without_login(url)} is no usable URL: check its spelling.") from None
    fetch = download(config, seed)
    if fetch.status >= 300:
        raise FetchError(f"status {fetch.status}")
    return fetch
