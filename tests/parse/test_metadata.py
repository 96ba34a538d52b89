import json
from datetime import UTC, datetime

import pytest

from tests.support.documents import parse
from webmine.parse.dates import date_in_text

MAY_17 = datetime(2023, 5, 17, tzinfo=UTC)


def linked_data(value):
    return f"<script type=application/ld+json>{json.dumps(value)}</script>"


@pytest.mark.parametrize(
    "markup",
    [
        "<title>The flood - a diary | Valley News</title>",
        "<title>Valley News » The flood - a diary</title><h1>Valley News</h1>"
        "<h2>The flood - a diary</h2>",
        "<title>Example: The flood - a diary</title>",
        "<title>Valley News - The flood - a diary</title>"
        "<meta property=og:site_name content='Valley News'>",
        "<title>The flood - a diary</title><h1>The flood - a diary</h1>",
        "<h1>The flood - a diary</h1>",
        "<title>The flood - a diary | Valley</title><h1 class=site-title>The flood - a diary</h1>",
    ],
)
def test_the_headline_is_the_title_without_the_sites_name(markup):
    assert parse(markup).headline == "The flood - a diary"


@pytest.mark.parametrize(
    "text",
    [
        *("2023-05-17", "Wed, 05/17/2023 - 09:15", "17/05/2023", "17.5.2023", "17.05.23"),
        *("Posted on May 17th, 2023 by Ann", "17. Mai 2023", "17 de mayo de 2023", "17 мая 2023"),
        *("2023年5月17日", "公開日2023年5月17日", "2023. május 17.", "20230517"),
        *(
            "٢٠٢٣/٠٥/١٧",
            "１７.５.２０２３",
            "17\u200f/5\u200f/2023",
            "١٧ مايو ٢٠٢٣",
            "17 במאי 2023",
        ),
        *("17 मई 2023", "17 tháng 5, 2023", "17. svibnja 2023.", "17 ΜΑΪΟΥ 2023"),
    ],
)
def test_dates_as_pages_write_them(text):
    assert date_in_text(text) == MAY_17


@pytest.mark.parametrize(
    ("text", "month"),
    [
        *(("15 listopada 2024", 11), ("15. listopadu 2024", 11), ("15. listopada 2024.", 10)),
        *(
            ("15 lipca 2024", 7),
            ("5. listopada 2023 r.", 11),
            ("15. lipnja 2024.", 6),
            ("15. srpnja 2024.", 7),
        ),
    ],
)
def test_slavic_languages_give_one_name_to_different_months(text, month):
    assert date_in_text(text).month == month


@pytest.mark.parametrize(
    ("line", "published"),
    [
        ("本馆成立于2023年5月17日，后来迁至港口附近的一座老仓库。", None),
        ("यह संग्रहालय 17 मई 2023 को बंदरगाह के पास खोला गया था।", None),
        ("该条例于2023年5月17日经全国人民代表大会常务委员会修订后正式施行。", None),
        ("この法律は2023年5月17日に作成された草案をもとにしており、現在も有効である。", None),
        ("この記事は2023年5月17日に山田太郎が執筆したものであり、内容は当時のものです。", MAY_17),
        ("17\u200f.05\u200f.23", MAY_17),
        ("Музей открыт 17 мая 2023 г.", None),
        ("本文由 张三 发表于 2023年5月17日 10:30，分类：技术。", MAY_17),
        ("Опубликовано: среда, 17 мая 2023 г.", MAY_17),
    ],
)
def test_a_sentence_is_told_from_a_dateline_in_any_script(line, published):
    assert parse(f"<h1>Flood</h1><p>{line}").published == published


@pytest.mark.parametrize(
    ("line", "author"),
    [
        *(("王伟", "王伟"), ("投稿", ""), ("ნინო ბერიძე", "ნინო ბერიძე")),
        *(("著者：山田太郎", "山田太郎"), ("Yazar: Ayşe Yılmaz", "Ayşe Yılmaz")),
    ],
)
def test_authors_in_other_scripts(line, author):
    assert parse(f"<h1>Flood</h1><p class=author>{line}").author == author


@pytest.mark.parametrize("heading", ["Yazar Hakkında", "लेखकों की सूची"])
def test_a_heading_about_authors_names_none(heading):
    assert parse(f"<h1>Flood</h1><h2>{heading}</h2>").author == ""


@pytest.mark.parametrize(
    "text",
    [
        "05/06/2023",
        "31.02.2023",
        "May 2023",
        "v1.17.05.2023",
        "12 eggs 2023",
        "AVG 9 2010",
        "۰۲.۰۵.۱۲",
        "२०८०-०५-१२",
    ],
)
def test_what_is_no_date(text):
    assert date_in_text(text) is None


