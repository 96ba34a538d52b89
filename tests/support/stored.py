"""Reads back what a crawl has stored."""

from urllib.parse import urlsplit

from webmine.store.pages import iter_pages
from webmine.urls.normalize import url_id


def pages_by_path(db):
    return {urlsplit(page.url).path: page for page in iter_pages(db)}


def record(db, url):
    return db.urls.find_one({"_id": url_id(url)})


def link_graph(db):
    return {page.url: [link.url for link in page.links] for page in iter_pages(db)}
