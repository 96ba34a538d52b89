import gzip
import shutil
import subprocess
from datetime import UTC, datetime

import pytest

from tests.support.commands import Webmine
from tests.support.documents import found, pages_of, sample
from tests.support.site import Reply, html, redirect
from webmine.models import Fetch
from webmine.warc.writing import write_warc

pytestmark = pytest.mark.slow

ROUTES = {
    "/": html("Home", "/old", "/letter.pdf", "/zipped", "/missing"),
    "/old": redirect("/new", 301),
    "/new": html("New", "/", text="The wombat digs a burrow."),
    "/letter.pdf": Reply(sample("letter.pdf"), headers={"Content-Type": "application/pdf"}),
    "/zipped": Reply(
        gzip.compress(html("Zipped", text="A numbat.").encode()),
        headers={"Content-Encoding": "gzip"},
    ),
}
CTRL_C = """
import signal

class CtrlC:
    def process_item(self, item):
        if item.url == "http://a.test/20":
            signal.raise_signal(signal.SIGINT)
        return item
"""


def essentials(webmine):
    keys = ("title", "text", "language", "content_type", "pagerank")
    return {url: [page[key] for key in keys] for url, page in pages_of(webmine).items()}


def test_an_imported_private_site_can_be_crawled_on(serve, webmine):
    site = serve({"/": html("Home", "/new"), "/new": html("New")})
    webmine.run("crawl", site.url(), "--delay=0", "--depth=0", "--no-index", "--name=live")
    webmine.run("export", "warc", "-o", "site.warc.gz", "--name=live")
    webmine.run("import", "site.warc.gz", "--no-index")
    webmine.run("crawl", site.url(), "--delay=0", "--no-index")
    assert set(pages_of(webmine)) == {site.url(), site.url("/new")}


def test_only_an_imported_seed_opens_the_guard_for_the_url_before_it(serve, webmine, db):
    site = serve({"/": html("Home", "/new"), "/new": html("New")})
    webmine.crawl(site.url(), "--depth=0")
    # As if the host's address had been public then.
    db.meta.delete_one({"_id": "addresses"})
    site.log.clear()
    webmine.crawl("--depth=1")
    assert (site.log, webmine.json("why", site.url("/new"))["reason"]) == ([], "private-address")


