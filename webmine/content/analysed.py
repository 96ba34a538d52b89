"""What goes to a parser process, and what comes back."""

from __future__ import annotations

from typing import Any, NamedTuple

from webmine.packing import PackedLinks


class Wishes(NamedTuple):
    """What the enabled pipelines need beyond the parse."""

    language: bool
    sketch: bool


class Analysis(NamedTuple):
    body: bytes | None = None
    """Compressed, as it is stored."""
    fault: tuple[str, str] | None = None
    """The reason and detail, where the body is no page."""
    redirect: str | None = None
    page: dict[str, Any] = {}  # noqa: RUF012
    """Values for the fields of a ``Page``."""
    links: PackedLinks | None = None
    bad_links: int = 0
    signature: bytes | None = None
    """Changes when the title or the main text does."""
    fingerprint: int | None = None
    """The same for pages that differ only as those of a trap do."""
    language: tuple[str, float] | None = None
    wanted_confidence: float = 0.0
    sketch: bytes | None = None
