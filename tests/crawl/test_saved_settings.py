"""What a later command remembers of an earlier one's settings."""

import pytest
from scrapy.settings import Settings

from tests.support.site import html
from webmine import open_crawl
from webmine.crawl.scrapy_settings import own_config
from webmine.store.metadata import saved_settings
from webmine.store.pages import iter_pages
from webmine.store.sketches import dedup_state

pytestmark = pytest.mark.slow


def test_a_setting_of_parse_all_holds_for_later_fetches(webmine, serve, db):
    pages = {"/": "<title>Tides</title><p>High water at noon.<p class=legal>No warranty."}
    site = serve(pages)
    webmine.crawl(site.url(), "--no-index", "--max-pages", 3)
    before = saved_settings(db)
    others = ("-sINDEX=0", "-sMAX_PAGES=9", "-sHTTPCACHE_ENABLED=0", "-sMY_API_KEY=x")
    webmine.run("parse", "--all", "-sTEXT_DROP=.legal", "-sFILES_STORE=kept", *others)
    assert saved_settings(db) == before | {"WEBMINE_TEXT_DROP": ".legal", "FILES_STORE": "kept"}
    pages["/"] = pages["/"].replace("noon", "dusk")
    assert "MY_API_KEY" in webmine.crawl("--refresh", "--no-index").stderr
    assert [each.text for each in iter_pages(db)] == ["High water at dusk."]


def test_a_language_header_is_saved_and_a_missing_secret_is_named_until_given(webmine, serve, db):
    site, secret = serve({"/": html("home", "/a"), "/a": html("a")}), "WEBMINE_HOST_HEADERS"
    language = '-sDEFAULT_REQUEST_HEADERS={"Accept-Language": "de"}'
    own = f'-s{secret}={{"{site.host}": {{"X-Team": "a"}}}}'
    webmine.crawl(site.url(), "--no-index", language, own, "-sDAMPING=0.5", "-sPARSE_PROCESSES=1")
    assert secret in webmine.crawl("--no-index").stderr
    assert secret in webmine.run("refresh", site.url(), "-sINDEX=0").stderr
    assert site.log[-1].headers["Accept-Language"] == "de"
    ranks = [webmine.json("rank", *flags)["top"] for flags in ((), ("--damping", 0.5))]
    assert ranks[0] == ranks[1] != webmine.json("rank", "--damping", 0.85)["top"]
    webmine.run("rank", "--damping", 0.85)
    best = open_crawl(db.name).rank().top[0]
    assert best.pagerank == pytest.approx(ranks[0][0]["pagerank"])
    assert not {secret, "WEBMINE_PARSE_PROCESSES"} & saved_settings(db).keys()
    webmine.crawl("--no-index", f"-s{secret}={{}}")
    assert secret not in webmine.crawl("--no-index").stderr


def test_remove_and_dedup_rank_with_the_options_of_the_stored_ranks(webmine, serve, db):
    site = serve({"/": html("home", "/a", "/b", "/c")} | {f"/{n}": html(n, "/") for n in "abc"})
    webmine.run("crawl", site.url(), "--delay", 0, "-sDAMPING=0.7")
    options = ("--damping", 0.5, "--no-fold", "--personalize", site.url("/a"))
    webmine.run("rank", *options)
    for command in (("remove", site.url("/c")), ("dedup",), ("remove", "--undo", site.url("/c"))):
        webmine.run(*command)
        wanted = {
            e["url"]: e["pagerank"] for e in webmine.json("rank", *options, "--no-store")["top"]
        }
        assert {each["url"]: each["pagerank"] for each in db.ranks.find()} == pytest.approx(wanted)
        assert not db.note("ranks")["options"]["fold"]
    assert "no longer personalised" in webmine.run("remove", site.url("/a")).stderr
    assert db.note("ranks")["damping"] == 0.5