@pytest.mark.parametrize(
    "markup",
    [
        linked_data({"@graph": [{"@type": "NewsArticle", "datePublished": "2023-05-17"}]}),
        "<time class=updated datetime=2024-01-01>x</time>"
        "<time class=published datetime=2023-05-17>Wednesday</time>",
        "<h1>The flood</h1><div>Wed, 05/17/2023 - 09:15</div>",
        "<meta itemprop=datePublished content=2023-05-17>",
        "<article><h1>The flood</h1><footer><time datetime=2023-05-17>Wednesday</time></footer>",
        "<article><div><h1>The flood</h1><p>a<p>b<p>c<p>d<footer><time>17 May 2023</time>",
        "<h1>The flood</h1><article><p>a<p>b<p>c<p>d<footer><time>17 May 2023</time>",
        "<h1>The flood</h1><p>By Ann Smith on <time>17 May 2023</time> in Valley News.",
        "<h1>The flood</h1><p>By Admin, <time>17 May 2023</time> in Valley News.",
        "<div><h1>The flood</h1><p>a<p>b<p>c<p>d<div class=entry-footer><time>17 May 2023</time>",
        "<h1>The flood</h1><p>Ten wpis został opublikowany dnia <time>17.05.2023</time>.",
        "<h1>The flood</h1><p>a<p>b<p>c<p>d<main><p>e<footer><time>17 May 2023</time>",
        "<h1>The flood</h1><p>This page was last edited on <time>17 May 2023</time>.",
        "<h1>The flood</h1><p>a<p>b<p>c<p>d<footer>Publication date: <time>17 May 2023</time>",
        "<h1>The flood</h1><p>a<p>b<p>c<p>d<footer class=entry-footer><time>17 May 2023</time>",
        "<h1>The flood</h1><p>a<p>b<p>c<p>d<footer><b>Ann</b><i>Published</i> <time>17 May 2023",
        "<h1>The flood</h1><p>This entry was posted on <time datetime=2023-05-17>Wed</time>.",
    ],
)
def test_date_falls_back_to_published(markup):
    parsed = parse(markup)
    assert (parsed.published, parsed.date) == (MAY_17, MAY_17)


@pytest.mark.parametrize(
    "markup",
    [
        "<p>The bridge was opened on 3 May 1931 by the mayor.</p>",
        "<p>Claims had to be made by <time datetime=2023-05-18>Thursday</time> at noon.</p>",
        "<p>The public hearing on the bridge was held on <time>17 May 2023</time>.</p>",
        "<p>a<p>b<p>c<p>d</main><div class=content><footer>Closed <time>17 May 2023</time>",
        "<p>La réunion publique a eu lieu le <time>17 mai 2023</time>.",
        "<p>The Republican primary was held on <time>17 May 2022</time>.",
        "<p>Garden waste was last composted on <time>17 May 2023</time>.",
        "<p>a<p>b<p>c<p>d</main><footer>Creative Commons since <time>17 May 2013</time>",
        "<p>Von Mo., <time>17.05.2023</time> bis Freitag ist die Straße gesperrt.",
        "<p>The report on the bridge stayed unpublished until <time>17 May 2023</time>.",
        "<p>By Friday noon, <time>17 May 2023</time>, all claims had been made.",
        "<p>By <time>May 17, 2023</time> all claims had been made.</p>",
        "<p>By Wednesday <time>May 17, 2023</time> all claims had been made.</p>",
        "<p>a<p>b<p>c<p>d</main><footer><article>Recreation <time>17 May 2023</time>",
        "<p>a<p>b<p>c<p>d</main><footer>Road closed <span class=post-meta>17 May 2023</span>",
        "<ol class=comments><li><time datetime=2023-05-18>Thursday</time> Well put.",
        "<p>Next open day</p><p class=date>17 May 2093</p>",
        "<p>a<p>b<p>c<p>d</main><footer><a href=/n>Road closed</a> <time>17 May 2023</time>",
    ],
)
def test_dates_of_other_things_are_not_the_pages(markup):
    assert parse(f"<main><h1>The flood</h1>{markup}").published is None


def test_a_wrapper_around_the_page_does_not_make_the_sites_footer_its_own():
    footer = "<footer><a href=/n>Road closed</a> <time>17 May 2023</time></footer>"
    assert parse(f"<div class=site-content><h1>Fees</h1>{'<p>a' * 6}{footer}").published is None


