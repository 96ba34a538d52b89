"""Text that can be stored and sent."""


def encodable(text: str) -> str:
    """Replace lone surrogates with "?". JSON can hold them, and so can a command's arguments."""
    return text.encode(errors="replace").decode()
