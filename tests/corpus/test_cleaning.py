import json
import random
from collections import Counter
from datetime import UTC, datetime

import pytest
from pyarrow import parquet

from tests.support.languages import TEXTS
from tests.support.pages import make_page, store_pages
from tests.support.site import html
from webmine.corpus import repeats
from webmine.corpus.cleaning import CleanCorpus
from webmine.corpus.folder import write_markdown
from webmine.corpus.quality import failed_rule
from webmine.corpus.rules import QUALITY_RULES, RULES, rules_without
from webmine.store.pages import PageSelection

SITE = "http://a.test/"
BANNER = "Subscribe to our newsletter and never miss another story from the salt marsh again."


def prose(seed, words=30):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("aeioubdklmnrst", k=6)) for _ in range(words))


def cleaned(db, pages, *kept):
    store_pages(db, pages)
    corpus = CleanCorpus(db, PageSelection(), rules_without(kept))
    return {page.url.removeprefix(SITE): page.text for page in corpus.pages(["text"])}, corpus.card


def page(path, *lines, **values):
    return make_page(SITE + path, "\n".join(lines), **values)


@pytest.mark.parametrize(
    "text",
    [
        *TEXTS.values(),
        "图书馆每天开放，星期日除外。读者可以借三本书，必须在一个月内归还。学龄前儿童免费办证。",
        "ห้องสมุดเปิดทุกวันยกเว้นวันอาทิตย์ ผู้อ่านยืมหนังสือได้สามเล่มและต้องคืนภายในหนึ่งเดือน เด็กเล็กไม่ต้องเสียค่าสมาชิก",
        "\n".join(prose(line, 4) for line in range(12)),
    ],
)
def test_prose_and_verse_pass_in_every_script(text):
    assert failed_rule(text, set(QUALITY_RULES) - {"short"}) is None
    assert failed_rule(text * (1 if len(text) > 130 else 2), {"short"}) is None


def test_a_han_character_counts_for_more_than_a_letter():
    assert failed_rule("图书馆每天开放" * 5, {"short"}) is None
    assert failed_rule("library" * 5, {"short"}) == "short"


JUNK = {
    "short": "Page not found.",
    "symbols": "\n".join(f"station{row} {row * 7919}.25 -{row * 104729} 0.5%" for row in range(40)),
    "fragments": "\n".join(prose(line, 2) for line in range(40)),
    "repetitive": "cheap canoes best kayaks " * 40,
}
FLAGGED = {
    "noindex": {"excluded": "noindex"},
    "opted-out": {"opted_out": True},
    "garbled": {"excluded": "garbled"},
    "duplicates": {"duplicate_of": SITE + "good"},
}


def test_each_rule_removes_its_page_and_can_be_turned_off(db):
    pages = [page(rule, text) for rule, text in JUNK.items()]
    pages += [page(rule, prose("good"), **values) for rule, values in FLAGGED.items()]
    texts, card = cleaned(db, [*pages, page("good", prose("good"))])
    assert texts == {"good": prose("good")}
    removed = {rule: counts["pages"] for rule, counts in card.as_json()["rules"].items()}
    assert removed == {rule: int(rule in JUNK | FLAGGED) for rule in RULES}
    for rule in ("noindex", "opted-out", "garbled"):
        assert cleaned(db, [], rule, "repeated-paragraphs")[0].keys() == {"good", rule}
    assert cleaned(db, [], "duplicates")[0] == {"good": prose("good"), "duplicates": prose("good")}
    assert cleaned(db, [], "junk")[0].keys() == {"good", *JUNK}
    assert len(cleaned(db, [], "all")[0]) == 9


