"""Streams seeds out of an Open Directory (DMOZ) RDF dump."""

from __future__ import annotations

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from hashlib import md5
from io import TextIOWrapper
from pathlib import Path
from xml.sax.saxutils import unescape

from webmine.errors import UsageError
from webmine.urls.normalize import SCHEMES, resolve
from webmine.urls.seeds import Seed
from webmine.utils.files import user_path
from webmine.utils.javaregex import Pattern, PatternError, compile_pattern
from webmine.utils.text import encodable

_CHUNK_CHARACTERS = 1 << 20
_MAX_TAG_CHARACTERS = 1 << 16
# Real dumps are not well-formed XML, so the two tags that matter are picked out of the text.
_TAG = re.compile(
    r"""<(?:\w+:)?(Topic|ExternalPage)\s(?:[^<>]{0,200}?\s)??(?:\w+:)?(?:id|about)\s*=\s*"""
    r"""(?:"([^"<]*)"|'([^'<]*)')"""
)
_NUMBERED = re.compile(r"&#(?:x([0-9a-fA-F]{1,5})|(\d{1,6}));")
_ADULT = re.compile(r"Top/Adult(?:/|$)")


def read_dmoz(
    path: str | Path, topics: Iterable[str] = (), subset: int = 1, include_adult: bool = False
) -> Iterator[Seed]:
    """Yield the pages of a dump, plain or gzipped, with their category as ``topic``.

    *topics* are Java patterns that a category must start with. *subset* keeps about one URL in
    that many, the same ones on every run.
    """
    if subset < 1:
        raise UsageError(f"A subset of {subset} means nothing: give 1 or more.")
    patterns = [_topic_pattern(topic) for topic in topics]
    topic, wanted, any_tag = "", not patterns, False
    for tag, value in _tags(user_path(path)):
        any_tag = True
        if tag == "Topic":
            topic = value
            wanted = not patterns or any(pattern.match(_ascii(topic)) for pattern in patterns)
            wanted &= include_adult or not _ADULT.match(topic)
        elif wanted and _in_subset(value, subset) and (url := _usable(value)):
            yield Seed(url, {"topic": topic} if topic else {})
    if not any_tag:
        raise UsageError(f"{path} has no Topic or ExternalPage: give DMOZ's content.rdf.u8.")


def _topic_pattern(topic: str) -> Pattern:
    try:
        return compile_pattern(_ascii(topic))
    except PatternError as error:
        raise UsageError(f"The topic {topic!r} is not a pattern ({error}): fix it.") from None


def _ascii(text: str) -> str:
    """Patterns know only ASCII, and categories have names such as Top/World/Français."""
    return re.sub(r"[^\x00-\x7f]", lambda found: f"%{ord(found[0]):X}%", text)


def _in_subset(url: str, subset: int) -> bool:
    return int.from_bytes(md5(url.encode(), usedforsecurity=False).digest()) % subset == 0


def _usable(url: str) -> str | None:
    """A directory is other people's text: it names no local file."""
    try:
        url = resolve(url)
    except ValueError:
        return None
    return url if url.startswith(SCHEMES) and not url.startswith("file:") else None


def _tags(path: Path) -> Iterator[tuple[str, str]]:
    rest = ""
    for chunk in _chunks(path):
        text = rest + chunk
        end = 0
        for found in _TAG.finditer(text):
            end = found.end()
            yield found[1], _unescape(found[2] or found[3] or "").strip()
        last = text.rfind("<", max(end, len(text) - _MAX_TAG_CHARACTERS))
        rest = text[last:] if last >= 0 else ""


def _chunks(path: Path) -> Iterator[str]:
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
            wide = stream.peek(2)[:2] in (b"\xff\xfe", b"\xfe\xff")
            with TextIOWrapper(stream, "utf-16" if wide else "utf-8", "replace") as text:
                while chunk := text.read(_CHUNK_CHARACTERS):
                    yield chunk
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise UsageError(f"{path} is damaged or cut short: download it again.") from None
    except OSError as error:
        raise UsageError(f"Cannot read {path} ({error.strerror}): check the path.") from None


def _unescape(text: str) -> str:
    if "&" not in text:
        return text
    return unescape(_NUMBERED.sub(_character, text), {"&quot;": '"', "&apos;": "'"})


def _character(reference: re.Match[str]) -> str:
    character = chr(int(reference[1], 16) if reference[1] else int(reference[2]))
    return "&amp;" if character == "&" else encodable(character)
