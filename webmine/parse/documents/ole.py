"""The compound file that holds an Office 97-2003 document, and its summary."""

from __future__ import annotations

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import olefile

from webmine.parse.documents.text import describe_with, document
from webmine.parse.results import Parsed

_SUMMARY = "\x05SummaryInformation"
_CODE_PAGE, _TITLE, _CREATED, _SAVED = 1, 2, 12, 13
_PROPERTIES = {3: "subject", 4: "author", 5: "keywords", 6: "description"}
_CODED_STRING, _WIDE_STRING, _TIME = 30, 31, 64
_UTF_16 = 1200
_CODECS = {_UTF_16: "utf-16-le", 10000: "mac-roman"}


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
