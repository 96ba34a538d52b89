"""What a page is listed under: a title, and what `site:`, `lang:`, `type:` and `date:` compare."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from webmine.models import LIST_SHARE, Page
from webmine.urls.cms_rules import (
    is_archive_address,
    is_manual_listing_address,
    is_wiki_listing_address,
)

_OFFICE = "application/vnd.openxmlformats-officedocument."
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument."
_TYPE_NAMES = {
    "application/xhtml+xml": "html",
    "text/plain": "txt",
    "application/msword": "doc",
    "application/vnd.ms-excel": "xls",
    "application/vnd.ms-powerpoint": "ppt",
    f"{_OFFICE}wordprocessingml.document": "docx",
    f"{_OFFICE}spreadsheetml.sheet": "xlsx",
    f"{_OFFICE}presentationml.presentation": "pptx",
    f"{_OPEN_DOCUMENT}text": "odt",
    f"{_OPEN_DOCUMENT}spreadsheet": "ods",
    f"{_OPEN_DOCUMENT}presentation": "odp",
}
_NOT_IN_A_NAME = re.compile(r"[^a-z0-9.-]+")
_FRONT_PAGE = re.compile(
    r"[^/]+//[^/]*/(?:(?P<code>[a-z]{2})(?:[-_][A-Za-z]{2})?/)?(?:index\.\w+)?"
)
# Folders that are a department's as often as a language's or a country's.
_DEPARTMENTS = ("hr", "ir", "it", "pr", "qa")
_NO_NAME = re.compile(r"home(?: ?page)?|welcome|start(?:seite)?|index|accueil|inicio|..", re.I)
_CADDY_LISTING = re.compile(r"/.*\n\d+ director(?:y|ies) \d+ files?\b")
# In characters. A tag's page with more to show may be just what a visitor wants.
_BARE_ARCHIVE = 200
_SEPARATOR = re.compile(r" (?:[-–—|·»›>]|::) ")
_WORD = re.compile(r"\w+")
_DAY = re.compile(r"([0-9]{4})(?:[-/.]?(0[1-9]|1[0-2])(?:[-/.]?(0[1-9]|[12][0-9]|3[01]))?)?")
_EARLIEST, _LATEST = 0, 9999_99_99


def plain_name(text: str) -> str:
    """Return a language or type in a form that is safe in a query and in a filter."""
    return _NOT_IN_A_NAME.sub("-", text.lower())[:50] or "unknown"


def type_name(content_type: str) -> str:
    subtype = content_type.rpartition("/")[2].partition("+")[0].removeprefix("x-")
    return _TYPE_NAMES.get(content_type) or plain_name(subtype)


def site_name(host: str) -> str:
    """Return a host as the user typed it in the form that URLs have."""
    host = host.lower().removeprefix("*").strip(".")
    if not host.isascii():
        from ada_url import idna_to_ascii

        with suppress(ValueError):
            return str(idna_to_ascii(host).decode())
    return host


def page_labels(host: str, language: str, content_type: str) -> Iterator[str]:
    yield f"site:{host}"
    name = re.sub(r":[0-9]+$", "", host)
    parts = [name] if name[-1:].isdigit() else name.split(".")
    yield from (f"site:{'.'.join(parts[at:])}" for at in range(len(parts)))
    yield from (f"lang:{code}" for code in (language, language.partition("-")[0]))
    names = (type_name(content_type), content_type, *content_type.split("/"))
    yield from (f"type:{each}" for each in names)


def listed_title(page: Page) -> str:
    """Put the headline before a title that says nothing of it, as when all pages have one title."""
    title, headline = page.title.casefold(), short_title(page).casefold()
    if headline in title or not set(_WORD.findall(title)).isdisjoint(_WORD.findall(headline)):
        return page.title
    return f"{page.headline} – {page.title}" if title else page.headline


def short_title(page: Page) -> str:
    """Return the headline, with the section if the title has one: "Fees | History | University"."""
    parts = _SEPARATOR.split(page.title)
    front = _FRONT_PAGE.fullmatch(page.url)
    # What heads a front page is a slogan, or the top story. A name is shorter than its tagline.
    if front and front["code"] in (None, page.language):
        names = [part for part in parts if not _NO_NAME.fullmatch(part)]
        return min(names, key=len, default="") if len(parts) > 1 else ""
    # A country's front page has just the site's name. A subject's, such as /ai/, has its own too.
    if front and front["code"] not in _DEPARTMENTS and len(parts) == 1:
        return ""
    if is_teaser_list(page) and page.headline not in page.title:
        return ""
    if len(parts) > 2 and page.headline in (parts[0], parts[-1]):
        return " ".join(parts[:-1] if page.headline == parts[0] else parts[1:])
    return page.headline


def is_home_link(page: Page, anchor: str) -> bool:
    """Tell a menu's "Home", which says nothing of the front page's subject."""
    return bool(_NO_NAME.fullmatch(anchor) and _FRONT_PAGE.fullmatch(page.url))


def is_teaser_list(page: Page) -> bool:
    return page.teaser_share > LIST_SHARE


def is_listing(page: Page) -> bool:
    """Tell a feed or a bare listing, which only repeats names that other pages explain."""
    if is_teaser_list(page) and len(page.text) < _BARE_ARCHIVE and is_archive_address(page.url):
        return True
    is_jsdoc_source = page.url.endswith(".js.html") and "Source: " in page.title
    if is_jsdoc_source or is_manual_listing_address(page.url) or is_wiki_listing_address(page.url):
        return True
    is_folder = page.url.endswith("/") and not page.url.startswith("http")
    is_feed = type_name(page.content_type) in ("rss", "atom", "rdf", "feed")
    is_index = page.title.startswith(("Index of /", "Directory listing for /"))
    return is_folder or is_feed or is_index or _CADDY_LISTING.match(page.text) is not None


def is_list_page(page: Page) -> bool:
    """Tell a page of either kind that presents others: with teasers, or by name alone."""
    return is_teaser_list(page) or is_listing(page)


def day_number(day: date) -> int:
    return day.year * 10_000 + day.month * 100 + day.day


def date_range(text: str) -> tuple[int, int] | None:
    """Read a year, month or day; a range of them, either end open; or a comparison."""
    if compared := re.fullmatch(r"([<>])(=?)(.+)", text):
        if not (days := _period(compared[3])):
            return None
        if compared[1] == ">":
            return (days[0] if compared[2] else days[1] + 1), _LATEST
        return _EARLIEST, (days[1] if compared[2] else days[0] - 1)
    ends = re.fullmatch(r"(.*)\.\.(.*)", text) or re.fullmatch(r"([0-9]{4,})-([0-9]{4,})", text)
    if not ends:
        return _period(text)
    first = _period(ends[1]) if ends[1] else (_EARLIEST, _EARLIEST)
    last = _period(ends[2]) if ends[2] else (_LATEST, _LATEST)
    return (min(first[0], last[0]), max(first[1], last[1])) if first and last else None


def _period(text: str) -> tuple[int, int] | None:
    if not (found := _DAY.fullmatch(text)):
        return None
    digits = "".join(found.groups(""))
    return int(digits.ljust(8, "0")), int(digits.ljust(8, "9"))
