"""Word and PowerPoint 97-2003, whose layouts Microsoft publishes as [MS-DOC] and [MS-PPT]."""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import olefile

from webmine.errors import ParseError
from webmine.models import Fetch
from webmine.parse.documents.office import HYPERLINK_FIELD
from webmine.parse.documents.text import describe_with, document
from webmine.parse.results import MAX_TEXT_BYTES, Parsed

_SUMMARY = "\x05SummaryInformation"
_CODE_PAGE, _TITLE, _CREATED, _SAVED = 1, 2, 12, 13
_PROPERTIES = {3: "subject", 4: "author", 5: "keywords", 6: "description"}
_CODED_STRING, _WIDE_STRING, _TIME = 30, 31, 64
_UTF_16 = 1200
_CODECS = {_UTF_16: "utf-16-le", 10000: "mac-roman"}

_WORD_97 = 0xC0
_ENCRYPTED, _SECOND_TABLE = 0x0100, 0x0200
_PIECE_TABLE_FIELD = 0x01A2
_ONE_BYTE_PIECE = 1 << 30
_FIELD_CODE = re.compile("\x13[^\x13\x14\x15]*[\x14\x15]")
# Ruby is an equation field that sets the reading over the word.
_RUBY_FIELD = re.compile(r"\x13 ?EQ [^\x13\x15()]*\(\\s\\up ?\d+\([^()]*\)[,;]([^()]*)\) ?\x15")

_SLIDE, _NOTES, _HYPERLINK = 0x03EE, 0x03F0, 0x0FD7
_MASTERS = 0x03F8, 0x0FC9
_TITLE_MASTER, _FIRST_MASTER_ID = 2, 1 << 31
_WIDE_TEXT, _NARROW_TEXT, _STRING = 0x0FA0, 0x0FA8, 0x0FBA
_ENCRYPTED_USER = b"\xdf\xc4\xd1\xf3"


def compound_file(body: bytes) -> Any:
    return olefile.OleFileIO(io.BytesIO(body))


def describe(storage: Any, text: str, hrefs: list[str], *, guess_title: bool = True) -> Parsed:
    found: dict[int, Any] = {}
    with suppress(OSError, struct.error, LookupError, OverflowError):  # The text is worth more.
        found.update(_summary(storage.openstream(_SUMMARY).read()))
    strings = {key: value for key, value in found.items() if isinstance(value, str)}
    times = {key: at for key, at in found.items() if isinstance(at, datetime) and at.year > 1970}
    parsed = document(text, strings.get(_TITLE, ""), hrefs, guess_title=guess_title)
    describe_with(parsed, **{name: strings.get(key, "") for key, name in _PROPERTIES.items()})
    parsed.published, parsed.date = times.get(_CREATED), times.get(_SAVED)
    return parsed


def _summary(stream: bytes) -> Iterator[tuple[int, str | datetime]]:
    """Read [MS-OLEPS] properties. olefile's own reader can loop for hours on a damaged count."""
    section = stream[struct.unpack_from("<I", stream, 44)[0] :]
    (count,) = struct.unpack_from("<I", section, 4)
    places = dict(struct.iter_unpack("<II", section[8 : 8 + 8 * count]))
    (page,) = struct.unpack_from("<H", section, places[_CODE_PAGE] + 4)
    for key in sorted(places.keys() & {_TITLE, _CREATED, _SAVED, *_PROPERTIES}):
        kind, size = struct.unpack_from("<II", section, at := places[key])
        if kind == _TIME:
            (ticks,) = struct.unpack_from("<Q", section, at + 4)
            yield key, datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=ticks // 10)
        elif kind in (_CODED_STRING, _WIDE_STRING):
            size, used = (size * 2, _UTF_16) if kind == _WIDE_STRING else (size, page)
            value = section[at + 8 : at + 8 + size].decode(
                _CODECS.get(used, f"cp{used}"), "replace"
            )
            yield key, value.partition("\0")[0]


def parse_doc(fetch: Fetch) -> Parsed:
    with compound_file(fetch.body) as storage:
        stream = storage.openstream("WordDocument").read()
        version, flags = struct.unpack_from("<2xH6xH", stream)
        if flags & _ENCRYPTED:
            raise ParseError("encrypted", "the document needs a password")
        if version < _WORD_97:
            start, end = struct.unpack_from("<II", stream, 0x18)
            text = stream[start:end].decode("cp1252", "replace")
        else:
            table = storage.openstream("1Table" if flags & _SECOND_TABLE else "0Table").read()
            text = "".join(_pieces(stream, table))
        shown = _FIELD_CODE.sub("", _FIELD_CODE.sub("", _RUBY_FIELD.sub(r"\1", text)))
        shown = shown.replace("\x07", "\n").replace("\x1e", "-").replace("\x1f", "")
        return describe(storage, shown, HYPERLINK_FIELD.findall(text))


def _pieces(stream: bytes, table: bytes) -> Iterator[str]:
    (at,) = struct.unpack_from("<I", stream, _PIECE_TABLE_FIELD)
    while table[at] == 1:  # Formatting comes before the piece table.
        at += 3 + struct.unpack_from("<H", table, at + 1)[0]
    count = (struct.unpack_from("<I", table, at + 1)[0] - 4) // 12
    bounds = struct.unpack_from(f"<{count + 1}I", table, at + 5)
    descriptors = at + 5 + 4 * len(bounds)
    for number in range(count):
        length = bounds[number + 1] - bounds[number]
        if length < 0 or bounds[number] > MAX_TEXT_BYTES:
            return
        (start,) = struct.unpack_from("<I", table, descriptors + 8 * number + 2)
        if start & _ONE_BYTE_PIECE:
            start = (start - _ONE_BYTE_PIECE) // 2
            yield stream[start : start + length].decode("cp1252", "replace")
        else:
            yield stream[start : start + 2 * length].decode("utf-16-le", "replace")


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
