import pytest

from webmine.parse.html import read_html_in_stages
from webmine.utils.stages import run_through

TEXT = "<p>" + "The ferry leaves the harbour an hour after low water, if the wind allows. " * 3


def share(markup, path="/news/"):
    page = f"<title>Harbour news | Club</title><main><h1>Harbour news</h1>{markup}</main>"
    return run_through(read_html_in_stages(page, url=f"https://club.example{path}")).teaser_share


def items(template, count=3):
    return "".join(template.format(n=n, text=f"{TEXT} Part {n}.</p>") for n in range(count))


@pytest.mark.parametrize(
    "markup",
    [
        items("<article><h2><a href=/p{n}>Post {n}</a></h2>{text}</article>"),
        items("<article><h2><a href=/p{n}>Post {n}</a></h2>{text}</article>", 1),
        items("<article><h2><a href=/p{n}>Post {n}</a></h2><h2>Tides</h2>{text}</article>"),
        items("<div><p>4 May</p><a href=p{n}.html><h3>Post {n}</h3></a>{text}</div>"),
        items("<h2><a href='https://club.example/?p={n}'>Post {n}</a></h2>{text}"),
        items("<h2 class=event-date><a href=/p{n}>{n} May</a></h2>{text}"),
        items("<h2><a href=/p{n}>Post {n}</a></h2><h6 class=post-meta>By Ann</h6>{text}"),
        "<ul>" + items("<li><h2><a href=/p{n}>Post {n}</a></h2>{text}</li>", 1) + "</ul>",
    ],
)
def test_an_archive_is_all_teasers(markup):
    assert share(markup) > 0.9


@pytest.mark.parametrize(
    "markup",
    [
        items("<h2>Step {n}</h2>{text}"),
        items("<h2><a href=/p{n}>Boat {n}</a></h2>" + "{text}" * 5),
        items("<h2>Step {n}: see <a href=/p{n}>the map</a> first</h2>{text}"),
        items("<h2><a href=/news/#step{n}>Step {n}</a></h2>{text}"),
        items("<h2><a href=https://shop.example/{n}>Boat {n}</a></h2>{text}"),
        items("<h2><a href=mailto:crew{n}@club.example>Crew {n}</a></h2>{text}"),
        items("<article><h4><a href=/members/ann.{n}/>Ann {n}</a></h4>{text}</article>"),
        items("<article><h4><a href=members/ann.{n}/>Ann {n}</a></h4>{text}</article>"),
        f"<div><h3><a href=/other>Read also: the new pier</a></h3>{TEXT * 4}</div>",
        f"<article><h2><a href=/?p=7>Harbour news</a></h2>{TEXT * 4}</article>",
    ],
)
def test_a_page_with_text_of_its_own_has_none(markup):
    assert share(markup) == 0


def test_a_tags_page_may_show_a_single_post_in_full():
    post = items("<h2><a href=/p{n}>Post {n}</a></h2><p>Sept. 13, 2025</p>{text}{text}", 1)
    for path in ("/blog/?tag=ferry", "/tags/ferry/index.html", "/category/a/page/2/", "/2025/09/"):
        assert share(post, path) > 0.9
    for path in ("/news/", "/category/harbour/the-ferry/", "/index.php?cat=2&id=7"):
        assert share(post, path) == 0


def test_a_teaser_at_the_top_of_an_article_takes_none_of_its_text():
    teaser = "<article><h2><a href=/other>The new pier</a></h2></article>"
    assert share(f"<div>{teaser}{TEXT * 4}</div>") < 0.05


def test_dated_links_at_an_archives_address_are_a_list_and_a_paragraph_is_not():
    rows = "".join(f"<li>1{n} September 2024 <a href=/p{n}>Swarm {n}</a>" for n in range(3))
    assert share(f"<ul>{rows}</ul>", "/tags/bees/") == 1
    prose = f"{TEXT}<p><a href=/>Back to home</a>"
    assert not run_through(read_html_in_stages(prose, url="http://h/category/boots/")).teaser_share
