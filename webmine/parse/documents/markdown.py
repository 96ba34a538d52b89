"""Markdown files, which are read as plain text with a title and links."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from webmine.models import Fetch
from webmine.parse.documents.text import parse_text, tidy
from webmine.parse.documents.urls import links_of
from webmine.parse.encoding import decode
from webmine.parse.lines import Line
from webmine.parse.results import Parsed
from webmine.parse.tree import build_tree
from webmine.parse.walk import read_blocks

_FRONT_MATTER = re.compile(r"\s*--- *\n(.*?)^(?:---|\.\.\.) *$", re.DOTALL | re.MULTILINE)
_STATED_TITLE = re.compile(r"""^title: *(?:"(.*)"|'(.*)'|([^\s>|].*))""", re.MULTILINE)
_BARE_TAG = re.compile(r"<(?!br>|center>)(\w+)>")
_COMMENT = re.compile(r"<!--(?:(?!-->).)*-->\s*", re.DOTALL)
_DUNDER = re.compile(r"__[a-z_]+__")
_MAX_FRONT_MATTER = 50_000
_MAX_OPENING = 3000
_MAX_HEADING = 200
_MAX_FENCE_INFO = 100
_MAX_LINKED = 200_000
_PARSER = MarkdownIt()
_WITH_TABLES = MarkdownIt().enable("table").disable("inline")
_WHOLE_BLOCKS = ("fence", "code_block", "table_open")
_BULLET = re.compile(r"( *)(?:[-+*]|\d{1,9}[.)]) +")
_KEY = re.compile(r"[\w-]+:\s")


def parse_markdown(fetch: Fetch) -> Parsed:
    return parse_text(fetch, _title, lambda source: links_of(source, _hrefs(source)))


def as_written(text: str, fetch: Fetch | None) -> str | None:
    """Return a Markdown file's lines that *text* still has, unless it has others too."""
    left, lines = Counter(filter(None, text.split("\n"))), []
    # The columns of the bullets that were left out. As an indent, they would begin code.
    gaps: list[range] = []
    for line in _source(fetch).splitlines():
        if not (tidied := tidy(line)):
            lines.append("")
            continue
        gaps = [gap for gap in gaps if line.startswith(" " * gap.stop)]
        if left[tidied]:
            left[tidied] -= 1
            lines.append(line[sum(map(len, gaps)) :] if line.split() == tidied.split() else tidied)
        elif bullet := _BULLET.match(line):
            gaps.append(range(bullet.end(1), bullet.end()))
    return None if left.total() else "\n".join(lines).strip("\n")


def written_lines(source: str) -> list[Line]:
    """Say which lines are headings and fenced code. The others that touch are one group."""
    source = with_front_matter_as_code(source)
    rows, group = source.split("\n"), 0
    lines: list[Line | None] = []
    for row in rows:
        group += not row
        lines.append(Line(tidy(row), group=group, written=row) if row else None)
    # An end of its own lets the last token be the first of a pair.
    for token, inner in pairwise([*_WITH_TABLES.parse(source), Token("end", "", 0)]):
        if token.level or not token.map or token.type not in ("heading_open", "fence"):
            continue
        # A rule right below a paragraph makes it a heading, of which a passage keeps only a part.
        if token.type == "heading_open" and len(inner.content) > _MAX_HEADING:
            continue
        start, end = token.map
        lines[start:end] = [None] * (end - start)
        if token.type == "fence":
            language = token.info.strip().replace("`", "")[:_MAX_FENCE_INFO]
            for at, row in enumerate(token.content.removesuffix("\n").split("\n"), start):
                lines[at] = Line(tidy(row), "code", group=start, language=language, written=row)
        elif text := " ".join(inner.content.split()):
            lines[start] = Line(text, "heading", int(token.tag[1]))
    return list(filter(None, lines))


def code_and_rows(text: str, fetch: Fetch | None) -> set[str]:
    """Return the lines of code, with the fences, and the rows of tables, as the text has them."""
    found = _lines_in(_source(fetch), _WHOLE_BLOCKS)
    # The text has no indents, so it shows the fences within other markup, such as MkDocs' tabs.
    found += _lines_in(text, ("fence",))
    found += (line for line in text.split("\n") if line.startswith(("|", "```")))
    return set(tidy("\n".join(found)).splitlines())


def with_front_matter_as_code(source: str) -> str:
    """Below another front matter, it would be read as a rule and a heading."""
    front = _FRONT_MATTER.match(source[:_MAX_FRONT_MATTER])
    if not (front and _KEY.match(front[1])):
        return source
    return f"````yaml\n{front[1]}````{source[front.end() :]}"


def _lines_in(source: str, kinds: tuple[str, ...]) -> list[str]:
    lines = source.splitlines()
    blocks = _WITH_TABLES.parse("\n".join(lines))
    spans = (each.map for each in blocks if each.type in kinds and each.map)
    return [line for start, end in spans for line in lines[start:end]]


def _source(fetch: Fetch | None) -> str:
    return decode(fetch.body, fetch.content_type).text if fetch else ""


def _hrefs(source: str) -> Iterator[str]:
    for block in _PARSER.parse(source[:_MAX_LINKED]):
        hrefs = (
            str(each.attrs["href"]) for each in block.children or () if each.type == "link_open"
        )
        # A brace belongs to a template, as in {{site.baseurl}}.
        yield from (href for href in hrefs if not href.startswith("#") and "%7B" not in href)


def _title(source: str) -> str:
    """Return that of the front matter, or else a heading at the top."""
    source = source[:_MAX_FRONT_MATTER].replace("\r\n", "\n")
    front = _FRONT_MATTER.match(source)
    stated = _STATED_TITLE.search(front[1]) if front else None
    start = front.end() if front else 0
    title = stated[stated.lastindex or 0] if stated else ""
    return tidy(title or _top_heading(source[start : start + _MAX_OPENING]))


def _top_heading(source: str) -> str:
    """A logo or badges may stand before it. They may show the title, so then only an h1 counts."""
    tokens = [each for each in _PARSER.parse(source) if not _COMMENT.fullmatch(each.content)]
    for at, token in enumerate(tokens):
        heading = token.type == "html_block" and build_tree(token.content).css_first("h1")
        if heading and (text := " ".join(read_blocks(heading).texts)):
            return text
        if token.type == "inline" and (text := _shown(token).strip()):
            tag = tokens[at - 1].tag if token.level == 1 else ""
            return text if tag == "h1" or (tag, at) == ("h2", 1) else ""
    return ""


def _shown(line: Token) -> str:
    """A tag that is never closed is meant as text, and so are the underscores of __init__."""
    parts = []
    for each in line.children or ():
        bare = _BARE_TAG.fullmatch(each.content) if each.type == "html_inline" else None
        if each.type in ("text", "code_inline") or (bare and f"</{bare[1]}>" not in line.content):
            parts.append(each.content)
        elif each.markup == "__" and _DUNDER.search(line.content):
            parts.append(each.markup)
        elif each.type == "softbreak" or each.content.startswith("<br"):
            parts.append(" ")
    return "".join(parts)