def test_what_repeats_all_over_a_host_goes_but_headings_with_text_stay(db):
    headings = ["Usage", "Newsletter"]
    pages = [
        page(f"{n}", "Usage", prose(n), "Newsletter", BANNER, "Share this", headings=headings)
        for n in range(6)
    ]
    other = make_page("http://b.test/", f"{prose('b')}\nShare this")
    texts, card = cleaned(db, [*pages, other, page("stub", "Hello", BANNER, BANNER)])
    assert texts == {f"{n}": f"Usage\n{prose(n)}" for n in range(6)} | {other.url: other.text}
    rules = card.as_json()["rules"]
    assert (rules["boilerplate"]["lines"], rules["short"]["pages"]) == (20, 1)
    assert all(BANNER in cleaned(db, [], "boilerplate")[0][f"{n}"] for n in range(6))


def test_an_article_keeps_the_opening_that_other_pages_quote(db):
    articles = [page(f"post{n}", prose(n), prose(-n - 1, 90)) for n in range(3)]
    lists = [page("tag", prose(0), "More"), page("", prose("hello"), *map(prose, range(3)))]
    texts, _ = cleaned(db, articles + lists)
    assert texts == {f"post{n}": articles[n].text for n in range(3)} | {"": prose("hello")}


def test_posts_are_kept_rather_than_their_archive(db):
    posts = [page(f"post{n}", prose(n)) for n in range(3)]
    texts, _ = cleaned(db, [*posts, page("archive", *map(prose, range(3)))])
    assert texts == {f"post{n}": prose(n) for n in range(3)}


def whole_texts(pages):
    return {each.url.removeprefix(SITE): each.text for each in pages}


POSTS = [[prose(f"{n} {line}") for line in range(size)] for n, size in enumerate((1, 4, 9, 2))]
ALL_POSTS = [line for post in POSTS for line in post]
OPENINGS = [post[0] for post in POSTS]


@pytest.mark.parametrize(
    "others",
    [
        {"print": [prose("own"), *ALL_POSTS]},
        {"two-posts": [prose("own"), *POSTS[1], *POSTS[2]]},
        {"front": [prose("own"), *OPENINGS]},
        {"all": [prose("own"), *ALL_POSTS], "front": OPENINGS, "tag": ["Tag", OPENINGS[2]]},
        {"all": ALL_POSTS, "front": [prose("own"), *OPENINGS[1:3]]},
        {"part": [prose("own"), *POSTS[0], *POSTS[1]], "manual": [prose("own"), *ALL_POSTS]},
        {"category": ["Category", *POSTS[2], "Older posts"]},
    ],
    ids="+".join,
)
def test_posts_keep_their_text_from_the_pages_that_gather_it(db, others):
    posts = [page(f"post{n}", *lines) for n, lines in enumerate(POSTS)]
    texts, _ = cleaned(db, [*(page(path, *lines) for path, lines in others.items()), *posts])
    own = {path: prose("own") for path, lines in others.items() if prose("own") in lines}
    assert texts == whole_texts(posts) | dict([*own.items()][:1])


def test_a_feed_of_one_post_leaves_it_its_text(db):
    feed = page("feed", prose("own", 300), *POSTS[1], content_type="application/atom+xml")
    post = page("post", *POSTS[1])
    assert cleaned(db, [feed, post])[0] == {"post": post.text, "feed": prose("own", 300)}


def test_a_printed_book_keeps_only_the_chapters_that_were_not_crawled(db):
    book = [prose(n, 60) for n in range(30)]
    chapters = [page(f"{n}", book[n]) for n in range(5)]
    texts, _ = cleaned(db, [page("print", *book), *chapters])
    assert texts == whole_texts(chapters) | {"print": "\n".join(book[5:])}


def test_an_article_is_no_compilation_of_the_pages_that_quote_it(db):
    article = page("article", *POSTS[2])
    quotes = [page(f"quote{n}", POSTS[2][n]) for n in (0, 3, 5)]
    assert cleaned(db, [*quotes, article])[0] == {"article": article.text}


