"""A crawl of every released format still opens, whole, and can be carried on."""

import gzip
from pathlib import Path

import bson
import pytest

from scripts.write_stored_crawl import PORT
from webmine import open_crawl
from webmine.demo import serve_site
from webmine.store.database import FORMAT_VERSION, connect, open_database
from webmine.store.fetches import fetch_of_page, iter_fetches

SITE = f"http://127.0.0.1:{PORT}/"


def restore(path, config):
    client = connect(config)
    database = client[f"webmine_{config['WEBMINE_CRAWL']}"]
    dump = bson.decode(gzip.decompress(path.read_bytes()))
    for name, collection in dump.items():
        database.command("createIndexes", name, indexes=collection["indexes"])
        if collection["documents"]:
            database[name].insert_many(collection["documents"])
    return {name: collection["documents"] for name, collection in dump.items()}


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_crawl_opens_and_resumes(webmine, config, name, version):
    dumped = restore(Path(__file__).with_name(f"format-{version}.bson.gz"), config)

    crawl, db = open_crawl(name), open_database(config)
    pages = {page.url: page for page in crawl.pages()}
    assert {url: (page.title, page.text, page.language) for url, page in pages.items()} == {
        each["url"]: (each["title"], each["text"], each["language"]) for each in dumped["pages"]
    }
    assert len(list(iter_fetches(db))) == len(dumped["fetches"])
    lighthouse = f"{SITE}en/lighthouse.html"
    assert b"<title>The lighthouse" in fetch_of_page(db, lighthouse).body
    assert pages[lighthouse].pagerank > 0
    assert pages[SITE].links
    assert crawl.graph().ecount() > len(pages)
    assert crawl.inlinks(lighthouse)

    with serve_site(PORT):
        status = webmine.json("crawl", "--max-pages", 100)
    assert status["pages"] > len(pages)
    assert status["run"]["pages"] < len(pages)
    assert (status["queued"], status["duplicates"]) == (0, 3)
    assert webmine.json("search", "lighthouse lens")["hits"][0]["url"] == lighthouse
