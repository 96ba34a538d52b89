"""The terms that a page defines: a reference's functions and options, a glossary's entries."""

from __future__ import annotations

import re

from webmine.parse.maintext import MainText
from webmine.parse.names import HINTS

# Texinfo writes an underscore as _005f, and numbers an id that it has given before.
_ESCAPED = re.compile(r"_(00[0-9a-f]{2})")
_NUMBERED = re.compile(r"-\d+$")
_LONGEST_ID = 200
_LONGEST_SIGNATURE = 300
_SEPARATORS = str.maketrans("-_/", "   ")


def defined_terms(main: MainText) -> list[str]:
    """Return the terms of the main text's <dt> elements that have an id, and so can be cited."""
    blocks, found = main.blocks, []
    for element in blocks.with_hints(HINTS["definition"]):
        at = blocks.starts[element]
        is_term = main.kept[at] and blocks.names[element].startswith("<dt")
        # A term that is a link leads to its own page.
        if is_term and not blocks.is_linked(at) and (identifier := blocks.nodes[element].id):
            found.append(_term(identifier[-_LONGEST_ID:], blocks.texts[at][:_LONGEST_SIGNATURE]))
    return list(dict.fromkeys(filter(None, found)))


def _term(identifier: str, text: str) -> str:
    """Return the part of the text that the id ends with: of "os.path.join", "join"."""
    # A glossary's UTF-8 and Node.js are whole.
    is_glossary = identifier.startswith("term-")
    name = identifier if is_glossary else _NUMBERED.sub("", identifier).rpartition(".")[2]
    name = _ESCAPED.sub(lambda each: chr(int(each[1], 16)), name)
    shown = text.translate(_SEPARATORS).lower()
    while name and len(shown) == len(text):
        wanted = name.translate(_SEPARATORS).lower()
        at = shown.find(wanted)
        while at >= 0 and not _is_whole(shown, at, at + len(wanted)):
            at = shown.find(wanted, at + 1)
        if at >= 0:
            return text[at : at + len(wanted)].strip()
        name = name.partition("-")[2]
    return ""


def _is_whole(text: str, start: int, end: int) -> bool:
    return not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())
