"""Small conversions of text, and facts about scripts."""

import re

#: What ends a statement in scripts that have a mark of their own for it.
OTHER_FULL_STOPS = "。．।॥۔։።។။།"

_NATIVE_DIGIT = re.compile(r"(?![0-9])\d")


def encodable(text: str) -> str:
    """Replace lone surrogates with "?". JSON can hold them, and so can a command's arguments."""
    return text.encode(errors="replace").decode()


def with_surrogates_joined(text: str) -> str:
    """RTF and PDFium give a character beyond the first plane as two surrogates."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def with_ascii_digits(text: str) -> str:
    return _NATIVE_DIGIT.sub(lambda digit: str(int(digit[0])), text)


def json_escape(character: re.Match[str]) -> str:
    return f"\\u{ord(character[0]):04x}"