def test_a_long_article_keeps_the_captions_that_have_pages_of_their_own(db):
    article = page("article", *(prose(n, 20) for n in range(40)))
    photos = [page(f"photo{n}", prose(n, 20)) for n in range(3, 33, 6)]
    assert cleaned(db, [*photos, article])[0] == {"article": article.text}


@pytest.mark.parametrize(
    ("subject", "title"),
    [
        ("Neaps", "Re: Neaps"),
        ("Neaps", "Re:Neaps"),
        ("Neaps", "[tides] RE:Neaps"),
        ("Neaps - Ann", "Re: Neaps - Bob"),
    ],
)
def test_a_mail_keeps_its_text_from_replies_that_each_quote_a_part(db, subject, title):
    mail = page("mail", *map(prose, range(4)), title=subject)
    replies = [
        page(f"reply{n}", prose(n), prose(n + 1), prose(f"answer{n}", 20), title=title)
        for n in (0, 2)
    ]
    assert cleaned(db, [*replies, mail])[0]["mail"] == mail.text


@pytest.mark.parametrize("title", ["Digest 12", "Neaps - full thread", "Neaps (page 2)"])
def test_replies_keep_their_text_from_a_digest(db, title):
    replies = [
        page(f"reply{n}", prose(f"header{n}", 10), prose(n), prose(n + 1), title="Re: Neaps")
        for n in (0, 2, 4)
    ]
    digest = page("digest", *map(prose, range(6)), title=title)
    assert cleaned(db, [digest, *replies])[0] == whole_texts(replies)


def test_a_title_that_only_starts_as_a_reply_does_is_none(db):
    post = page("post", *map(prose, range(4)), title="re:Invent recap")
    tag = page("tag", prose(0), prose("blurb", 12), title="Tag: cloud")
    assert cleaned(db, [tag, post])[0]["post"] == post.text


def test_a_reply_keeps_its_text_from_a_feed(db):
    feed = page("feed", prose("own"), *POSTS[1], content_type="application/atom+xml")
    reply = page("reply", *POSTS[1], title="Re: Neaps")
    assert cleaned(db, [feed, reply])[0]["reply"] == reply.text


@pytest.mark.parametrize("days", [(1, 2, 3), (1, 1, 2), (None, None)])
def test_a_mail_keeps_what_its_replies_quote(db, days):
    mails = [
        page(
            f"mail{n}",
            *map(prose, range(n, -1, -1)),
            title=f"[tides] {'Re: ' * n}Neaps",
            published=day and datetime(2024, 5, day, tzinfo=UTC),
        )
        for n, day in enumerate(days)
    ]
    assert cleaned(db, mails[::-1])[0] == {f"mail{n}": prose(n) for n in range(len(days))}


def test_every_paragraph_is_kept_exactly_once_however_the_hashes_spill(db, monkeypatch):
    monkeypatch.setattr(repeats, "_BUFFERED_LINES", 50)
    chance = random.Random(0)
    lines = [[prose(chance.randrange(300)) for _ in range(6)] for _ in range(80)]
    pages = [make_page(f"http://h{n}.test/", "\n".join(each)) for n, each in enumerate(lines)]
    texts, card = cleaned(db, pages)
    kept = Counter(line for text in texts.values() for line in text.split("\n"))
    assert kept == Counter({line for each in lines for line in each})
    assert card.as_json()["rules"]["repeated-paragraphs"]["lines"] == 480 - len(kept)


