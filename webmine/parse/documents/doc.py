"""Word 97-2003, whose layout Microsoft publishes as [MS-DOC]."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from webmine.errors import ParseError
from webmine.models import Fetch
from webmine.parse.documents.office import HYPERLINK_FIELD
from webmine.parse.documents.ole import compound_file, describe
from webmine.parse.encoding import decode
from webmine.parse.results import MAX_TEXT_BYTES, Parsed

_WORD_97 = 0xC0
_ENCRYPTED, _SECOND_TABLE = 0x0100, 0x0200
_PIECE_TABLE_FIELD = 0x01A2
_PLATFORM_FIELD = 0x12
_ONE_BYTE_PIECE = 1 << 30
_CHARACTER_PAGES_FIELD = 0x00FA
_PAGE_BYTES = 512
_DELETED = 0x0800
# By the top three bits of a property's code. 0: the operand starts with its size.
_OPERAND_BYTES = 1, 1, 2, 4, 2, 2, 0, 3
_FIELD_CODE = re.compile("\x13[^\x13\x14\x15]*[\x14\x15]")
# Ruby is an equation field that sets the reading over the word.
_RUBY_FIELD = re.compile(r"\x13 ?EQ [^\x13\x15()]*\(\\s\\up ?\d+\([^()]*\)[,;]([^()]*)\) ?\x15")


def parse_doc(fetch: Fetch) -> Parsed:
    with compound_file(fetch.body) as storage:
        stream = storage.openstream("WordDocument").read()
        version, flags = struct.unpack_from("<2xH6xH", stream)
        if flags & _ENCRYPTED:
            raise ParseError("encrypted", "the document needs a password")
        if version < _WORD_97:
            start, end = struct.unpack_from("<II", stream, 0x18)
            # Word 6 and 95 write in each font's code page.
            plain, is_mac = stream[start:end], stream[_PLATFORM_FIELD] == 1
            text = plain.decode("mac-roman") if is_mac else decode(plain).text
        else:
            table = storage.openstream("1Table" if flags & _SECOND_TABLE else "0Table").read()
            text = "".join(_pieces(_without_deletions(stream, table), table)).replace("\0", "")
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


def _without_deletions(stream: bytes, table: bytes) -> bytes:
    """Overwrite with zeros the text whose deletion is tracked."""
    kept, done = bytearray(stream), 0
    with suppress(struct.error, IndexError):  # The text is worth more than its formatting.
        for start, end, properties in _runs(stream, table):
            if done <= start < end <= len(stream) and _is_deleted(properties):
                kept[start:end], done = bytes(end - start), end
    return bytes(kept)


def _runs(stream: bytes, table: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Yield the place in the stream and the properties of each formatted run of characters."""
    at, size = struct.unpack_from("<II", stream, _CHARACTER_PAGES_FIELD)
    count = max(size - 4, 0) // 8
    for number in dict.fromkeys(struct.unpack_from(f"<{count}I", table, at + 4 * count + 4)):
        page = stream[number * _PAGE_BYTES : (number + 1) * _PAGE_BYTES]
        bounds = struct.unpack_from(f"<{page[-1] + 1}I", page)
        for (start, end), word in zip(pairwise(bounds), page[4 * len(bounds) :], strict=False):
            if word:
                yield start, end, page[2 * word + 1 :][: page[2 * word]]


def _is_deleted(properties: bytes) -> bool:
    at = 0
    while at + 3 <= len(properties):
        code, operand = struct.unpack_from("<HB", properties, at)
        if code == _DELETED:
            return bool(operand & 1)
        at += 2 + (_OPERAND_BYTES[code >> 13] or 1 + operand)
    return False
