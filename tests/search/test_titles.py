"""The titles of hits on sites whose own titles say little."""

import pytest

from tests.support.indexes import indexed, page
from webmine.models import Link
from webmine.search import Searcher
from webmine.search.titles import other_name

PDF = {"content_type": "application/pdf"}


def titled(name, title, text="What to feed.", **values):
    return page(name, text, title=title, headline=title, **values)


@pytest.mark.parametrize(
    ("title", "text", "values", "anchors", "name"),
    [
        ("Acme", "Penguins\nFeed them.", {"headings": ["Penguins"]}, ["Birds"], "Penguins"),
        ("Acme", "Penguins\nFeed them.", {"headings": ["Acme", "Penguins"]}, [], "Penguins"),
        ("Setup", "Setup\nTools\nGet them.", {"headings": ["Setup", "Tools"]}, ["Tools"], ""),
        ("Acme", "Sale!\nPENGUINS\nFeed them.", {}, ["Penguins"], "Penguins"),
        ("Acme", "Feed them.", {}, ["Penguins"], ""),
        ("Acme", "Next\nFeed them.", {}, ["Next"], ""),
        ("Penguin care", "Penguin care\nFeed them.", {}, ["Penguin care"], ""),
        ("New Page 1", "Feed them.", {}, ["Click here", "Our penguins"], "Our penguins"),
        ("New Page 1", "Feed them.", {}, ["Скачать"], ""),
        ("Title 9", "Feed them.", {}, ["Our penguins"], ""),
        ("Acme", "Seals\nOtters\nGulls\nPenguins", {}, ["Penguins"], "Penguins"),
        ("Acme", f"Seals\n{'They swim. ' * 20}\nGulls\nPenguins", {}, ["Penguins"], ""),
        ("Untitled Goose Game", "Feed them.", {}, ["Our penguins"], ""),
        ("Acme", "Feed them.", PDF, ["Download (PDF, 2 MB)", "a.pdf", "Price list"], "Price list"),
    ],
)
def test_a_pages_other_name(title, text, values, anchors, name):
    assert other_name(titled("a", title, text, **values), [(each, 1) for each in anchors]) == name


@pytest.mark.parametrize(
    ("title", "others", "shown"),
    [
        *(("Acme", 2, "Penguin care – Acme"), ("Acme", 1, "Acme")),
        *(("Untitled", 0, "Penguin care"), ("Document1", 0, "Penguin care")),
    ],
)
def test_it_is_shown_for_a_shared_title_or_a_placeholder(title, others, shown):
    pages = [
        titled("care", title, "Penguin care\nAcme sells fish."),
        page("index", "Welcome.", links=[Link(page("care").url, ("Penguin care",))]),
        *(titled(n, title, f"Pool {n}\nSeals.", headings=[f"Pool {n}"]) for n in range(others)),
        *(page(f"own{n}", "Otters.", title=f"{title} | {n}", headline=title) for n in range(3)),
    ]
    with indexed(pages, ranked=True) as config:
        [hit] = Searcher(config).search("acme penguins").hits
    marked = [hit.title[start:end] for start, end in hit.title_highlights]
    assert (hit.title, marked) == (shown, [word for word in ("Penguin", "Acme") if word in shown])


def test_a_heading_that_they_all_have_is_not_shown():
    pages = [titled(n, "Hire", f"Contents\nTool {n}.", headings=["Contents"]) for n in range(3)]
    with indexed(pages) as config:
        assert [hit.title for hit in Searcher(config).search("tool").hits] == ["Hire"] * 3
