"""Names for the hits whose title does not tell them from others: "Untitled", or the site's name."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

from webmine.models import Page
from webmine.search.labels import is_teaser_list, listed_title, short_title
from webmine.store.index_pages import Anchors

#: A title that so many pages have tells none of them.
SHARED_BY_PAGES = 3

_LONGEST_ANCHOR = 100
_WORD = re.compile(r"\w+")
# What editors put into a new page.
_PLACEHOLDER = re.compile(
    r"""(untitled([ -]?(document|page))?|new\ page|document|page\ title|title|insert\ title\ here
        |no\ title|unbenannt(es\ dokument)?|neue\ seite|(document\ )?sans\ (nom|titre)
        |nouvelle\ page|documento\ (sin\ título|senza\ titolo|sem\ título)|naamloos\ document
        |無題ドキュメント|无标题文档|無標題文件|документ\ без\ названия
        |microsoft\ word\ -\ \S+\.(docx?|rtf))([ -]?\d{1,2})?|""",
    re.IGNORECASE | re.VERBOSE,
)
# The words of links that say where they are or what they do, and not where they lead.
_SAYS_NOTHING = frozenset(
    """a and as at back click continue details doc document docx download file for forward full here
    home in index info it kb learn link main mb more next now of on open our page pdf prev previous
    print read return see source the this to top up version view xls xlsx
    herunterladen hier klicken mehr nächste seite startseite vorherige weiter weiterlesen zurück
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
    for name in chain([opening] * is_headed, _linked_name(page, anchors)):
        words = _words(name)
        if 2 * len(words - in_title) >= len(words) > 0:
            return name
    return ""


def _linked_name(page: Page, anchors: Anchors) -> Iterator[str]:
    """Yield the commonest anchor text that tells something, if the page bears it out."""
    # Old pages make their heading with <font> or <b>. It is then a line that links repeat.
    needs_line = "html" in page.content_type and not is_placeholder(page.title)
    for text, _ in sorted(anchors, key=lambda each: -each[1]):
        if _tells(text):
            if not needs_line or f"\n{text.casefold()}\n" in f"\n{page.text.casefold()}\n":
                yield text
            return


def _tells(anchor: str) -> bool:
    is_address = " " not in anchor and ("/" in anchor or "." in anchor)
    words = (word for word in _words(anchor) - _SAYS_NOTHING if not word[0].isdigit())
    return len(anchor) <= _LONGEST_ANCHOR and not is_address and any(words)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))
