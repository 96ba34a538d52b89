"""Text that can be stored and sent."""

import re


def encodable(text: str) -> str:
    """Replace lone surrogates with "?". JSON can hold them, and so can a command's arguments."""
    return text.encode(errors="replace").decode()


def json_escape(character: re.Match[str]) -> str:
    return f"\\u{ord(character[0]):04x}"
