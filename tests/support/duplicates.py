"""Stores pages as a crawl does, with their sketches and marks."""

from tests.support.pages import make_page
from tests.support.site import prose
from webmine.dedup.minhash import sketch
from webmine.dedup.online import mark_duplicates
from webmine.store.pages import PageWrite, iter_pages, save_pages

SITE = "https://example.org/"


def page(path, text, links=(), **values):
    return make_page(SITE + path, text, [SITE + link for link in links], **values)


def arrive(db, config, *pages):
    sketches = [None if each.excluded else sketch(each.text, each.title) for each in pages]
    found = mark_duplicates(db, config, [(e.url, s) for e, s in zip(pages, sketches, strict=True)])
    for each, mark in zip(pages, found, strict=True):
        each.duplicate_of = mark
    save_pages(db, [PageWrite(e, sketch=s) for e, s in zip(pages, sketches, strict=True)])


def marks(db):
    """Return the path of the kept page, by the path of each duplicate."""
    return {
        each.url.removeprefix(SITE): each.duplicate_of.removeprefix(SITE)
        for each in iter_pages(db)
        if each.duplicate_of
    }


def chain(count, words=400, step=32):
    """Texts that are each 85% like the next."""
    all_words = prose("chain", words + count * step).split()
    return [" ".join(all_words[at * step : at * step + words]) for at in range(count)]
