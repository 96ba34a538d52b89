"""Excel workbooks, through calamine: each sheet's name, then a line for each row."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator

from python_calamine import CalamineWorkbook, PasswordError

from webmine.errors import ParseError
from webmine.models import Fetch
from webmine.parse.documents.office import OfficePackage
from webmine.parse.documents.ole import compound_file, describe
from webmine.parse.results import MAX_TEXT_BYTES, Parsed

_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')
# The records BOF, perhaps WriteProtect, and FilePass.
_LOCKED = re.compile(rb"\x09\x08\x10\0.{16}(?:\x86\0\0\0)?\x2f\0", re.DOTALL)
_MAX_CELLS = 10_000_000


def parse_xlsx(fetch: Fetch) -> Parsed:
    package = OfficePackage(fetch.body)
    sheets = package.names(r"xl/worksheets/[^/]+\.xml")
    if any(_area(package.start(sheet, 4096)) > _MAX_CELLS for sheet in sheets):
        # calamine would allocate every cell, even the empty ones up to a stray far corner.
        text = "".join(package.runs(r"xl/(sharedStrings|worksheets/[^/]+)\.xml", []))
    else:
        text = _text(fetch.body)
    text += "".join(["\n", *package.runs(r"xl/(drawings/drawing|comments)\d+\.xml", [])])
    return package.describe(text, package.hyperlinks(), guess_title=False)


def parse_xls(fetch: Fetch) -> Parsed:
    with compound_file(fetch.body) as storage:
        if storage.exists("Workbook") and _LOCKED.match(storage.openstream("Workbook").read(30)):
            raise ParseError("encrypted", "the workbook needs a password")
        return describe(storage, _text(fetch.body), [], guess_title=False)


def _area(sheet_start: bytes) -> int:
    if not (corner := _LAST_CELL.search(sheet_start)):
        return 0
    columns = 0
    for letter in corner[1]:
        columns = columns * 26 + letter - ord("A") + 1
    return columns * int(corner[2])


def _text(body: bytes) -> str:
    lines = []
    size = 0
    try:
        for line in _lines(CalamineWorkbook.from_filelike(io.BytesIO(body))):
            lines.append(line)
            if (size := size + len(line)) > MAX_TEXT_BYTES:
                break
    except PasswordError:
        raise ParseError("encrypted", "the workbook needs a password") from None
    return "\n".join(lines)


def _lines(workbook: CalamineWorkbook) -> Iterator[str]:
    for name in workbook.sheet_names:
        yield name
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        for row in sheet.iter_rows() if sheet.start else ():
            yield " ".join(_shown(cell) for cell in row if cell != "")


def _shown(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
