"""Sample documents, and short ways to parse a body and to look into a crawl.

The samples say the same in each format. They were saved by LibreOffice 7.4.
right-to-left.pdf and clusters.pdf were printed by Chromium.
"""

import gzip
import io
import zipfile
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from webmine import open_crawl
from webmine.config import Config
from webmine.models import Fetch
from webmine.parse.registry import Parsers
from webmine.store.database import open_database
from webmine.store.pages import iter_pages
from webmine.urls.normalize import url_id

SAMPLES = [
    *(f"letter.{suffix}" for suffix in ("pdf", "doc", "docx", "odt", "rtf")),
    *(f"slides.{suffix}" for suffix in ("ppt", "pptx", "odp")),
    *(f"sheet.{suffix}" for suffix in ("xls", "xlsx", "ods")),
]
_FOLDER = Path(__file__).parents[1] / "parse" / "samples"


def sample(name):
    path = _FOLDER / name
    if path.exists():
        return path.read_bytes()
    return gzip.decompress((_FOLDER / f"{name}.gz").read_bytes())


def edited(name, part, old, new):
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(sample(name))) as source, zipfile.ZipFile(result, "w") as copy:
        assert old in source.read(part)
        for member in source.namelist():
            data = source.read(member)
            copy.writestr(member, data.replace(old, new, 1) if member == part else data)
    return result.getvalue()


def fetched(body, content_type="text/html", *, name="page", headers=(), **fields):
    body = body.encode() if isinstance(body, str) else body
    headers = [*headers, *([("Content-Type", content_type)] if content_type else [])]
    return Fetch(f"http://example.org/{name}", 200, datetime.now(UTC), headers, body, **fields)


def pages_of(webmine):
    """Every stored page, by URL."""
    return {page.url: asdict(page) for page in iter_pages(_database(webmine))}


def found(webmine, query):
    """The URLs that a search finds."""
    return {hit.url for hit in open_crawl(webmine.name).search(query, per_host=0).hits}


def reason_of(webmine, url):
    return _database(webmine).urls.find_one({"_id": url_id(url)}).get("reason")


def _database(webmine):
    return open_database(Config.load({"WEBMINE_CRAWL": webmine.name}))


def parse(*arguments, settings=None, **options):
    return Parsers(Config(settings)).parse(fetched(*arguments, **options))


def pdf_of_pages(*pages):
    """A PDF in which each page is a list of lines."""
    font = "/Resources<</Font<</F <</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for lines in pages:
        content = f"BT /F 12 Tf 14 TL 50 700 Td {''.join(f'({each}) Tj T* ' for each in lines)}ET"
        objects += [
            f"<</Type/Page/Parent 2 0 R/Contents {len(objects) + 2} 0 R{font}>>",
            f"<</Length {len(content)}>>stream\n{content}\nendstream",
        ]
    body = "".join(f"{number} 0 obj {each} endobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()
