"""The structure of a stored page's main text: its lines, its sections and its Markdown.

Each function takes the page and the fetch that it was parsed from (``fetch_of_page``). The words
are always those of ``page.text``, so lines that were taken out of it stay out. The body only says
what each line is. Without a body of HTML or Markdown, a line is a heading or a paragraph.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from typing import NamedTuple

from webmine.models import Fetch, Page
from webmine.parse.documents.markdown import as_written, written_lines
from webmine.parse.html import open_html
from webmine.parse.lines import Line, describe
from webmine.parse.maintext import main_text
from webmine.parse.markdown import as_markdown
from webmine.parse.mediatypes import HTML, XHTML
from webmine.parse.xhtml import decode_page

__all__ = ["Line", "Section", "as_markdown", "lines_of", "markdown_of", "sections_of"]

_MARKDOWN = "text/markdown"


class Section(NamedTuple):
    """A heading and the lines up to the next one."""

    path: tuple[str, ...]
    """The headings above the lines, outermost first. Empty before the first heading."""
    anchor: str
    lines: list[Line]
    """Without the heading itself."""


def lines_of(page: Page, fetch: Fetch | None) -> list[Line]:
    """Return the lines of the main text. A heading is one line. Only those of code may be empty."""
    if page.content_type == _MARKDOWN and (written := as_written(page.text, fetch)):
        return written_lines(written)
    source, places = _source_lines(page, fetch)
    headings = set(page.headings)
    lines, at = [], 0
    for text in page.text.split("\n"):
        found = [places[key] for key in ((text, True), (text, False)) if key in places]
        if at < len(source) and source[at].text == text and source[at].kind == "code":
            place = at
        elif not text.strip():
            continue
        elif found:
            # A heading may stand in a table of contents too: take the next place that was kept.
            later = (each[n] for each in found if (n := bisect_left(each, at)) < len(each))
            place = next(later, found[0][0])
        else:
            lines.append(Line(text, "heading", 2) if text in headings else Line(text))
            continue
        if lines and _is_same_heading(lines[-1], source[place]):
            lines[-1] = lines[-1]._replace(text=f"{lines[-1].text} {text}")
        else:
            lines.append(source[place])
        at = place + 1
    return lines


def sections_of(page: Page, fetch: Fetch | None) -> list[Section]:
    """Cut the main text at its headings. A heading that another follows has no lines."""
    sections = [Section((), "", [])]
    above: list[Line] = []
    for line in lines_of(page, fetch):
        if line.kind == "heading":
            above = [*(each for each in above if each.level < line.level), line]
            sections.append(Section(tuple(each.text for each in above), line.anchor, []))
        else:
            sections[-1].lines.append(line)
    return sections if sections[0].lines else sections[1:]


def markdown_of(page: Page, fetch: Fetch | None) -> str:
    if page.content_type == _MARKDOWN:
        return as_written(page.text, fetch) or page.text.replace("\n", "\n\n")
    return as_markdown(lines_of(page, fetch))


def _is_same_heading(before: Line, line: Line) -> bool:
    return before.kind == line.kind == "heading" and before.group == line.group


def _source_lines(
    page: Page, fetch: Fetch | None
) -> tuple[list[Line], dict[tuple[str, bool], list[int]]]:
    """Return all the body's lines, and their places by text and by whether they are main text."""
    lines: list[Line] = []
    places = defaultdict(list)
    if fetch and fetch.body and page.content_type in (HTML, XHTML):
        markup = decode_page(fetch).text
        html = open_html(markup, scripted=fetch.rendered, url=fetch.url)
        blocks, kept = main_text(html.root, html.blocks, html.metadata)
        for block, is_kept in zip(describe(blocks), kept, strict=True):
            for line in block:
                places[line.text, is_kept].append(len(lines))
                lines.append(line)
    return lines, places
