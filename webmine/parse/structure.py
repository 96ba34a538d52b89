"""The structure of a stored page's main text: its lines, its sections and its Markdown.

Each function takes the page and the fetch that it was parsed from (``fetch_of_page``). The words
are always those of ``page.text``, so lines that were taken out of it stay out. The body only says
what each line is. Without an HTML body, a line is a heading or a paragraph.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

from webmine.models import Fetch, Page


class Line(NamedTuple):
    """One line of the main text, and what it is."""

    text: str
    kind: Literal["paragraph", "heading", "item", "code", "row"] = "paragraph"
    level: int = 0
    """A heading's rank, from 1 to 6."""
    anchor: str = ""
    """The element id that leads to a heading."""


class Section(NamedTuple):
    """A heading and the lines up to the next one."""

    path: tuple[str, ...]
    """The headings above the lines, outermost first. Empty before the first heading."""
    anchor: str
    lines: list[Line]
    """Without the heading itself."""


def lines_of(page: Page, fetch: Fetch | None) -> list[Line]:
    headings = set(page.headings)
    return [
        Line(text, "heading", 2) if text in headings else Line(text)
        for text in page.text.split("\n")
        if text.strip()
    ]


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
    return as_markdown(lines_of(page, fetch))


def as_markdown(lines: list[Line]) -> str:
    return "\n\n".join(f"{'#' * line.level} {line.text}".lstrip() for line in lines)
