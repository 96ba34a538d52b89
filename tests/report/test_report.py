import csv
import json
import random
import re
from collections import Counter
from datetime import timedelta

import pytest
from lxml import etree
from selectolax.lexbor import LexborHTMLParser

from tests.support.pages import NOON, make_page, store_pages
from webmine.errors import UsageError
from webmine.graph import rank_crawl
from webmine.report import links, write_report
from webmine.report.canvas import drawing
from webmine.report.figures import crawl_figures
from webmine.report.plots import draw_plots
from webmine.store.database import drop_database, open_database
from webmine.urls.normalize import url_id

TIDES = "The tide comes in twice a day <script>alert(1)</script> and goes out again."


def at(path):
    return f"http://{'b' if path == 'out' else 'a'}.test/{path}"


@pytest.fixture
def crawled(db, config):
    """in -> one <-> two -> out; copy repeats one; gone is a broken link."""
    rows = [
        ("in", "en", ["one"], {}),
        ("one", "de", ["two", "gone"], {"title": '=HYPERLINK("<b>")', "text": f"{TIDES} Monday"}),
        ("two", "en", ["one", "out", "gone"], {}),
        ("out", "de", [], {}),
        ("copy", "de", ["two"], {"duplicate_of": at("one"), "text": f"{TIDES} Friday"}),
    ]
    pages = [
        make_page(
            at(path),
            links=map(at, targets),
            language=language,
            depth=min(turn, 2),
            fetched_at=NOON + timedelta(seconds=turn),
            **values,
        )
        for turn, (path, language, targets, values) in enumerate(rows)
    ]
    store_pages(db, pages)
    urls = {page.url: {"state": "updated", "status": 200, "stored": True} for page in pages} | {
        at("gone"): {"state": "updated", "status": 404, "reason": "gone"},
        at("secret"): {"state": "skipped", "reason": "robots"},
        at("later"): {"state": "queued"},
    }
    db.urls.insert_many({"_id": url_id(url), "url": url, **rest} for url, rest in urls.items())
    rank_crawl(db, config)
    return db


def test_the_figures(crawled, config):
    [crawl] = crawl_figures([crawled], config)
    assert (crawl["pages"], crawl["links"], crawl["distinct_links"]) == (5, 7, 4)
    assert crawl["links_per_page"]["distribution"] == [[0, 1], [1, 2], [2, 1], [3, 1]]
    assert crawl["link_occurrences"]["distribution"] == [[1, 1], [2, 3]]
    assert crawl["languages"] == {"de": 3, "en": 2}
    assert crawl["harvest"]["curve"] == [[1, 0], [2, 1], [3, 1], [4, 2], [5, 3]]
    assert crawl["statuses"] == {"200": 5, "404": 1}
    assert crawl["reasons"] == {"gone": 1, "robots": 1}
    assert (crawl["urls"], crawl["queued"]) == (8, 1)
    assert crawl["hosts"] == {"a.test": 4, "b.test": 1}
    assert crawl["depth"]["distribution"] == [[0, 1], [1, 1], [2, 3]]
    assert crawl["graph"]["bow_tie"] == {"core": 2, "in": 1, "out": 1, "rest": 0}
    assert crawl["top_pages"][0]["url"] == at("two")
    assert crawl["duplicates"]["largest"] == [{"kept": at("one"), "duplicates": 1}]
    [english] = crawl_figures([crawled], config.replace(WEBMINE_LANGUAGE="EN"))
    assert english["harvest"]["share"] == 0.4


def test_a_removed_page_is_counted_neither_as_a_page_nor_as_a_node(crawled, config, webmine):
    webmine.run("remove", at("out"))
    [crawl] = crawl_figures([crawled], config)
    assert (crawl["pages"], crawl["hosts"]) == (4, {"a.test": 4})
    assert crawl["graph"]["bow_tie"]["out"] == 0


def test_the_files_stand_alone_and_crawled_text_stays_text(crawled, config, tmp_path):
    source = write_report(crawled, config, tmp_path / "new" / "folder").read_text()
    folder, page = tmp_path / "new" / "folder", LexborHTMLParser(source)
    assert len(page.css("figure svg")) == 8
    assert not page.css('script, [src], link:not([href^="data:"]), td b, th b')
    assert not re.search(r"url\((?!#)|@import", source)
    ids = [node.id for node in page.css("[id]")]
    assert len(ids) == len(set(ids))
    languages = [cell.text() for cell in page.css("#languages details tbody :is(th, td)")]
    assert languages == ["German", "3", "English", "2"]
    example = page.css_first("blockquote")
    assert TIDES in example.text()
    assert [node.text() for node in example.css("del, ins")] == ["Monday", "Friday"]
    assert json.loads((folder / "report.json").read_text())["crawls"][0]["pages"] == 5
    with (folder / "csv" / "top-pages.csv").open() as file:
        assert '\'=HYPERLINK("<b>")' in [row["title"] for row in csv.DictReader(file)]
    plots = [etree.parse(path).getroot() for path in (folder / "plots").iterdir()]
    assert [etree.QName(root).localname for root in plots] == ["svg"] * 8


@pytest.mark.slow
def test_compared_crawls_share_axes_and_the_wanted_language(crawled, config, webmine, tmp_path):
    other = open_database(config, f"{crawled.name}-b", create=True)
    many = [at(str(number)) for number in range(200)]
    store_pages(other, [make_page(at("x"), links=many, language="es")])
    arguments = ["--compare", other.name, "-o", "both.html", "--format", "png"]
    first, second = webmine.json("report", *arguments)["crawls"]
    drop_database(other)
    assert (second["harvest"]["language"], second["harvest"]["pages"]) == ("de", 0)
    assert "not ranked yet" in (tmp_path / "both.html").read_text()
    assert (tmp_path / "both-files/plots/harvest.png").read_bytes().startswith(b"\x89PNG")
    rows = (tmp_path / "both-files/csv/languages.csv").read_text().split()
    assert rows[1:] == [f"{crawled.name},de,3", f"{crawled.name},en,2", f"{other.name},es,1"]
    with drawing():
        [axes] = next(p for p in draw_plots([first, second]) if "loglog" in p.name).figure.axes
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    assert [list(line.get_xdata()) for line in axes.lines] == [[1, 2, 3], [200]]


def test_a_report_that_cannot_be_written_whole_replaces_no_file(db, config, tmp_path):
    (tmp_path / "report.json").write_text("old")
    (tmp_path / "report.html").mkdir()
    with pytest.raises(UsageError, match=r"report\.html"):
        write_report(db, config, tmp_path)
    assert [each.read_text() for each in tmp_path.rglob("*") if each.is_file()] == ["old"]


def test_an_empty_crawl_has_a_report(db, config, tmp_path):
    assert "No page is stored yet" in write_report(db, config, tmp_path).read_text()


def test_links_are_counted_alike_across_merges(monkeypatch):
    monkeypatch.setattr(links, "_PENDING_BYTES", 500)
    chance, tally, expected = random.Random(3), links.LinkTally(), Counter()
    for _ in range(200):
        targets = {url_id(at(str(int(chance.paretovariate(0.4))))) for _ in range(10)}
        tally.add(b"".join(targets))
        expected.update(targets)
    assert tally.occurrences() == Counter(expected.values())