def test_linked_data():
    article = {
        "@type": ["BlogPosting"],
        "author": [{"@id": "#ann"}, {"name": "Bo &amp; Co"}],
        "datePublished": "2023-05-17T02:00:00+02:00",
        "dateModified": "2024-01-01",
        "description": "A wet\nweek.",
        "license": "https://creativecommons.org/licenses/by/4.0/",
    }
    parsed = parse(linked_data([article, {"@id": "#ann", "name": "Ann Lee"}]))
    assert (parsed.author, parsed.description) == ("Ann Lee; Bo & Co", "A wet week.")
    assert (parsed.published, parsed.date.year) == (MAY_17, 2024)
    assert parsed.license == article["license"]


@pytest.mark.parametrize(
    "script",
    ["{", "[" * 5000, "7", '{"@type":"Article","author":{"name":[7]},"headline":"\\ud800"}'],
    ids=range(4),
)
def test_broken_linked_data_costs_nothing(script):
    parsed = parse(f"<script type=application/ld+json>{script}</script>Text")
    assert (parsed.text, parsed.author) == ("Text", "")
    assert parsed.headline.encode().isascii()


def test_byline_and_licence_in_the_page():
    parsed = parse(
        "<h1>The flood</h1><p class=byline>By Ann Lee | 17 May 2023</p>"
        "<a rel=license href=/terms>x</a>"
    )
    assert (parsed.author, parsed.license) == ("Ann Lee", "http://example.org/terms")
    deed = "https://creativecommons.org/licenses/by-sa/4.0/"
    assert parse(f"<p>Text<footer><a href={deed}>CC BY-SA</a></footer>").license == deed
    assert parse(f"<p>Photo: <a href={deed}>CC BY-SA</a><footer>Contact</footer>").license == ""


@pytest.mark.parametrize(
    ("markup", "header", "opted_out"),
    [
        ("<meta name=robots content='noai, noimageai'>", ("A", ""), True),
        ("<meta name=robots content=noimageai>", ("A", ""), False),
        ("<meta name=tdm-reservation content=1>", ("A", ""), True),
        ("<meta name=tdm-reservation content=0>", ("A", ""), False),
        ("", ("X-Robots-Tag", "NoAI"), True),
        ("", ("X-Robots-Tag", "otherbot: noai"), False),
        ("", ("TDM-Reservation", "1"), True),
    ],
)
def test_opting_out(markup, header, opted_out):
    assert parse(markup, headers=[header]).opted_out == opted_out


@pytest.mark.parametrize(
    "markup",
    [
        "<b>" * 8 + "<span>" * 220 + "<a name=x>deep</a>",
        '<script type="application/ld+json">{"@type": "Article", "author": "&#%s;"}</script>'
        % ("9" * 5000),
    ],
    ids=["a deep anchor with no address", "a huge character reference"],
)
def test_odd_metadata_does_not_cost_the_page(markup):
    assert parse(f"<h1>Tides</h1>{markup}").headline == "Tides"


def test_a_wikis_last_change_is_read_in_any_language():
    line = "<li id=footer-info-lastmod>Diese Seite wurde zuletzt am 17. Mai 2023 bearbeitet."
    assert parse(f"<h1>Flut</h1><p>Text<footer><ul>{line}</ul></footer>").published == MAY_17


def test_an_api_reference_has_no_author_or_date_by_chance():
    page = parse(
        "<nav class=sidebar><p>Version 2</p><div>(2023-05-17)</div></nav><main><h1>Writer</h1>"
        "<p class=inherit_json_writer>Inherited from Json::Writer</p></main>"
    )
    assert (page.author, page.published) == ("", None)


@pytest.mark.parametrize("pager", ["", "<ul><li>«<li>1<li>2<li>…<li>14<li>»</ul>"])
def test_a_labelled_byline_is_no_sentence(pager):
    byline = "<p>By: <a href=/a>anna</a> on 17 May 2023, 10 a.m."
    page = parse(f"<h1>Flood</h1>{pager}<h4>Flood</h4>{byline}")
    assert (page.author, page.published) == ("anna", MAY_17)


@pytest.mark.parametrize(
    "line",
    [
        "The hearing is on 17 May 2023, 10 a.m.",
        "By appointment on 17 May 2023, 10 a.m.",
        "By: appointment only",
        "By: Wednesday 17 May 2023, 10 a.m.",
        "By: May 17, 2023, at 10 a.m.",
        "Von: 17.05.2023 bis zum Ende der Woche.",
    ],
)
def test_a_deadline_is_no_byline(line):
    page = parse(f"<h1>Flood</h1><p>{line}")
    assert (page.author, page.published) == ("", None)


def message(sender, subject="Flood"):
    return parse(
        f"<h1>Flood</h1><ul><li>To: list<li>Cc: Bo<li>Subject: {subject}<li><em>From</em>: {sender}"
        "<li>Date: Wed, 17 May 2023 00:00:00 +0000</ul><p>From: Cy Dale"
    )