@pytest.mark.skipif(not shutil.which("wget"), reason="wget is not installed")
def test_wgets_archive_is_imported_without_a_request(serve, webmine, tmp_path):
    site = serve(ROUTES)
    command = ["wget", "-q", "-r", "--no-proxy", "--warc-file=site", site.url()]
    subprocess.run(command, cwd=tmp_path, check=False)  # It reports the missing page.
    site.log.clear()
    webmine.run("import", "site.warc.gz")
    assert found(webmine, "quokka") == {site.url("/letter.pdf")}
    assert found(webmine, "wombat") == {site.url("/new")}
    assert found(webmine, "numbat") == {site.url("/zipped")}
    pages = essentials(webmine)
    assert set(pages) == {site.url(path) for path in ("/", "/new", "/letter.pdf", "/zipped")}

    whole = (tmp_path / "site.warc.gz").read_bytes()
    (tmp_path / "cut.warc.gz").write_bytes(whole[: len(whole) // 2])
    assert "Cut short or damaged" in webmine.run("import", "cut.warc.gz", expect=1).stderr
    assert essentials(webmine) == pages
    assert site.log == []


def test_a_deleted_file_does_not_come_back_from_an_export(webmine, tmp_path):
    (share := tmp_path / "share").mkdir()
    for name in "ab":
        (share / f"{name}.txt").write_text(f"The minutes of meeting {name}.")
    webmine.crawl(f"{share.as_uri()}/")
    (share / "b.txt").unlink()
    webmine.crawl("--refresh")
    webmine.run("export", "warc", "-o", "share.warc.gz")
    webmine.run("check", "share.warc.gz", module="warcio.cli")
    with Webmine(webmine.name + "b", tmp_path) as copy:
        copy.run("import", "share.warc.gz", "--no-index")
        assert set(pages_of(copy)) == {f"{share.as_uri()}/", (share / "a.txt").as_uri()}


def test_an_import_keeps_its_settings_for_parsing(serve, webmine):
    site = serve({"/": html("Home", text="A wombat.") + "<p class=own>A numbat.</p>"})
    webmine.run("crawl", site.url(), "--delay=0", "--no-index", "--name=live")
    webmine.run("export", "warc", "-o", "site.warc.gz", "--name=live")
    webmine.run("import", "site.warc.gz", "-sTEXT_ONLY=.own")
    webmine.run("parse", "--all")
    assert pages_of(webmine)[site.url()]["text"] == "A numbat."


def test_an_import_keeps_to_the_crawls_saved_size_limit(serve, webmine, db, tmp_path):
    webmine.run("inject", serve({}).url(), "-sDOWNLOAD_MAXSIZE=2000")
    body, headers = html("Long", text="wombat " * 500).encode(), [("Content-Type", "text/html")]
    for url, flags, is_cut in (
        ("http://a.test/", (), True),
        ("http://b.test/", ("-sDOWNLOAD_MAXSIZE=9000",), False),
    ):
        with (tmp_path / "a.warc").open("wb") as file:
            write_warc(file, [Fetch(url, 200, datetime.now(UTC), headers, body)], {})
        webmine.run("import", "a.warc", "--no-index", *flags)
        assert db.pages.find_one({"url": url})["truncated"] is is_cut


def test_an_export_passes_the_check_and_rebuilds_the_crawl(serve, webmine, tmp_path):
    site = serve(ROUTES)
    webmine.run("crawl", site.url(), "--delay", 0)
    (tmp_path / "parts").mkdir()
    webmine.run("export", "warc", "-o", "parts/site.warc.gz", "--max-size", 0.002)
    parts = sorted((tmp_path / "parts").iterdir())
    assert [part.name for part in parts[:2]] == ["site-00000.warc.gz", "site-00001.warc.gz"]
    checked = webmine.run("check", "-v", *parts, module="warcio.cli").stdout
    assert checked.count("digest pass") == len(site.paths) + len(parts)

    with Webmine(webmine.name + "b", tmp_path) as copy:
        copy.run("import", "parts")
        assert essentials(copy) == essentials(webmine)
        again = copy.run("import", "parts", "--no-index").stderr
        assert f"left out: {len(site.paths)} no newer" in again
    whole = webmine.run("export", "warc", "-o", "parts/site.warc.gz", "--max-size", 100).stderr
    assert "site-00001.warc.gz and any later files are not of this export" in whole


@pytest.fixture
def fetches(tmp_path):
    """The records of a.warc."""
    now, headers = datetime.now(UTC), [("Content-Type", "text/html")]
    fetches = [Fetch(f"http://a.test/{n}", 200, now, headers, html(n).encode()) for n in range(900)]
    with (tmp_path / "a.warc").open("wb") as file:
        write_warc(file, fetches, {}, compress=False)
    return fetches


def test_one_ctrl_c_ends_an_import_and_the_same_command_resumes(webmine, db, tmp_path, fetches):
    (tmp_path / "own.py").write_text(CTRL_C)
    pipelines = '-sITEM_PIPELINES={"own.CtrlC": 1}'
    assert "Stopping" in webmine.run("import", "a.warc", pipelines, expect=130).stderr
    assert db.pages.count_documents({}) < len(fetches)
    assert "incomplete" not in webmine.run("import", "a.warc", "--no-index").stderr
    assert db.pages.count_documents({}) == len(fetches)


def test_an_import_that_a_setting_ends_says_so(webmine, db, fetches):
    said = webmine.run("import", "a.warc", "--no-index", "-sCLOSESPIDER_ITEMCOUNT=5").stderr
    assert "stopped by closespider_itemcount" in said
    said = webmine.run("export", "warc", "--batch", "latest").stderr
    assert f"Wrote {db.fetches.count_documents({})} records" in said


def test_what_is_no_archive_makes_no_crawl(webmine, tmp_path):
    (tmp_path / "notes.warc").write_text("Hello")
    assert "not a WARC" in webmine.run("import", "notes.warc", expect=2).stderr
    assert webmine.name in webmine.run("export", "warc", expect=1).stderr
    assert not (tmp_path / f"{webmine.name}.warc.gz").exists()


def test_the_routes_of_a_rendered_crawl_are_imported_as_pages(webmine, tmp_path):
    titles = {f"http://app.test/{route}": f"Part {route}".strip() for route in ("", "#/a", "#/b")}
    headers = [("Content-Type", "text/html")]
    fetches = [
        Fetch(url, 200, datetime.now(UTC), headers, html(title).encode(), rendered=True)
        for url, title in titles.items()
    ]
    with (tmp_path / "app.warc").open("wb") as file:
        write_warc(file, fetches, {}, compress=False)
    webmine.run("import", "app.warc", "--no-index")
    assert {url: page["title"] for url, page in pages_of(webmine).items()} == titles


def test_a_host_that_was_first_known_by_a_link_is_counted(webmine, tmp_path):
    for name in "ab":
        body, now = html(name, "http://b.test/").encode(), datetime.now(UTC)
        with (tmp_path / "a.warc").open("wb") as file:
            write_warc(
                file, [Fetch(f"http://{name}.test/", 200, now, [], body)], {}, compress=False
            )
        result = webmine.run("import", "a.warc", "--no-index")
    assert "2 hosts" in result.stdout + result.stderr


def test_a_page_behind_a_cookie_check_is_imported(webmine, tmp_path):
    url, first, later = "http://a.test/", *(datetime(2026, 1, n, tzinfo=UTC) for n in (1, 2))
    fetches = [
        Fetch(url, 302, first, [("Location", "/")]),
        Fetch(url, 200, first, [("Content-Type", "text/html")], html("Home").encode()),
        Fetch(url, 302, later, [("Location", "/")]),
    ]
    with (tmp_path / "gate.warc").open("wb") as file:
        write_warc(file, fetches, {}, compress=False)
    for _ in range(2):
        webmine.run("import", "gate.warc", "--no-index")
        assert list(pages_of(webmine)) == [url]


def test_an_import_names_the_rules_that_it_does_not_apply(serve, webmine):
    webmine.run("crawl", serve(ROUTES).url(), "--delay=0", "--no-index", "--name=live")
    webmine.run("export", "warc", "-o", "site.warc.gz", "--name=live")
    said = webmine.run("import", "site.warc.gz", "--no-index", "-sEXCLUDE=/new").stderr
    assert "in spite of WEBMINE_EXCLUDE." in said
