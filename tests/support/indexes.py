"""Crawls that are stored and indexed without being fetched."""

from contextlib import contextmanager
from uuid import uuid4

from tests.support.pages import make_page, store_pages
from webmine.config import Config
from webmine.graph import rank_crawl
from webmine.search import drop_index, index_crawl
from webmine.store.database import drop_database, open_database


def page(name, text="", **values):
    """An English page at site.example, unless *name* has a host of its own."""
    url = f"http://{name}" if "/" in str(name) else f"http://site.example/{name}"
    return make_page(url, text, **{"language": "en"} | values)


def names(results):
    return [hit.url.removeprefix("http://").removeprefix("site.example/") for hit in results.hits]


@contextmanager
def indexed(pages, ranked=False, **settings):
    """Yield the settings that name a new crawl of these pages."""
    config = Config.load(
        {"WEBMINE_CRAWL": f"t{uuid4().hex[:12]}", "WEBMINE_MEILI": False} | settings
    )
    db = open_database(config, create=True)
    store_pages(db, pages)
    if ranked:
        rank_crawl(db, config)
    index_crawl(db, config)
    yield config
    drop_index(db, config)
    drop_database(db)