def test_a_crawl_becomes_a_corpus_in_each_format(webmine, serve, tmp_path):
    code = "import numpy_and_its_many_friends_with_very_long_names_indeed as np"

    def post(n, head=""):
        text = f"<h1>Post {n}</h1><p>{prose(n, 80)}</p><pre>{code}\nprint({n})</pre><p>{BANNER}</p>"
        return f"<title>Post {n}</title>{head}<main><article>{text}</article></main>"

    routes = {f"/{n}": post(n) for n in range(6)}
    routes["/noai"] = post(7, '<meta name="robots" content="noai">')
    webmine.crawl(serve(routes | {"/": html("Home", *routes, text="Hello")}).url())

    figures = webmine.json("export", "corpus")
    rows = [json.loads(line) for line in (tmp_path / "corpus.jsonl").read_text().splitlines()]
    assert sorted(row["headline"] for row in rows) == [f"Post {n}" for n in range(6)]
    assert all(code in row["text"] and BANNER not in row["text"] for row in rows)
    assert (figures["stored"], figures["pages"]) == (8, 6)
    card = (tmp_path / "corpus.card.md").read_text()
    assert f"| opted-out | {RULES['opted-out']} | 1 |" in card

    webmine.run("export", "corpus", "--keep", "opted-out", "-o", "all.parquet")
    assert parquet.read_table(tmp_path / "all.parquet").num_rows == 7
    assert f"{RULES['opted-out']} | off |" in (tmp_path / "all.card.md").read_text()

    webmine.run("export", "corpus", "--keep", "all", "-o", "folder")
    webmine.run("export", "corpus", "-o", "folder")
    files = sorted((tmp_path / "folder").glob("*/*.md"))
    assert len(files) == 6
    text = files[0].read_text()
    assert text.startswith('---\nurl: "http://')
    assert (f"\n\n{prose(0, 80)}\n\n" in text, code in text, BANNER in text) == (True, True, False)


def test_a_folder_of_other_files_is_left_alone(webmine, db, tmp_path):
    store_pages(db, [page("a", prose(1))])
    (tmp_path / "README.md").write_text("Mine")
    assert "empty folder" in webmine.run("export", "corpus", "-o", ".", expect=2).stderr
    assert (tmp_path / "README.md").read_text() == "Mine"
    assert (
        "no rule 'shorts'" in webmine.run("export", "corpus", "--keep", "shorts", expect=2).stderr
    )


def test_crawled_text_stays_text_in_names_front_matter_and_card(webmine, db, tmp_path):
    stated = {"title": 'a"\n---\nb: c', "license": "<script>|[x](y)\x1b"}
    store_pages(db, [page("%2E%2E%2F%2E%2E%2Fx/" + "é" * 300, prose(1), **stated)])
    assert "parse --all" in webmine.run("export", "corpus", "-o", "out/").stderr
    (file,) = (tmp_path / "out" / "a.test").iterdir()
    assert f"title: {json.dumps(stated['title'])}\n" in file.read_text()
    assert "| \\<script\\>\\|\\[x\\](y)\ufffd | 1 |" in (tmp_path / "out/README.md").read_text()


def test_urls_that_are_spelled_alike_get_a_file_each(tmp_path):
    paths = ["c", "C", "c++", "c/", "a/b", "a?b", "x" * 200 + "1", "x" * 200 + "2"]
    write_markdown(tmp_path, [page(path, "Text") for path in paths], ["url"])
    assert len(list(tmp_path.glob("a.test/*.md"))) == len(paths)


def test_a_card_that_is_named_into_the_folder_survives_a_second_export(webmine, db, tmp_path):
    store_pages(db, [page("a", prose(1))])
    for _ in range(2):
        webmine.run("export", "corpus", "-o", "out/", "--card", "out/README.md")
        assert (tmp_path / "out/README.md").is_file()
    webmine.run("export", "corpus", "-o", "out/", "--card", "card.md")
    assert not (tmp_path / "out/README.md").exists()


def test_a_page_that_loses_a_paragraph_as_boilerplate_does_not_keep_it_from_others(db):
    pages = [page(f"{n}", prose(n, 90), BANNER) for n in range(6)]
    source = make_page("http://b.test/", f"{prose('b')}\n{BANNER}")
    texts, _ = cleaned(db, [*pages, source])
    assert texts == {f"{n}": prose(n, 90) for n in range(6)} | {source.url: source.text}