def test_every_view_of_the_graph_has_the_options_that_the_crawl_was_made_with(webmine, serve, db):
    site = serve({"/": html("home", "/a", "http://127.0.0.2:1/"), "/a": html("a")})
    webmine.crawl(site.url(), "--no-index", "-sGRAPH_UNFETCHED=true")
    assert open_crawl(db.name).graph().vcount() == webmine.json("graph-stats")["nodes"] == 3
    assert "127.0.0.2" in webmine.run("export", "graph").stdout
    assert webmine.json("graph-stats", "--no-unfetched")["nodes"] == 2


def test_a_step_that_does_not_index_needs_no_module_for_the_fields(webmine, serve):
    done = webmine.run("inject", serve({}).url(), '-sFIELDS={"price": "elsewhere.price"}')
    assert "elsewhere" not in done.stderr


def test_inject_sets_the_first_rule_for_duplicates_and_refresh_leaves_it(webmine, serve, db):
    url = serve({"/": html("home")}).url()
    assert not webmine.run("inject", url, "-sDUPLICATE_THRESHOLD=0.7").stderr
    webmine.crawl()
    assert dedup_state(db).params["threshold"] == 0.7
    for command, rule in (("refresh", "THRESHOLD=0.5"), ("inject", "EXACT=1")):
        done = webmine.run(command, url, f"-sDUPLICATE_{rule}", "-sINDEX=0", module="webmine")
        assert "keeps its rule for duplicates" in done.stderr
        assert dedup_state(db).params.items() >= {"threshold": 0.7, "exact": False}.items()


@pytest.mark.parametrize(
    ("command", "setting", "named"),
    [
        ("crawl", "DAMPING=1.5", "damping"),
        ("crawl", 'FIELDS={"title": "meta:x"}', "WEBMINE_FIELDS"),
        ("crawl", "LEASE_SECONDS=0", "WEBMINE_LEASE_SECONDS"),
        ("inject", "TEXT_DROP=p[", "WEBMINE_TEXT_DROP"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_request(webmine, serve, command, setting, named):
    site = serve({"/": html("home")})
    assert named in webmine.run(command, site.url(), "-s", setting, expect=2).stderr
    assert site.log == []


@pytest.mark.parametrize(("priority", "name"), [("cmdline", "default"), ("project", "other")])
def test_a_default_on_scrapys_command_line_beats_the_environment(monkeypatch, priority, name):
    monkeypatch.setenv("WEBMINE_CRAWL", "other")
    assert own_config(Settings({"WEBMINE_CRAWL": "default"}, priority))["WEBMINE_CRAWL"] == name


def test_an_own_setting_is_saved_though_it_begins_like_one_for_logs_or_feeds(webmine, db):
    own = ("LOGO_URL", "FEEDBACK_LABEL", "STATSD_HOST", "SHOP_LOGIN_URL", "BLOGINDEX")
    others = (
        "-sLOGIN_PIN=x",
        "-sSHOP_LOGIN=ann:x",
        "-sLOG_LEVEL=INFO",
        "-sFEED_EXPORT_INDENT=2",
        "-sSTATS_DUMP=0",
    )
    webmine.run("inject", "http://127.0.0.1/", *(f"-s{name}=x" for name in own), *others)
    assert saved_settings(db) == dict.fromkeys(own, "x")


def test_a_saved_nutch_folder_does_not_replace_the_fields_of_the_index(webmine, serve, tmp_path):
    (tmp_path / "nutch-site.xml").write_text(
        '<configuration><property name="metatags.names" value="author"/></configuration>'
    )
    site = serve({"/": "<meta name=author content=Ann><meta name=shelf content=top><p>Tides."})
    webmine.run("inject", site.url(), "--nutch-conf", tmp_path)
    webmine.run("crawl", "--delay", 0, "-sMEILI=false")
    assert webmine.json("search", "author:ann")["total"] == 1
    webmine.run("index", "-sMEILI=false", '-sFIELDS={"shelf": "meta:shelf"}')
    for command in (["dedup"], ["remove", site.url("/old")], ["crawl"]):
        webmine.run(*command, "-sMEILI=false")
        assert webmine.json("search", "shelf:top")["total"] == 1