@pytest.mark.parametrize(
    ("sender", "author"),
    [
        ("Ann Lee &lt;ann@example.org>", "Ann Lee"),
        ('"Lee, Ann (Tides)" &lt;ann@xxxx>', "Lee, Ann (Tides)"),
        ("Ann at Valley &lt;ann at example.org>", "Ann at Valley"),
        ("ann at example.org (Ann Lee)", "Ann Lee"),
        ("ann@example.org", ""),
        ("ann [at] example [dot] org", ""),
        ('"ann@example.org" &lt;ann@example.org>', ""),
    ],
)
def test_the_author_of_a_message_is_its_senders_name(sender, author):
    page = message(sender)
    assert (page.author, page.published) == (author, MAY_17)


def test_a_quoted_message_or_a_journey_gives_no_author():
    assert message("Ann Lee", subject="Your invoice").author == ""
    assert parse("<h1>Ferry</h1><p>From: Whitby<p>To: Brest").author == ""
    assert parse("<h1>Latin</h1><p>Subject: Latin<p>From: £25 per hour").author == ""
    assert parse("<h1>Lundy</h1><p>By: ferry, 17 May 2023").author == ""


def test_a_count_of_comments_is_no_first_post():
    page = parse(
        f"<meta name=description content='The harbour is old.'><h1>Harbour</h1>{'<p>a' * 5}"
        "<div class=comment-count>3 comments</div><p>Opened 5 May 1999<p>The harbour is old."
    )
    assert page.published is None


@pytest.mark.parametrize(
    ("description", "date"), [("Rotate the logs.", MAY_17), ("A photograph of the weir.", None)]
)
def test_a_first_comment_dates_the_page_that_it_describes(description, date):
    page = parse(
        f"<meta property=og:description content='{description}'><h1>Logs</h1>{'<p>a' * 5}"
        "<div class=comment><div>anna commented <relative-time>2023-05-17</relative-time></div>"
        "<p>Rotate the logs.</div>"
    )
    assert page.published == date


def test_an_issue_has_its_own_subject_author_and_date():
    page = parse(
        "<title>Bug #6: The chain is worn - Buoys - Northbay</title>"
        "<div id=header><h1>Buoys</h1></div><h2>Bug #6</h2><h3>The chain is worn</h3>"
        "<p class=author>Added by <a href=/users/1>Ann Olsen</a> "
        "<a title='05/06/2023 10:00 AM' href='/activity?from=2023-05-17'>7 months</a> ago."
        "<p>Status: new<p>Priority: low<p>Version: none"
        "<div class='start-date attribute'>Start date: 06/19/2023</div>"
    )
    assert (page.headline, page.author, page.published) == (
        "The chain is worn",
        "Ann Olsen",
        MAY_17,
    )


@pytest.mark.parametrize(
    "markup",
    [
        "<header><h1>The flood</h1></header><h2>What the river took</h2>",
        "<article><h1>The flood</h1></article><h2>Blog</h2>",
    ],
)
def test_the_middle_of_a_title_may_be_the_headline(markup):
    assert parse(f"<title>Blog - The flood - Valley</title>{markup}").headline == "The flood"


@pytest.mark.parametrize(
    "markup",
    [
        "<p><span class=byline>by Ann Olsen —</span> today",
        "<p>Home<p>Blog<p>News<h6 class=post-meta>Posted by: <a href=/a>Ann Olsen</a> 2 days ago",
        "<p class=byline>By Ann Olsen April 3, 2024",
        "<p><span class=byline>Veröffentlicht am</span> <span class=author>Ann Olsen</span>",
    ],
)
def test_an_authors_name_has_none_of_the_words_around_it(markup):
    assert parse(f"<h1>The flood</h1>{markup}").author == "Ann Olsen"


@pytest.mark.parametrize(
    "line",
    [
        "<p>Opened by Queen Victoria in 1871",
        "<p>a<p>b<p>c<div class=post-meta>Von 10 bis 18 Uhr</div>",
        "<div class=author><a href=/u title='Member since 3 May 2011'>ann</a></div>",
    ],
)
def test_lines_that_only_look_like_bylines(line):
    page = parse(f"<h1>The bridge</h1>{line}")
    assert (page.author, page.published) == ("", None)


def test_a_tags_page_does_not_take_the_date_of_its_first_post():
    markup = "<h1>Garlic</h1><time datetime=2023-05-17>17 May</time> <a href=/p>Planting</a>"
    assert parse(markup, name="tags/garlic/").published is None
    assert parse(markup, name="garlic/").published == MAY_17
    assert parse(markup, name="o/r/releases/tag/v1").published == MAY_17
    assert (
        parse(
            f"{markup}<p>This tag includes another file in a template.", name="tags/include/"
        ).published
        == MAY_17
    )
