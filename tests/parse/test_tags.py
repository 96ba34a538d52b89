from datetime import UTC, datetime

import pytest

from webmine.config import Config
from webmine.models import Fetch
from webmine.parse.registry import Parsers

TEXT = "<p>" + "The ferry leaves the harbour an hour after low water, if the wind allows. " * 5
LINKS = "<a href=/tags/boats/>Boats</a>, <a href=/tags/tides/>#Tides</a>"
MARKED = "<a href=/t/1 rel='category tag'>Boats</a> <a href=/t/2 rel=tag>Tides</a>"


def tags(inside="", beside="", head=""):
    page = (
        f"<title>Ferry times | Club</title>{head}<nav><a href=/category/all/>All</a></nav>"
        f"<main><article><h1>Ferry times</h1>{TEXT}</p>{inside}</article></main>{beside}"
    )
    headers = [("Content-Type", "text/html")]
    fetch = Fetch("https://club.example/ferry/", 200, datetime.now(UTC), headers, page.encode())
    return Parsers(Config()).parse(fetch).tags


@pytest.mark.parametrize(
    "parts",
    [
        {"inside": f"<footer class=entry-footer>{MARKED}</footer>"},
        {"inside": f"<ul class=pa0><li>{LINKS}</ul><p>{LINKS}"},
        {"inside": f"<p>Posted in {LINKS.replace(',', ' and')}"},
        {"inside": "<ul><li><a href=/tags/12/>Boats</a><li><a href=/tags/marees/>Tides</a></ul>"},
        {
            "inside": "<a href=/tag/boats/>Boats</a>",
            "head": "".join(f"<meta property=article:tag content={e}>" for e in ("Boats", "Tides")),
        },
        {"inside": f"<ul class=post-tag-list><li class=post-tag-item>{MARKED}</ul>"},
        {"head": "<meta name=article:tag content=Boats,Tides>"},
        {"inside": f"<footer><p>Tags: {LINKS}</footer>"},
        {"inside": f"<aside class=tags>{LINKS}</aside>"},
        {"inside": f"<nav class=md-tags>{LINKS.replace('/tags/', '/tags/#tag:')}</nav>"},
        {"beside": f"<div class=post-tags>{LINKS}</div>"},
        {"inside": "<a href='/blog/?tag=boats'>Boats</a> <a href=/w/Category:Tides>Tides</a>"},
        {"head": "".join(f"<meta property=article:tag content={e}>" for e in ("Boats", "Tides"))},
        {
            "head": "<script type=application/ld+json>"
            '{"@type": "BlogPosting", "keywords": "Boats, Tides,"}</script>'
        },
    ],
)
def test_a_post_has_its_tags(parts):
    assert tags(**parts) == ["Boats", "Tides"]


@pytest.mark.parametrize(
    "parts",
    [
        {"beside": f"<aside class=sidebar><div class=tags>{MARKED}</div></aside>"},
        {"beside": f"<footer><div class=tags>{LINKS}</div></footer>"},
        {"beside": f"<div>{LINKS}</div>"},
        {"inside": f"<div class='item-meta heritage'>{MARKED}</div>"},
        {"inside": f"<div class='item tag-boats'>{MARKED}</div>"},
        {"inside": f"<div class=tagcloud>{MARKED}</div>"},
        {"inside": "<a href=/tags/boats/>Boats (12)</a>"},
        {"inside": "<p>Older posts: <a href=/tags/boats/>click here</a>"},
        {"inside": "<p>See <a href=/tags/boats/>our other posts</a>."},
        {"inside": "<p>It is in <a href=/tags/weather/>the archive</a>."},
        {"inside": "<p>Другие записи читайте <a href=/tags/boats/>здесь</a>."},
        {"inside": "<p>Read <b><a href=/tags/boats/>all these</a></b> too."},
        {"inside": "<p><a href=/tags/boats/>Read more</a><p><a href=/category/x/>View all</a>"},
        {"inside": f"<div class=related-posts>{MARKED}</div>"},
        {"inside": f"<article><h3><a href=/other>Other post</a></h3>{MARKED}</article>"},
        {"inside": "<a href='https://shop.example/dp/1?tag=club-21'>this rope</a>"},
        {"inside": f"<a href=/tags/long/ rel=tag>{'word ' * 30}</a>"},
    ],
)
def test_the_sites_tags_and_other_posts_tags_are_not_its_own(parts):
    assert tags(**parts) == []


def test_a_tag_is_kept_as_it_is_written():
    names = {"c": "C#", "cpp": "C++", "dotnet": ".NET", "ai-safety": "AI safety"}
    links = (f"<li><a href=/tags/{slug}/>{name}</a>" for slug, name in names.items())
    assert tags(f"<ul>{''.join(links)}</ul>") == list(names.values())
    names = {"lodki": "Лодки", "nodejs": "Node.js", "actualites": "Actualités", "boat": "Boats"}
    names |= {"uebung": "Übung", "the-lord-of-the-rings": "The Lord of the Rings"}
    for slug, name in names.items():
        assert tags(f"<p>Filed under <a href=/category/{slug}/>{name}</a>") == [name]


def test_a_list_does_not_take_the_tags_of_its_items():
    items = (
        f"<div><h2><a href=/p{n}>Post {n}</a></h2>{TEXT} {n}</p>{MARKED}</div>" for n in range(4)
    )
    assert tags("".join(items)) == []


def test_a_comma_parts_tags_unless_it_parts_thousands():
    head = "<meta name=article:tag content='music,80s,Warhammer 40,000,2024'>"
    assert tags(head=head) == ["music", "80s", "Warhammer 40,000", "2024"]
