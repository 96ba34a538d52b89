"""Conversion of language tags to the ISO 639-1 codes that label pages."""

from __future__ import annotations

_ALIASES = {"nb": "no", "nn": "no", "iw": "he", "fil": "tl"}


def language_code(tag: str) -> str:
    """Return the label that a tag such as ``pt-BR``, ``zh_CN`` or ``DE`` stands for."""
    primary = tag.strip().lower().replace("_", "-").partition("-")[0]
    return _ALIASES.get(primary, primary)
