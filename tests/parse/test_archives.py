import pytest

from tests.parse.test_main_text import STORY, TEXT
from tests.support.documents import parse
from webmine.urls.cms_rules import is_archive_address

TITLES = ["The river rose", "A new ferry", "The harvest came early"]
MONTHS = "".join(f"<li><a href=/archives/2024/0{n}/>Month {n} of 2024</a>" for n in range(1, 10))
SIDEBAR = f"<aside id=sidebar><div class=widget><h3>Archives</h3><ul>{MONTHS}</ul></div></aside>"


def posts(template):
    return "".join(template.format(n=n, title=title) for n, title in enumerate(TITLES))


@pytest.mark.parametrize("path", ["/archives/", "/archives/2024/page/3/", "/blog/page/2/"])
def test_the_address_of_an_archive(path):
    assert is_archive_address(f"https://example.org{path}")


@pytest.mark.parametrize("path", ["/archives/2024", "/archives/417/", "/page/2", "/page/4711/"])
def test_a_number_may_be_a_posts(path):
    assert not is_archive_address(f"https://example.org{path}")


def test_an_archive_of_bare_titles_has_those_and_not_its_sidebar():
    listed = posts(
        "<article><header class=post-header><a href=/p{n}><time>01-2{n}</time></a>"
        "<div><a href=/p{n}>{title}</a></div></header></article>"
    )
    parsed = parse(f"<title>Archives | Club</title><div>{listed}</div>{SIDEBAR}", name="archives/")
    assert set(TITLES) <= set(parsed.text.split("\n"))
    assert "Month" not in parsed.text


def test_a_front_page_is_not_headed_by_its_first_post():
    listed = posts(f"<article><h1><a href=/p{{n}}>{{title}}</a></h1><p>{STORY[0]}</article>")
    parsed = parse(f"<title>Club</title><h1><a href=/>Club</a></h1>{listed}", name="")
    assert parsed.headline == "Club"


@pytest.mark.parametrize("label", ["Next by Date", "Next message (by thread)", "Next in thread"])
def test_a_mail_does_not_have_the_subjects_of_its_neighbours(label):
    parsed = parse(
        f"<title>Flood</title><h1>Flood</h1><pre>{TEXT}</pre>"
        "<ul><li><b>References</b>:<ul><li><a href=1.html>Rain</a><li>From: Ann Smith</ul></ul>"
        f"<ul><li>{label}: <a href=3.html>Ferry</a><li>Index(es): <a href=i.html>Date</a></ul>"
    )
    assert parsed.text == f"Flood\n{TEXT}"
