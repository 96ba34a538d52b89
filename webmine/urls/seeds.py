"""Turns what users give as seeds into URLs: addresses, names, paths and lists of them."""

from __future__ import annotations

import logging
import math
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote, urlsplit

from webmine.errors import UsageError
from webmine.urls.domains import hostname_of, public_suffix
from webmine.urls.normalize import SCHEMES, host_of, resolve, resolve_page, without_login
from webmine.utils.files import decode_text, read_text, user_path
from webmine.utils.terminal import printable

logger = logging.getLogger(__name__)

MAX_WARNINGS = 10
MAX_LINE_CHARACTERS = 100_000

_DOCUMENT = re.compile(r"\.(x?html?|xml|rss|atom|pdf|rtf|epub|docx?|pptx?|od[tp]|gz)$", re.I)
_WITH_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://|(https?|ftp|file):", re.I)
_ADDRESS = re.compile(r"(localhost|\d+(\.\d+){3}|\[[0-9a-f:.]+\]|[\w.-]+:\d+)(:\d+)?(/|$)", re.I)
# Editors turn tabs into spaces, so spaces also end the URL where a field or a comment follows.
_FIELD_GAP = re.compile(r"(?<=\s)(?=[\w.-]+=|#)")
# After a tab, a value that is no number of Nutch's may have spaces, "=" and "#" of its own.
_TEXT_FIELD = re.compile(
    r"\s*(?![^=]*nutch\.)[^\s=#][^=#]*=.*?(?=\s(?:nutch\.[\w.]+=|#\s)|$)", re.I
)
# Browsers allow more, but "1,example.org" is a row of a table and no host.
_HOST = re.compile(r"[\w.:\[\]-]*")
# MongoDB can store no other name of a field.
_KEY = re.compile(r"[^$\x00][^\x00]*")
_SECOND_URL = re.compile(r"[\s,;]https?://")
_PADDING = " \t\xa0\u200b\u3000"


@dataclass(frozen=True, slots=True)
class Seed:
    """A start URL, with the optional fields of a Nutch seed list."""

    url: str
    metadata: dict[str, str] = field(default_factory=dict)
    score: float | None = None
    interval: float | None = None
    """Seconds until the first revisit."""
    fixed_interval: float | None = None
    """Seconds between revisits, however often the page changes."""
    login: str | None = field(default=None, repr=False)
    """The ``user:password`` that the URL was written with. It is for this run, never stored."""


def read_seeds(arguments: Iterable[str]) -> Iterator[Seed]:
    """Yield the seeds of each URL, host name, path, or "-" for a list on standard input."""
    for argument in arguments:
        text = argument.strip(_PADDING)
        path = user_path(text)
        if text == "-":
            yield from _from_list(decode_text(sys.stdin.buffer.read()), "standard input")
        elif text and not _WITH_SCHEME.match(text) and os.path.exists(path):  # noqa: PTH110
            yield from _from_path(path)
        else:
            yield _from_argument(text)


def _from_argument(text: str) -> Seed:
    try:
        return parse_seed(text)
    except ValueError:
        raise UsageError(
            f"The seed {_shown(text)} is neither a URL nor a file or folder that exists: "
            "check the path, or write the URL in full, as in https://example.org/."
        ) from None


def _from_path(path: Path) -> Iterator[Seed]:
    lists = _lists_in(path) if path.is_dir() else [path]
    if not lists or (path.is_file() and _DOCUMENT.search(path.name)):
        yield Seed(file_url(path))
        return
    for each in lists:
        yield from _from_list(read_text(each), str(each))


def _lists_in(folder: Path) -> list[Path]:
    """Return the folder's seed lists, or none if it is a tree of documents to crawl."""
    entries = [
        path
        for path in sorted(folder.iterdir())
        if not path.name.lower().startswith((".", "readme", "thumbs.db", "desktop.ini"))
        and not path.name.endswith("~")
    ]
    if not entries:
        raise UsageError(f"The folder {folder} is empty: put a file with one URL a line in it.")
    verdicts = {path: _is_list(path) for path in entries if path.is_file()}
    lists = [path for path, verdict in verdicts.items() if verdict]
    others = [path for path, verdict in verdicts.items() if verdict is False]
    if verdicts and len(verdicts) == len(entries) and not lists and not others:
        raise UsageError(f"The files in {folder} hold no URL: write one a line.")
    if len(others) > len(lists):
        return []
    # Nutch ignores a seed folder's subfolders, but many of them suggest a tree.
    subfolders = [path for path in entries if path.is_dir()]
    others += subfolders[len(lists) :]
    if lists and others:
        raise UsageError(
            f"{folder} holds both a seed list ({lists[0].name}) and something else "
            f"({others[0].name}): name the lists, or crawl the folder as {file_url(folder)}."
        )
    return lists


