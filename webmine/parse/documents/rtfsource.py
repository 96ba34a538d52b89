"""Rewrites RTF source so that striprtf reads what a word processor would show."""

from __future__ import annotations

import re

HEADER_CHARACTERS = 1000

_PICTURE_DATA = re.compile(r"(?<=\s)[0-9a-fA-F]{64}[0-9a-fA-F\r\n]{1000,}")
# Only at the start of a group does this mean "skip it", but striprtf obeys it anywhere.
_STRAY_SKIP = re.compile(r"(?:(?<![{\\\s])|(?<=\w ))\\\*")
# Text whose deletion is tracked: up to the end of its group, its cell or the mark.
_DELETED = re.compile(
    r"(\\\\)|\\deleted(?![a-z0])(?:[^{}\\]++|\\(?!deleted0|plain|cell\b|row\b).)*+", re.DOTALL
)
_CELL_END = re.compile(r"(\\\\)|\\(?:nest)?cell(?![a-z])")

_BINARY = re.compile(r"\\bin\d")
_RAW_BYTE = re.compile(r"[\x80-\xff]")
# The second byte of a Japanese or Chinese character may be written as ASCII.
_PLAIN_SECOND_BYTE = re.compile(r"(\\'[89a-fA-F][0-9a-fA-F])(?:\\([\\{}])|([@-\[\]-z|~]))")
_SYMBOLS = re.compile(r"\\fcharset2(?!\d)")
_DEFAULT_FONT = re.compile(r"\\deff(\d{1,5})(?!\d)")
_TO_DEFAULT_FONT = re.compile(r"(\\\\)|(\\plain|\\deff\d+)(?![a-z])")
_FONT_WITHOUT_CHARSET = re.compile(r"\{\\f\d++(?=(?:(?!\\fcharset)[^;{}]){1,200};\s*\})")

_ASIDE = r"\\(footnote|annotation|shptxt|(?:head|foot)er[lrf]?)(?![a-z]) ?"
_ASIDE_OR_BRACE = re.compile(rf"\{{\s*(?:\\\*\s*)?{_ASIDE}|\\.|[{{}}]")


def readable_source(body: bytes) -> str:
    # Pictures are most of a file's bytes, and striprtf would walk them one at a time.
    source = _PICTURE_DATA.sub("", body[max(body.find(b"{"), 0) :].decode("latin-1"))
    source = _DELETED.sub(r"\1", _STRAY_SKIP.sub("", _with_charsets(source)))
    return _with_asides_last(_CELL_END.sub(lambda found: found[1] or r"\tab", source))


def _with_charsets(source: str) -> str:
    """striprtf decodes only escaped bytes, and only in a chosen font that states its charset."""
    if _BINARY.search(source):  # Its length is counted in bytes, which escapes would add to.
        source = source.encode("latin-1").decode("cp1252", "replace")
    else:
        source = _RAW_BYTE.sub(lambda byte: f"\\'{ord(byte[0]):x}", source)
        source = _PLAIN_SECOND_BYTE.sub(lambda b: f"{b[1]}\\'{ord(b[2] or b[3]):x}", source)
    source = _SYMBOLS.sub(r"\\fcharset0", source).replace("\\ansicpg0", "\\ansi", 1)
    default = _DEFAULT_FONT.search(source, 0, HEADER_CHARACTERS)
    # The charsets beyond Western Europe's have three digits.
    if default and re.search(rf"\\f{default[1]}\\[^;]{{0,100}}fcharset\d{{3}}", source):
        source = _TO_DEFAULT_FONT.sub(lambda each: each[1] or f"{each[2]}\\f{default[1]}", source)
    return _FONT_WITHOUT_CHARSET.sub(r"\g<0>\\fcharset1", source)


def _with_asides_last(source: str) -> str:
    """Repeat notes, comments, headers and text boxes, which striprtf skips, as plain groups."""
    if not re.search(_ASIDE, source):
        return source
    asides: dict[str, None] = {}
    depth = outer = start = 0
    for token in _ASIDE_OR_BRACE.finditer(source):
        if token[0][0] == "{":
            if token[1] and not start:
                outer, start = depth, token.end()
            depth += 1
        elif token[0] == "}":
            depth -= 1
            if start and depth == outer:
                asides["\\par{" + source[start : token.end()]], start = None, 0
            if depth <= 0:
                return "".join([source[: token.start()], *asides, "}"])
    return source
