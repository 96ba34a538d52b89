"""Plain text, and the helpers that other formats use once they have text."""

from __future__ import annotations

import re
from collections.abc import Callable

from webmine.models import Fetch
from webmine.parse.documents.urls import links_of
from webmine.parse.encoding import decode
from webmine.parse.results import Parsed, RawLink

_CONTROL = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\ufffe\uffff]")
_PLACEHOLDER_TITLE = re.compile(
    r"""
    \(?(untitled|unbenannt|sans\ titre|sin\ título).* | microsoft\ \w+\ -\ .*
    | (powerpoint|word)[-\ ](presentation|präsentation|document) | présentation\ powerpoint
    | (slide|folie|diapositiv[ae]|layout|do[ck]umento?|presentation|book|sheet|tabelle)\ ?1
    | (snímek|snímka|slajd|dia|слайд|スライド|幻灯片|投影片|슬라이드)\ ?1
    | (apresentação\ do|presentación\ de|presentazione(\ standard)?\ di|презентация)\ powerpoint
    | title | .*\btitle\ goes\ here | kein\ folientitel | no\ (slide\ )?title
    | unknown(\ title)? | normal
    # The name of the file that it was made from.
    | .*\.(docx?|dotx?|rtf|od[tpsg]|pptx?|xlsx?|pages|wpd|pub|vsdx?|indd|indb|qx[dp]|p65|pmd|fm
        |cdr|psd|eps|ps|dvi|tex|pdf|dwg|tiff?|jpe?g|png|tmp)
    | [a-z]:\\.* | (file|about):\S+ | (?=\S*\d)[^\s_]*_[^\s_]*_\S*
    """,
    re.IGNORECASE | re.VERBOSE,
)
# A drop cap, a page number or a date in figures.
_NO_TITLE = re.compile(r"[A-Z]|[\W\d]+|page \d+( of \d+)?", re.IGNORECASE)
_PLACEHOLDER_AUTHOR = re.compile(
    r"unknown( author)?|anonymous|admin(istrator)?|owner|((microsoft office|windows) )?user"
    r"|openpyxl|python-docx",
    re.IGNORECASE,
)
_TABLE_START = 2000
_TITLE_CHARACTERS = 120
_LONGEST_PLACEHOLDER = 300


def parse_text(
    fetch: Fetch,
    title_of: Callable[[str], str] | None = None,
    links_in: Callable[[str], list[RawLink]] = links_of,
) -> Parsed:
    text, encoding, source = decode(fetch.body, fetch.content_type)
    return Parsed(
        title=title_of(text) if title_of else "",
        text=tidy(text),
        links=links_in(text),
        encoding=encoding,
        encoding_source=source,
    )


def parse_csv(fetch: Fetch) -> Parsed:
    """Read it as text, in which a URL ends with its cell."""
    return parse_text(fetch, links_in=lambda text: links_of(_with_cells_apart(text)))


def _with_cells_apart(table: str) -> str:
    delimiter = max("\t;,", key=table[:_TABLE_START].count)
    return re.sub(rf'("[^"\n]*")|{delimiter}', lambda found: found[1] or " ", table)


def document(text: str, title: str, hrefs: list[str], *, guess_title: bool = True) -> Parsed:
    """Make a result from a document's text, its stated title and its hyperlinks."""
    text, title = tidy(text), title.strip()
    if _PLACEHOLDER_TITLE.fullmatch(title[:_LONGEST_PLACEHOLDER]):
        title = ""
    if guess_title and not title:
        first_line = text[: _TITLE_CHARACTERS + 1].partition("\n")[0]
        is_title = len(first_line) <= _TITLE_CHARACTERS and not _NO_TITLE.fullmatch(first_line)
        title = first_line if is_title else ""
    return Parsed(title=title, text=text, links=links_of(text, hrefs))


def describe_with(parsed: Parsed, **properties: str) -> None:
    """Keep a document's properties as its meta tags, and take its author and description."""
    parsed.meta = properties
    author = properties.get("author", "").strip()
    parsed.author = "" if _PLACEHOLDER_AUTHOR.fullmatch(author) else author
    parsed.description = properties.get("description") or properties.get("subject", "")


def tidy(text: str) -> str:
    """Keep the lines that have text, with single spaces and no control characters."""
    lines = (" ".join(line.split()) for line in _CONTROL.sub("", text).splitlines())
    return "\n".join(filter(None, lines))
