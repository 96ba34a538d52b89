"""The pages of the Debian corpus, parsed as a crawl would, but straight from the files."""

from __future__ import annotations

import random
from datetime import UTC, datetime

from benchmarks.corpus import corpus_files, corpus_folder
from webmine.config import Config
from webmine.models import Fetch, Page
from webmine.parse.registry import Parsers


def corpus_pages(limit: int | None = None) -> list[Page]:
    """Return the pages in a fixed random order."""
    folder, parsers, now = corpus_folder(), Parsers(Config()), datetime.now(UTC)
    files = corpus_files()
    random.Random(0).shuffle(files)
    pages = []
    for file in files[:limit]:
        url = f"http://corpus.test/{file.relative_to(folder).as_posix()}"
        fetch = Fetch(url, 200, now, [("Content-Type", "text/html")], file.read_bytes())
        parsed = parsers.parse(fetch)
        pages.append(Page(url, now, title=parsed.title, text=parsed.text))
    return pages