def _is_list(path: Path) -> bool | None:
    """Say whether a file's first lines are seeds. None: it is blank, or all comments."""
    if _DOCUMENT.search(path.name):
        return False
    try:
        with path.open("rb") as file:
            start = decode_text(file.read(16384), strict=False)
    except OSError:
        return False
    # A list in a wide encoding still counts as one, so that reading it names the cause.
    lines = [line for _, line in _lines(start.replace("\0", ""))][:10]
    return sum(map(_is_seed, lines)) * 2 >= len(lines) if lines else None


def _is_seed(line: str) -> bool:
    try:
        return bool(parse_seed(line))
    except ValueError:
        return False


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip(_PADDING)
        if line.strip(',;"') and not line.lstrip('"').startswith("#"):
            yield number, line


def _from_list(text: str, name: str) -> Iterator[Seed]:
    found = False
    bad: list[tuple[int, str]] = []
    for number, line in _lines(text):
        try:
            seed = parse_seed(line)
        except ValueError:
            bad.append((number, line))
        else:
            found = True
            yield seed
    if not found:
        example = f" (line {bad[0][0]} is {_shown(bad[0][1])})" if bad else ""
        raise UsageError(
            f"{name} holds no URL{example}: write one a line, as https://example.org/."
        )
    for number, line in bad[:MAX_WARNINGS]:
        logger.warning("%s, line %d: skipped %s, which is not a URL.", name, number, _shown(line))
    if len(bad) > MAX_WARNINGS:
        logger.warning("%s: skipped %d more such lines.", name, len(bad) - MAX_WARNINGS)


def parse_url(text: str) -> str:
    """Return the URL that a user names in a command."""
    try:
        return parse_seed(text).url
    except ValueError:
        raise UsageError(
            f"{without_login(text)!r} is not a URL: write it in full, as in https://example.org/."
        ) from None


def parse_seed(line: str) -> Seed:
    """Read a URL and the ``key=value`` fields after it. Raises ValueError if there is no URL."""
    if len(line) > MAX_LINE_CHARACTERS:
        raise ValueError(len(line))
    written, *fields = map(_unquoted, _parts(line))
    pairs = (each.partition("=") for each in fields if not each.startswith("#"))
    metadata = {k.strip(): v.strip() for k, equals, v in pairs if equals and _KEY.fullmatch(k)}
    written = _with_scheme(written)
    url = resolve_page(written)
    if not url.startswith(SCHEMES) or not _HOST.fullmatch(host_of(url)):
        raise ValueError(line)
    if _SECOND_URL.search(written.partition("?")[0]):
        raise ValueError(line)
    if url.startswith("file:") and not url.endswith("/"):
        url += "/" * os.path.isdir(unquote(urlsplit(url).path))  # noqa: PTH112
    return Seed(
        url,
        score=_take_number(metadata, "score"),
        interval=_take_number(metadata, "fetchinterval"),
        fixed_interval=_take_number(metadata, "fetchinterval.fixed"),
        metadata=metadata,
        login=_login(written),
    )


def _parts(line: str) -> Iterator[str]:
    for number, part in enumerate(line.split("\t")):
        if text := _TEXT_FIELD.match(part) if number else None:
            yield text[0]
        pieces = _FIELD_GAP.split(part[text.end() :] if text else part)
        yield from takewhile(lambda piece: not piece.startswith("#"), pieces)


def _unquoted(text: str) -> str:
    text = text.strip(_PADDING)
    return text[1:-1].strip(_PADDING) if text[:1] + text[-1:] in ('""', "''", "<>") else text


def _with_scheme(text: str) -> str:
    if _WITH_SCHEME.match(text):
        return text
    if text.startswith("/") and len(text) > 1 and os.path.exists(text):  # noqa: PTH110
        return file_url(Path(text))
    # As with curl and wget: a site that wants https redirects there.
    url = f"http://{text}"
    if _ADDRESS.match(text):
        return url
    name = hostname_of(host_of(resolve(url)))
    if "@" in text.partition("/")[0] or "." not in name.strip(".") or not public_suffix(name):
        raise ValueError(text)
    return url


def file_url(path: Path) -> str:
    url = path.resolve().as_uri()
    return resolve(url.removesuffix("/") + "/" if path.is_dir() else url)


def _take_number(metadata: dict[str, str], name: str) -> float | None:
    for key in metadata:
        if key.lower() == f"nutch.{name}":
            with suppress(ValueError):
                number = float(metadata.pop(key))
                return number if math.isfinite(number) and number >= 0 else None
            break
    return None


def _login(url: str) -> str | None:
    if "@" not in url:
        return None
    parts = urlsplit(url)
    return unquote(f"{parts.username}:{parts.password or ''}") if parts.username else None


def _shown(text: str) -> str:
    shown = printable(repr(without_login(text[:MAX_LINE_CHARACTERS])[:80]))
    too_long = len(text) > MAX_LINE_CHARACTERS
    return f"{shown}..., over {MAX_LINE_CHARACTERS:,} characters long" if too_long else shown
