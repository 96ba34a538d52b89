"""Plain text, and the helpers that other formats use once they have text."""

from __future__ import annotations

import re

from webmine.models import Fetch
from webmine.parse.encoding import decode
from webmine.parse.results import Parsed, RawLink

_URL = re.compile(
    r"""\b(?:https?|ftp)://[^\s<>"`{}|\\^\x00-\x1f，。、（）「」“”]+""", re.IGNORECASE
)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\ufffe\uffff]")
_PLACEHOLDER_TITLE = re.compile(
    r"untitled.*|microsoft \w+ - .*|powerpoint presentation|word document|slide 1"
    r"|.*\.(dvi|docx?|pdf)",
    re.IGNORECASE,
)
_TITLE_CHARACTERS = 120


def parse_text(fetch: Fetch) -> Parsed:
    text, encoding, source = decode(fetch.body, fetch.header("content-type"))
    return Parsed(text=tidy(text), links=urls_in(text), encoding=encoding, encoding_source=source)


def document(text: str, title: str = "", hrefs: list[str] | None = None) -> Parsed:
    """Make a result from a document's text, its stated title and its hyperlinks."""
    text = tidy(text)
    if not title.strip() or _PLACEHOLDER_TITLE.fullmatch(title.strip()):
        first_line = text[: _TITLE_CHARACTERS + 1].partition("\n")[0]
        title = first_line if len(first_line) <= _TITLE_CHARACTERS else ""
    links: list[RawLink] = [(href, "", False, "") for href in hrefs or () if href]
    linked = {link[0].rstrip("/") for link in links}
    links += [link for link in urls_in(text) if link[0].rstrip("/") not in linked]
    return Parsed(title=title, text=text, links=links)


def tidy(text: str) -> str:
    """Keep the lines that have text, with single spaces and no control characters."""
    lines = (" ".join(line.split()) for line in _CONTROL.sub("", text).splitlines())
    return "\n".join(filter(None, lines))


def urls_in(text: str) -> list[RawLink]:
    return [(_without_punctuation(url), "", False, "") for url in _URL.findall(text)]


def _without_punctuation(url: str) -> str:
    url = url.rstrip(".,;:!?'*")
    for opening, closing in ("()", "[]"):
        if url.count(closing) > url.count(opening):
            url = url[: url.rindex(closing)].rstrip(".,;:!?")
    return url
