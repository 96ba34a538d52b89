"""Names for the hits whose title does not tell them from others: "Untitled", or the site's name."""

from __future__ import annotations

import re
from itertools import takewhile
from typing import TYPE_CHECKING

from webmine.models import Page
from webmine.search.labels import is_teaser_list, listed_title, short_title

if TYPE_CHECKING:
    from webmine.store.index_pages import Anchors

#: A title that so many pages have tells none of them.
SHARED_BY_PAGES = 3

_LONGEST_ANCHOR = 100
_FIRST_LINES, _FIRST_CHARACTERS = 3, 2000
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
