"""The title that a page is listed under, and another name where that tells it from no others."""

from __future__ import annotations

import re
from itertools import takewhile
from typing import TYPE_CHECKING

from webmine.models import Page
from webmine.search.listings import is_teaser_list

if TYPE_CHECKING:
    from webmine.store.index_pages import Anchors

#: A title that so many pages have tells none of them.
SHARED_BY_PAGES = 3

_LONGEST_ANCHOR = 100
_FIRST_LINES, _FIRST_CHARACTERS = 3, 2000
_FRONT_PAGE = re.compile(
    r"[^/]+//[^/]*/(?:(?P<code>[a-z]{2})(?:[-_][A-Za-z]{2})?/)?(?:index\.\w+)?"
)
# Folders that are a department's as often as a language's or a country's.
_DEPARTMENTS = ("hr", "ir", "it", "pr", "qa")
_NO_NAME = re.compile(r"home(?: ?page)?|welcome|start(?:seite)?|index|accueil|inicio|..", re.I)
_SEPARATOR = re.compile(r" (?:[-–—|·»›>]|::) ")
_WORD = re.compile(r"\w+")
# What editors put into a new page.
_PLACEHOLDER = re.compile(
    r"""(untitled([ -]?(document|page))?|new\ page|neue\ seite|nouvelle\ page
        |unbenannt(es\ dokument)?|(document\ )?sans\ (nom|titre))([ -]?\d{1,2})?
    |document\d{0,2}|(page\ )?title|insert\ title\ here|no\ title|naamloos\ document
    |documento\ (sin\ título|senza\ titolo|sem\ título)|документ\ без\ названия
    |無題ドキュメント|无标题文档|無標題文件|microsoft\ word\ -\ \S+\.(docx?|rtf)|""",
    re.IGNORECASE | re.VERBOSE,
)
# The words of links that say where they are or what they do, and not where they lead.
_SAYS_NOTHING = frozenset(
    """a and as at back click continue details doc document docx download file for forward full here
    home in index info it kb learn link main mb more next now of on online open our page pdf
    prev previous print read return see source the this to top up version view xls xlsx
    erfahren herunterladen hier klicken lesen mehr nächste seite vorherige weiter zurück
    accueil cliquez ici la lire plus précédent retour suite suivant télécharger
    anterior aquí descargar inicio leer más siguiente volver""".split()  # noqa: SIM905
)


def listed_title(page: Page) -> str:
    """Put the headline before a title that says nothing of it, as when all pages have one title."""
    title, headline = page.title.casefold(), short_title(page).casefold()
    if headline in title or not _words(title).isdisjoint(_words(headline)):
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


def is_placeholder(title: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(title))


def other_name(page: Page, anchors: Anchors) -> str:
    """Return what the page's heading or its links call it, if its title does not say the same."""
    opening = page.text.partition("\n")[0]
    is_headed = opening in page.headings
    if (is_headed and opening == page.headline) or listed_title(page) != page.title:
        return ""
    if not is_placeholder(page.title) and (is_teaser_list(page) or not short_title(page)):
        return ""
    in_title = _words(page.title)
    for name in (opening if is_headed else "", _linked_name(page, anchors)):
        words = _words(name)
        if 2 * len(words - in_title) >= len(words) > 0:
            return name
    return ""


def _linked_name(page: Page, anchors: Anchors) -> str:
    """Return the commonest anchor text that tells something, if the page bears it out."""
    commonest_first = (text for text, _ in sorted(anchors, key=lambda each: -each[1]))
    if not (text := next(filter(_tells, commonest_first), "")):
        return ""
    # Old pages make their heading with <font> or <b>. It is then a line that links repeat.
    needs_line = "html" in page.content_type and not is_placeholder(page.title)
    # A lone word is most often some language's "Download".
    needs_line = needs_line or " " not in text
    return "" if needs_line and text.casefold() not in _top_lines(page.text) else text


def _top_lines(text: str) -> list[str]:
    """Return the first lines, and all before the first paragraph, as a menu may come first."""
    lines = text[:_FIRST_CHARACTERS].casefold().split("\n")
    return [*lines[:_FIRST_LINES], *takewhile(lambda line: len(line) <= _LONGEST_ANCHOR, lines)]


def _tells(anchor: str) -> bool:
    is_address = " " not in anchor and ("/" in anchor or "." in anchor)
    words = (word for word in _words(anchor) - _SAYS_NOTHING if not word[0].isdigit())
    return len(anchor) <= _LONGEST_ANCHOR and not is_address and any(words)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))
