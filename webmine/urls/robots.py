"""The rules in a robots.txt file, read as RFC 9309 says."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote_from_bytes

from webmine.urls.normalize import normalize_escapes, path_and_query
from webmine.utils.files import decode_text

#: RFC 9309 asks crawlers to read at least 500 KiB.
MAX_ROBOTS_BYTES = 512 * 1024

_FIELDS = {
    "agent": rb"user[-_ ]?agent",
    "allow": rb"allow",
    "disallow": rb"di(?:ss?all?|asll)[oa]w",
    "delay": rb"crawl[-_ ]?delay",
    "sitemap": rb"site-?maps?",
}
# Owners' common slips (a misspelt field, no colon, a broken byte order mark) still count.
_LINE = re.compile(
    rb"\s*(?:%b)(?:\s*:|\s)"
    % b"|".join(b"(?P<%b>%b)" % (name.encode(), field) for name, field in _FIELDS.items()),
    re.I,
)
_BYTE_ORDER_MARK = re.compile(rb"\A\xef(\xbb\xbf?)?")
_PRODUCT_TOKEN = re.compile(r"[\w.-]+|\*(?!\S)")
_AS_WRITTEN = "!$%&()*+,/:;=?@"

_Record = tuple[str, bytes]


class _Rule(NamedTuple):
    length: int
    allow: bool
    pieces: tuple[str, ...]
    """The pattern, cut at each wildcard."""
    anchored: bool
    written: str

    def matches(self, path: str) -> bool:
        # No regular expression: a pattern with many wildcards would make it backtrack for ever.
        first, *rest = self.pieces
        if not path.startswith(first):
            return False
        at = len(first)
        if not rest:
            return not self.anchored or at == len(path)
        for piece in rest:
            start = at
            if (at := path.find(piece, at)) < 0:
                return False
            at += len(piece)
        return not self.anchored or path.endswith(rest[-1], start)


class RobotsRules:
    """The rules of one robots.txt that apply to this crawler.

    The groups that name one of *agents*, merged; if there is none, the groups for ``*``.
    """

    def __init__(self, body: bytes, agents: Sequence[str]) -> None:
        records = list(_records(body))
        listed = (value for field, value in records if field == "sitemap" and value)
        self.sitemaps = [value.decode(errors="replace") for value in listed]
        ours = {_product_token(agent) for agent in agents} - {"", "*"}
        groups = list(_groups(records))
        named = ours if any(ours & names for names, _ in groups) else {"*"}
        chosen = [line for names, lines in groups if names & named for line in lines]
        delays = [
            _seconds(value)
            for names, lines in _groups(records, ended_by_delay=True)
            for field, value in lines
            if field == "delay" and names & named
        ]
        self.crawl_delay = max((each for each in delays if each is not None), default=None)
        rules = {_rule(field, value) for field, value in chosen if value and field != "delay"}
        self._rules = sorted(rules, reverse=True)
        self._refused_starts = tuple({rule.pieces[0] for rule in rules if not rule.allow})

    def refusal(self, url: str) -> str | None:
        """Return the line that forbids a resolved URL, or None if it may be fetched."""
        if not self._refused_starts:
            return None
        path = _comparable(path_and_query(url).partition("#")[0])
        if path.startswith(self._refused_starts) and path != "/robots.txt":
            for rule in self._rules:
                if path.startswith(rule.pieces[0]) and rule.matches(path):
                    return None if rule.allow else f"Disallow: {rule.written}"
        return None


def agent_names(config: Mapping[str, Any]) -> list[str]:
    """Return the lower-case names that the crawler answers to, in robots.txt and meta tags."""
    header = config.get("ROBOTSTXT_USER_AGENT") or config["USER_AGENT"] or ""
    # In "Mozilla/5.0 (compatible; ExampleBot/1.0)", the crawler's name is the second.
    product = re.split(r"compatible;", header, flags=re.I)[-1]
    names = (product, config["WEBMINE_AGENT_NAME"], *config["WEBMINE_ROBOTS_AGENTS"])
    tokens = dict.fromkeys(map(_product_token, names))
    return [token for token in tokens if token not in ("", "*", "mozilla")]


def _records(body: bytes) -> Iterator[_Record]:
    if len(body) > MAX_ROBOTS_BYTES:
        # Half a line could allow more than the whole one does.
        body = body[: max(body.rfind(end, 0, MAX_ROBOTS_BYTES) for end in (b"\n", b"\r")) + 1]
    if body.startswith((b"\xff\xfe", b"\xfe\xff")):
        body = decode_text(body, strict=False).encode()
    for line in _BYTE_ORDER_MARK.sub(b"", body).splitlines():
        if (match := _LINE.match(line)) and match.lastgroup:
            yield match.lastgroup, line[match.end() :].partition(b"#")[0].strip()
        elif not line.strip():
            yield "blank", b""


def _groups(
    records: Iterable[_Record], ended_by_delay: bool = False
) -> Iterator[tuple[set[str], list[_Record]]]:
    """Yield each group's agents and lines.

    To the RFC, Crawl-delay ends no list of agents. But an owner who leaves a blank line after it
    means the next agent's rules for that agent alone, and a delay is only for the agents above it.
    """
    names: set[str] = set()
    lines: list[_Record] = []
    ended = True
    for field, value in records:
        if field == "agent":
            if ended:
                yield names, lines
                names, lines, ended = set(), [], False
            names.add(_product_token(value.decode(errors="replace")))
        elif field == "blank":
            ended = ended or bool(lines)
        elif field != "sitemap":
            lines.append((field, value))
            ended = ended or ended_by_delay or field != "delay"
    yield names, lines


def _product_token(name: str) -> str:
    match = _PRODUCT_TOKEN.match(name.strip())
    return match[0].lower() if match else ""


def _seconds(value: bytes) -> float | None:
    try:
        seconds = float(value.replace(b",", b"."))
    except ValueError:
        return None
    return seconds if math.isfinite(seconds) and seconds >= 0 else None


def _rule(field: str, value: bytes) -> _Rule:
    pattern = normalize_escapes(quote_from_bytes(value, _AS_WRITTEN))
    pieces = tuple(map(_comparable, pattern.removesuffix("$").split("*")))
    written = value.decode(errors="replace")
    return _Rule(len(pattern), field == "allow", pieces, pattern.endswith("$"), written)


def _comparable(path: str) -> str:
    """Escape a path as patterns are escaped, since they can name a literal * or $ only so."""
    path = normalize_escapes(path).replace("*", "%2A").replace("$", "%24").replace("'", "%27")
    path, mark, query = path.partition("?")
    return path + mark + query.replace("%3A", ":").replace("%2F", "/")
