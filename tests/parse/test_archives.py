import pytest

from tests.parse.test_main_text import STORY, TEXT
from tests.support.documents import parse
from webmine.urls.cms_rules import is_archive_address

TITLES = ["The river rose", "A new ferry", "The harvest came early"]
MONTHS = "".join(f"<li><a href=/archives/2024/0{n}/>Month {n} of 2024</a>" for n in range(1, 10))
SIDEBAR = f"<aside id=sidebar><div class=widget><h3>Archives</h3><ul>{MONTHS}</ul></div></aside>"


def posts(template):
    return "".join(template.format(n=n, title=title) for n, title in enumerate(TITLES))


@pytest.mark.parametrize(
    "path", ["/archives/", "/archives/2024/page/3/", "/list/2024/9/", "/tag/a/?page=2"]
)
def test_the_address_of_an_archive(path):
    assert is_archive_address(f"https://example.org{path}")


@pytest.mark.parametrize(
    "path", ["/archives/2024", "/archives/417/", "/guide/page/2/", "/library/archives/"]
)
def test_an_address_that_may_be_a_posts(path):
    assert not is_archive_address(f"https://example.org{path}")


def test_an_archive_of_bare_titles_has_those_and_not_its_sidebar():
    listed = posts(
        "<article><header class=post-header><a href=/p{n}><time>01-2{n}</time></a>"
        "<div><a href=/p{n}>{title}</a></div></header></article>"
    )
    parsed = parse(f"<title>Archives | Club</title><div>{listed}</div>{SIDEBAR}", name="archives/")
    assert set(TITLES) <= set(parsed.text.split("\n"))
    assert "Month" not in parsed.text


def test_a_page_of_prose_at_such_an_address_keeps_its_note():
    note = f"<p>{STORY[0]}<aside class=note>{STORY[1]}</aside><p>{STORY[2]}"
    markup = f"<main><h1>The flood</h1><article>Open today</article>{note}</main>"
    assert parse(markup, name="archives/").text.endswith("\n".join(STORY))


def test_a_post_keeps_its_linked_headline_beside_those_of_a_sidebar():
    others = posts("<h1><a href=/p{n}>{title}</a></h1>")
    post = f"<article><h1><a href=/flood>The flood</a></h1><p>{STORY[0]}</article>"
    markup = f"<title>Club</title><a href=/>Club</a>{post}<aside>{others}</aside>"
    assert parse(markup).headline == "The flood"


def test_a_list_of_neighbours_that_is_left_open_keeps_the_mail():
    markup = f"<h1>Flood</h1><ul><li>Next message: <a href=3.html>Ferry</a><pre>{TEXT}</pre>"
    assert TEXT in parse(markup).text


def test_a_front_page_is_not_headed_by_its_first_post():
    listed = posts(f"<article><h1><a href=/p{{n}}>{{title}}</a></h1><p>{STORY[0]}</article>")
    parsed = parse(f"<title>Club</title><h1><a href=/>Club</a></h1>{listed}", name="")
    assert parsed.headline == "Club"


@pytest.mark.parametrize("label", ["Next by Date", "Next message (by thread)"])
def test_a_mail_does_not_have_the_subjects_of_its_neighbours(label):
    parsed = parse(
        f"<title>Flood</title><h1>Flood</h1><pre>{TEXT}</pre>"
        "<ul><li><b>References</b>:<ul><li><a href=1.html>Rain</a><li>From: Ann Smith</ul></ul>"
        f"<ul><li>{label}: <a href=3.html>Ferry</a><li>Index(es): <a href=i.html>Date</a></ul>"
    )
    assert parsed.text == f"Flood\n{TEXT}"
