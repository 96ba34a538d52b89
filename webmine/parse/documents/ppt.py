"""PowerPoint 97-2003, whose layout Microsoft publishes as [MS-PPT]."""

from __future__ import annotations

import struct
from collections.abc import Iterator

from webmine.errors import ParseError
from webmine.models import Fetch
from webmine.parse.documents.ole import compound_file, describe
from webmine.parse.results import Parsed

_SLIDE, _NOTES, _HYPERLINK = 0x03EE, 0x03F0, 0x0FD7
_MASTERS = 0x03F8, 0x0FC9
_TITLE_MASTER, _FIRST_MASTER_ID = 2, 1 << 31
_WIDE_TEXT, _NARROW_TEXT, _STRING = 0x0FA0, 0x0FA8, 0x0FBA
_ENCRYPTED_USER = b"\xdf\xc4\xd1\xf3"


def parse_ppt(fetch: Fetch) -> Parsed:
    with compound_file(fetch.body) as storage:
        has_user = storage.exists("Current User")
        if has_user and storage.openstream("Current User").read(16)[12:] == _ENCRYPTED_USER:
            raise ParseError("encrypted", "the presentation needs a password")
        texts, hrefs = [], []
        container = 0
        for kind, instance, content in _records(storage.openstream("PowerPoint Document").read()):
            if content is None:
                container = kind
            elif kind in (_WIDE_TEXT, _NARROW_TEXT):
                texts.append(content.decode("utf-16-le" if kind == _WIDE_TEXT else "l1", "replace"))
            elif kind == _STRING and container == _HYPERLINK and instance == 1:
                hrefs.append(content.decode("utf-16-le", "replace"))
        # A lone asterisk stands for a field, such as the slide's number.
        return describe(storage, "\n".join(text for text in texts if text != "*"), hrefs)


def _records(stream: bytes) -> Iterator[tuple[int, int, bytes | None]]:
    """Yield each record's type, instance and content (None for a container), masters aside."""
    at, ends = 0, [len(stream)]
    while ends:
        if at + 8 > ends[-1]:
            at = ends.pop()
            continue
        options, kind, length = struct.unpack_from("<HHI", stream, at)
        # Some records claim to be containers, and hold other data. They spoil only themselves.
        start, at = at + 8, min(at + 8 + length, ends[-1])
        if options & 0xF != 0xF:
            yield kind, options >> 4, stream[start:at]
        elif not _is_master(kind, int.from_bytes(stream[start + 8 : start + 12], "little")):
            yield kind, options >> 4, None
            ends.append(at)
            at = start


def _is_master(kind: int, first_field: int) -> bool:
    """The first field is a slide's layout, or the id of the slide that notes belong to."""
    if kind == _NOTES:
        return first_field >= _FIRST_MASTER_ID
    return kind in _MASTERS or (kind, first_field) == (_SLIDE, _TITLE_MASTER)