def test_a_post_keeps_its_text_from_its_tags_page_and_an_emptied_list_goes(db):
    texts = [[prose(f"{post}.{line}") for line in range(2)] for post in range(3)]
    posts = [page(f"post{n}", f"By Ann {n}", *lines, f"Tags: {n}") for n, lines in enumerate(texts)]
    tag = page("tag", "Blog", *texts[0], teaser_share=1.0)
    titles = [prose(n, 7) for n in range(4)]
    archive = page("archive", *titles, *texts[1], *texts[2], teaser_share=0.9)
    own = page("picks", *texts[1], prose("a"), teaser_share=0.9)
    kept, _ = cleaned(db, [*posts, tag, archive, own])
    assert kept.pop("picks") == prose("a")
    assert kept == {f"post{n}": post.text for n, post in enumerate(posts)}


def test_a_list_that_repeats_no_line_stays(db):
    poems = page("category/poems/", *(prose(n, 6) for n in range(8)), teaser_share=1.0)
    assert cleaned(db, [poems])[0] == {"category/poems/": poems.text}


def test_a_list_of_excerpts_that_are_cut_off_goes(db):
    excerpts = [f"{prose(n)[:-20]} […]" for n in range(2)]
    pages = [
        page("tag", *excerpts, teaser_share=1.0),
        page("picks", f"{prose('a')} …", prose("b"), teaser_share=1.0),
        page("musing", f"{prose('c')} …"),
    ]
    assert set(cleaned(db, pages)[0]) == {"picks", "musing"}


def test_a_feed_of_which_only_the_titles_are_left_goes(db):
    posts = [page(f"post{n}", prose(n), prose(f"{n}.1")) for n in range(3)]
    lines = [line for n in range(3) for line in (f"Minutes of meeting {n} in the hall", prose(n))]
    feed = page("feed", *lines, *(prose(n, 5) for n in "abc"), content_type="application/rss+xml")
    assert set(cleaned(db, [*posts, feed])[0]) == {"post0", "post1", "post2"}


@pytest.mark.slow
def test_a_list_of_which_only_its_posts_code_is_left_goes(webmine, serve, db):
    bodies = [f"<p>{prose(n)}</p><pre>{prose(f'code{n}')}</pre>" for n in range(3)]
    routes = {f"/{n}": f"<h1>Post {n}</h1>{body}" for n, body in enumerate(bodies)}
    teasers = (
        f"<article><h2><a href=/{n}>Post {n}</a></h2>{bodies[n]}</article>" for n in range(3)
    )
    site = serve(routes | {"/": "<title>Blog</title>" + "".join(teasers)})
    webmine.crawl(site.url())
    assert set(cleaned(db, [])[0]) == set(map(site.url, routes))


def partly_translated():
    english = [f"{TEXTS['en']} Rule {number}." for number in range(4)]
    return [
        page("en/rules", *english, language="en"),
        page("de/rules", TEXTS["de"], *english[1:], language="en"),
    ]


def test_a_partly_translated_page_keeps_its_translation_and_takes_its_language(db):
    original, _ = pages = partly_translated()
    store_pages(db, pages)
    kept = CleanCorpus(db, PageSelection(), rules_without(["repetitive"])).pages(["text"])
    assert {each.language: each.text for each in kept} == {"en": original.text, "de": TEXTS["de"]}


def test_a_departments_page_is_no_untranslated_copy(db):
    policy = [prose(number) for number in range(4)]
    pages = [
        page("it/policy", *policy, language="en"),
        page("news", policy[1], prose("n", 20), language="en"),
    ]
    assert cleaned(db, pages)[0]["it/policy"] == "\n".join(policy)


def test_a_partly_translated_page_is_left_out_of_a_corpus_in_its_first_language(db):
    store_pages(db, partly_translated())
    corpus = CleanCorpus(db, PageSelection(("English",)), rules_without(["repetitive"]))
    assert [each.url for each in corpus.pages(["text"])] == [SITE + "en/rules"]
    assert corpus.card.as_json()["rules"]["other-language"]["pages"] == 1
