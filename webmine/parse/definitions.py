"""The terms that a page defines: a reference's functions and options, a glossary's entries."""

from __future__ import annotations

import re

from selectolax.lexbor import LexborNode

from webmine.parse.maintext import MainText
from webmine.parse.names import any_of

# Texinfo writes an underscore as _005f, and numbers an id that it has given before.
_ESCAPED = re.compile(r"_(00[0-9a-f]{2})")
_NUMBERED = re.compile(r"-\d+$")
_CALL = re.compile(r"(?:\([a-z, ]+\) )?(?:[\w$]+[.:#]+)*(\w\w+)\((?!e?s\)|\d|[^ -~])", re.ASCII)
# Perl's, as in "sprintf FORMAT, LIST".
_WITH_ARGUMENTS = re.compile(r"([a-z]\w+) [A-Z]{3}[A-Z, ]*")
# odoc's entries are named "spec", as a product's are.
_ENTRIES = any_of("heading definition product")
_LONGEST_ID = 200
_LONGEST_SIGNATURE = 300
_SEPARATORS = str.maketrans("-_/", "   ")


def defined_terms(main: MainText) -> list[str]:
    """Return the functions that headings name, and the terms of entries that can be cited."""
    blocks, found = main.blocks, []
    for element in blocks.with_hints(_ENTRIES):
        name, at = blocks.names[element], blocks.starts[element]
        if not main.kept[at]:
            continue
        text = blocks.texts[at][:_LONGEST_SIGNATURE]
        if name.startswith("<h"):
            term = call[1] if "(" in text and (call := _CALL.match(text)) else ""
        elif name.startswith("<dt"):
            term = _term(_anchor(blocks.nodes[element])[-_LONGEST_ID:], text)
        elif name.startswith("<div spec "):
            term = _term(_anchor(blocks.nodes[element])[-_LONGEST_ID:].rpartition("-")[2], text)
        else:
            continue
        # A term that is a link leads to its own page.
        if term and not blocks.is_linked(at):
            found.append(term)
    return list(dict.fromkeys(found))


def _anchor(entry: LexborNode) -> str:
    if identifier := entry.id:
        return identifier
    first = next(entry.iter(), None)
    return first.attributes.get("name") or "" if first and first.tag == "a" else ""


def _term(identifier: str, text: str) -> str:
    """Return the part of the text that the id ends with: of "os.path.join", "join"."""
    if (found := _WITH_ARGUMENTS.fullmatch(text)) and identifier.startswith(f"{found[1]}-"):
        return found[1]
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
