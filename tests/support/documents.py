"""Sample documents, and a short way to parse a body.

The samples say the same in each format. They were saved by LibreOffice 7.4.
"""

import gzip
from datetime import UTC, datetime
from pathlib import Path

from webmine.config import Config
from webmine.content.parsing import Parsers
from webmine.records import Fetch

SAMPLES = [
    *(f"letter.{suffix}" for suffix in ("pdf", "doc", "docx", "odt", "rtf")),
    *(f"slides.{suffix}" for suffix in ("ppt", "pptx", "odp")),
    *(f"sheet.{suffix}" for suffix in ("xls", "xlsx", "ods")),
]
_FOLDER = Path(__file__).parents[1] / "content" / "samples"


def sample(name):
    path = _FOLDER / name
    if path.exists():
        return path.read_bytes()
    return gzip.decompress((_FOLDER / f"{name}.gz").read_bytes())


def fetched(body, content_type="text/html", *, name="page", headers=(), **fields):
    body = body.encode() if isinstance(body, str) else body
    headers = [*headers, *([("Content-Type", content_type)] if content_type else [])]
    return Fetch(f"http://example.org/{name}", 200, datetime.now(UTC), headers, body, **fields)


def parse(*arguments, settings=None, **options):
    return Parsers(Config(settings)).parse(fetched(*arguments, **options))
