"""The text and metadata of tickets, forum posts and pages with portlets."""

from datetime import date

from tests.parse.test_main_text import STORY, paragraphs
from tests.parse.test_page_parts import scored
from tests.support.documents import parse

HEADLINE = "<title>Lock error</title><h1>Lock error</h1>"


def test_a_ticket_keeps_its_comments():
    comment = "<div class=change><div class='comment searchable'><p>Unlock it.</div></div>"
    assert scored(HEADLINE + paragraphs(STORY) + comment, STORY.__contains__)[-1] == "Unlock it."


def test_a_ticket_has_its_reporter_and_its_date():
    found = parse(
        "<div class=date>Opened <a href='/timeline?from=2024-04-06T10%3A00' title=Timeline>"
        f"9 months ago</a></div>{HEADLINE}<table><tr><th>Reported by:<td><a class=trac-author>"
        "ingrid</a><th>Owned by:<td><a class=trac-author>Mei Tanaka</a></table>"
        f"{paragraphs(STORY)}"
    )
    assert (found.author, found.published.date()) == ("ingrid", date(2024, 4, 6))


def test_the_day_that_a_member_joined_is_not_the_posts():
    found = parse(
        f"{HEADLINE}<div class=author-registered>Joined: <time datetime=2020-01-01>Jan 1, 2020"
        f"</time></div><div class=post-meta><time>Apr 3, 2024</time></div>{paragraphs(STORY)}"
    )
    assert (found.author, found.published.date()) == ("", date(2024, 4, 3))


def test_an_aside_after_the_article_is_no_main_text():
    markup = f"<article>{HEADLINE}<p>{STORY[0]}<aside>{STORY[1]}</aside></article>"
    found = scored(f"{markup}<aside>{STORY[2]}</aside>", STORY.__contains__)
    assert found == ["Lock error", *STORY[:2]]
    found = scored(f"{markup}<article><aside>{STORY[2]}</aside></article>", STORY.__contains__)
    assert found == ["Lock error", *STORY[:3]]


def test_plones_subjects_are_tags():
    link = "<div class=keywords><a href='/@@search?Subject%3Alist=transport'>transport</a></div>"
    assert parse(f"<article>{HEADLINE}{paragraphs(STORY)}{link}</article>").tags == ["transport"]
