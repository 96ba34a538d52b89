"""A refresh on a site's bad day loses nothing, and a real relaunch gets through."""

import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.documents import sample
from tests.support.network import RESOLVER
from tests.support.site import Reply, html, prose, redirect
from tests.support.stored import pages_by_path, record
from webmine.crawl.updater import FrontierUpdater
from webmine.frontier.url_record import State, UrlRecord
from webmine.search import Searcher
from webmine.store.batches import new_batch
from webmine.store.pages import iter_pages
from webmine.store.ranks import ranked_at
from webmine.store.urls import find_record, insert_records
from webmine.store.workers import WorkerLease
from webmine.urls.normalize import url_id

pytestmark = pytest.mark.slow

PATHS = [f"/{n}" for n in range(12)]
NOINDEX = '<meta name="robots" content="noindex">'


def healthy(hit):
    if hit.path == "/":
        return html("home", *PATHS)
    return html(hit.path, text=f"walrus {prose(hit.path)}") if hit.path in PATHS else None


def login(hit):
    if hit.path.startswith("/login"):
        return html("Sign in", text="Please enter your name and your password.")
    return redirect(f"/login?next={hit.path}")


def forbidding(hit):
    return "User-agent: *\nDisallow: /" if hit.path == "/robots.txt" else healthy(hit)


def notice(hit):
    return html(hit.path, text=f"We are moving {hit.path}, ticket {hit.start}. {prose('notice')}")


BAD_DAYS = {
    "a redirect to": login,
    "HTTP 403": lambda hit: Reply("", 403),
    "HTTP 404": lambda hit: None,
    "robots.txt": forbidding,
    "much the same page": notice,
    "nearly empty": lambda hit: html(hit.path, text=hit.path),
    "noindex": lambda hit: html(hit.path, text=prose(hit.path), head=NOINDEX),
}


def stored(db):
    return {p.url: (p.title, p.text, p.excluded, p.duplicate_of) for p in iter_pages(db)}


def test_each_kind_of_bad_day_keeps_the_pages_and_the_next_run_asks_again(webmine, serve, db):
    sites = {answer: serve(healthy) for answer in BAD_DAYS}
    webmine.crawl(*(site.url() for site in sites.values()))
    before = stored(db)

    for answer, site in sites.items():
        site.routes = BAD_DAYS[answer]
        site.log.clear()
    assert "4 more hosts" in webmine.crawl("--refresh", expect=1).stderr
    assert stored(db) == before
    assert sites["robots.txt"].paths == []
    for answer, site in sites.items():
        assert answer in webmine.json("why", site.url("/3"))["verdict"]
        site.routes = healthy
        site.log.clear()

    webmine.crawl()
    assert all(set(site.paths) == {"/", *PATHS} for site in sites.values())
    assert stored(db) == before
    assert (
        db.urls.count_documents({"held": {"$ne": None}}) == db.held_pages.count_documents({}) == 0
    )


def test_accepting_a_batchs_losses_accepts_no_other(webmine, serve, db):
    site = serve(healthy)
    webmine.crawl(site.url())
    webmine.run("inject", site.url("/2"), "--overwrite")
    for step in ("generate", "fetch", "parse", "updatedb"):
        webmine.run(step)
    site.routes = BAD_DAYS["HTTP 404"]
    webmine.crawl("--refresh", expect=1)
    assert "13 pages is still held" in webmine.run("updatedb", "--accept-losses").stderr
    assert set(pages_by_path(db)) == {"/", *PATHS}


def test_the_index_follows_the_accepted_loss_of_a_whole_site(webmine, serve):
    site = serve(healthy)
    webmine.run("crawl", site.url(), "--delay", 0)
    site.routes = BAD_DAYS["HTTP 404"]
    webmine.run("crawl", "--refresh", "--accept-losses", expect=1)
    assert webmine.json("index")["removed"] == 0


def test_accepting_one_pages_loss_accepts_no_other(webmine, serve, db):
    site = serve(healthy)
    webmine.crawl(site.url())
    site.routes = BAD_DAYS["HTTP 404"]
    webmine.crawl("--refresh", expect=1)
    webmine.run("refresh", site.url("/2"), "--accept-losses")
    assert set(pages_by_path(db)) == {"/", *PATHS} - {"/2"}


@pytest.mark.parametrize("accept", ["--accept-losses", "--set=LOSS_GRACE_SECONDS=0.001"])
def test_a_relaunch_gets_through_when_accepted_or_when_it_lasts(webmine, serve, db, config, accept):
    def relaunched(hit):
        if hit.path.startswith("/new"):
            return html(hit.path, text=f"narwhal {prose(hit.path)}")
        return redirect(f"/new{hit.path}", 301) if hit.path in PATHS else healthy(hit)

    def found():
        return [Searcher(config).search(word).total for word in ("walrus", "narwhal")]

    site = serve(healthy)
    webmine.run("crawl", site.url(), "--delay=0")
    site.routes = relaunched
    failed = webmine.run("crawl", "--refresh", expect=1)
    assert f"{site.host} answered 12 of its 13 stored pages with a redirect" in failed.stderr
    assert "or the like" in failed.stderr
    assert found() == [12, 0]
    webmine.run("crawl", accept)
    assert set(pages_by_path(db)) == {"/", *(f"/new{path}" for path in PATHS)}
    assert found() == [0, 12]


def test_runs_that_ask_for_part_of_a_site_do_not_empty_it_bit_by_bit(webmine, serve, db):
    def refresh(paths, expect):
        webmine.run("refresh", *map(site.url, paths), "--no-index", expect=expect)
        return len(pages_by_path(db))

    site = serve(healthy)
    webmine.crawl(site.url())
    site.routes = BAD_DAYS["HTTP 403"]
    assert refresh(PATHS[:4], expect=0) == 9
    assert refresh(PATHS[4:], expect=1) == 9
    # A round queues all held URLs again, and takes only some.
    for step in (["generate", "--top-n=6"], ["fetch"], ["parse"]):
        webmine.run(*step)
    webmine.run("updatedb", expect=1)
    assert len(pages_by_path(db)) == 9


def test_a_kept_loss_is_not_applied_because_other_pages_have_recovered(webmine, serve, db):
    site = serve(healthy)
    webmine.crawl(site.url())
    site.routes = BAD_DAYS["HTTP 404"]
    webmine.crawl("--refresh", expect=1)
    site.routes = healthy
    webmine.run("refresh", site.url(), *map(site.url, PATHS[:8]), "--no-index")
    assert len(pages_by_path(db)) == 13


def test_many_small_hosts_that_fail_at_once_keep_their_pages(webmine, serve, db):
    sites = [serve({"/": html(f"home {n}")}) for n in range(6)]
    webmine.crawl(*(site.url() for site in sites))
    for site in sites[1:]:
        site.routes = BAD_DAYS["HTTP 403"]
    assert "2 more hosts" in webmine.crawl("--refresh", expect=1).stderr
    assert len(stored(db)) == 6


def test_pages_that_are_each_rewritten_are_no_loss(webmine, serve, db):
    site = serve(healthy)
    webmine.crawl(site.url())
    site.routes = lambda hit: html(f"new {hit.path}", text=prose(f"new {hit.path}"))
    webmine.crawl("--refresh")
    assert {page.title for page in iter_pages(db)} == {f"new {path}" for path in ("/", *PATHS)}


def test_a_failed_seed_is_tried_again_and_an_unchanged_site_adds_no_record(webmine, serve, db):
    site = serve({"/": redirect("/home"), "/home": Reply("", 403), "/a": html("a", "/gone")})
    webmine.crawl(site.url(), expect=1)
    site.routes["/home"] = html("home", "/a")
    webmine.crawl(site.url())
    assert set(pages_by_path(db)) == {"/home", "/a"}
    fetches = db.fetches.count_documents({})
    webmine.crawl("--refresh")
    assert db.fetches.count_documents({}) == fetches
    ranked = ranked_at(db)
    webmine.crawl()
    assert ranked_at(db) == ranked
    assert record(db, site.url("/a"))["visits"] == 2
    assert "This run: 2 pages" in webmine.run("parse", "--all", "--no-index").stdout


def test_changed_rules_are_named_and_refresh_changes_none(webmine, serve, db):
    site = serve({"/": html("home", "/a"), "/a": html("a"), "/b": html("b")})
    webmine.crawl(site.url(), "--exclude", "private")
    site.routes["/a"] = html("edited")
    site.log.clear()
    done = webmine.run("refresh", site.url("/a"), site.url("/b"), "--no-index")
    assert (sorted(site.paths), "saved settings" in done.stderr) == (["/a", "/b"], False)
    assert pages_by_path(db)["/a"].title == "edited"
    assert "filtered" in webmine.run("refresh", site.url("/private"), expect=2).stderr
    warning = webmine.crawl(site.url(), "--depth", 0, "--max-pages", 9).stderr
    assert "MAX_PAGES" not in warning
    assert 'WEBMINE_EXCLUDE from ["private"] to []; WEBMINE_MAX_DEPTH from unset to 0' in warning


def test_a_redirect_is_asked_for_again_after_a_bad_day(webmine, serve, db):
    def good(hit):
        return redirect("/3", 301) if hit.path == "/old" else healthy(hit)

    site = serve(lambda hit: html("home", "/old", *PATHS) if hit.path == "/" else good(hit))
    webmine.crawl(site.url())
    site.routes = BAD_DAYS["HTTP 404"]
    webmine.crawl("--refresh", expect=1)
    site.routes = good
    webmine.crawl()
    assert record(db, site.url("/old"))["redirect_to"] == site.url("/3")


def test_a_home_page_that_moves_is_accepted_once_other_pages_answer(webmine, serve, db):
    site = serve(healthy)
    webmine.crawl(site.url())
    moved = {"/": redirect("/en/"), "/en/": html("new home", *PATHS)}
    site.routes = lambda hit: moved.get(hit.path) or healthy(hit)
    webmine.run("refresh", site.url(), "--no-index", expect=1)
    webmine.crawl()
    assert set(pages_by_path(db)) == {"/en/", *PATHS}


def test_an_outage_that_spares_static_files_is_not_taken_for_a_move(webmine, serve, db):
    files = {
        f"/{n}.txt": Reply(prose(n), headers={"Content-Type": "text/plain"}) for n in range(30)
    }
    home = {"/": html("home", "/login", *PATHS[:4], *files), "/login": redirect("/")}
    site = serve(lambda hit: (files | home).get(hit.path) or healthy(hit))
    webmine.crawl(site.url())
    before = stored(db)
    site.routes = lambda hit: (
        files.get(hit.path) or login(hit) if hit.path != "/robots.txt" else None
    )
    webmine.run("refresh", site.url(), "--no-index", expect=1)
    webmine.crawl(expect=1)
    assert stored(db) == before


def test_the_home_page_of_a_site_of_documents_can_move_too(webmine, serve, db):
    plain = {"Content-Type": "text/plain"}
    files = {f"/{n}.txt": Reply(prose(n), headers=plain) for n in range(6)}
    site = serve(files | {"/": html("home", *files)})
    webmine.crawl(site.url())
    site.routes |= {"/": redirect("/en/"), "/en/": html("new home", *files)}
    webmine.run("refresh", site.url(), "--no-index", expect=1)
    webmine.crawl()
    assert set(pages_by_path(db)) == {"/en/", *files}


def test_a_dead_backend_costs_only_its_own_folder(webmine, serve, db):
    def routes(hit):
        if hit.path == "/":
            return html("home", *(f"/app/{n}" for n in range(30)), *PATHS)
        return Reply("", 503) if hit.path.startswith("/app/") else healthy(hit)

    webmine.crawl(serve(routes).url(), "-s", "MAX_HOST_PAUSE=0.2")
    assert set(pages_by_path(db)) == {"/", *PATHS}


@pytest.mark.parametrize(
    "refusal",
    [Reply("Who are you?", 407), Reply("No.", 403, {"X-Squid-Error": "ERR_ACCESS_DENIED 0"})],
    ids=["login", "denial"],
)
def test_a_proxys_refusal_loses_no_page(webmine, serve, db, refusal):
    def answer(hit):
        path = hit.path.removeprefix(site.url(""))
        return refusal if path.startswith(refused) else pages.get(path)

    pages = {"/": html("home", "/a", "/b"), "/a": html("a"), "/b": html("b")}
    site, proxy, refused = serve({}), serve(answer), ()
    through = ("-s", f"WEBMINE_PROXY={proxy.url('')}", "-sMAX_HOST_PAUSE=0.2", "-sRETRY_TIMES=0")
    webmine.crawl(site.url(), *through)
    refused = "/a"
    assert "parked" not in webmine.crawl("--refresh", *through).stderr
    refused = "/"
    assert "Check the proxy" in webmine.crawl("--refresh", *through, expect=1).stderr
    assert set(pages_by_path(db)) == set(pages)


def test_a_proxys_login_that_expires_in_a_crawl_parks_the_host(webmine, serve, db):
    def answer(hit):
        if is_expiring and len(proxy.log) > 3:
            return Reply("Who are you?", 407)
        return pages.get(hit.path.removeprefix(site.url("")))

    paths = [f"/{n}" for n in range(60)]
    pages = {"/": html("home", *paths)} | {path: html(path) for path in paths}
    site, proxy, is_expiring = serve({}), serve(answer), True
    through = ("-s", f"WEBMINE_PROXY={proxy.url('')}", "-sMAX_HOST_PAUSE=0.2", "-sRETRY_TIMES=0")
    assert "the proxy said 407" in webmine.crawl(site.url(), *through).stderr
    assert len(proxy.log) < 40
    is_expiring = False
    webmine.crawl(*through)
    assert set(pages_by_path(db)) == set(pages)


def test_a_crawl_delay_that_overrules_the_users_is_named(webmine, serve):
    site = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 3", "/": html("home")})
    assert f"{site.host} asks for 3 s between requests" in webmine.crawl(site.url()).stderr


def share(folder, files):
    folder.mkdir(parents=True)
    for number in range(files):
        (folder / f"{number}.txt").write_text(f"{folder.name} {prose((folder.name, number))}")
    return folder


def test_a_renamed_folder_is_no_mass_loss(webmine, tmp_path, config):
    old = share(tmp_path / "tree" / "walrus", 12)
    webmine.crawl(old.parent)
    new = old.rename(old.with_name("renamed-later"))
    webmine.crawl("--refresh")
    assert hits(config) == {each.as_uri() for each in new.iterdir()}


@pytest.mark.parametrize(("files", "mount_point_stays"), [(2, False), (4, True)])
def test_one_unplugged_share_of_two_keeps_its_pages(
    webmine, tmp_path, db, files, mount_point_stays
):
    large, small = share(tmp_path / "large", 20), share(tmp_path / "small", files)
    webmine.crawl(large, small, "--no-index")
    before = stored(db)
    small.rename(tmp_path / "elsewhere")
    if mount_point_stays:
        small.mkdir()
    (large / "0.txt").unlink()
    said = webmine.crawl("--refresh", "--no-index", expect=1).stderr
    assert f"{small.as_uri()}/ answered" in said
    webmine.run("refresh", (small / "0.txt").as_uri(), expect=1)
    assert before.keys() - stored(db).keys() == {(large / "0.txt").as_uri()}


def test_old_copies_are_no_sign_that_a_folder_was_renamed(webmine, tmp_path, db):
    files = share(tmp_path / "tree" / "walrus", 12)
    shutil.copytree(files, files.with_name("copy"))
    webmine.crawl(files.parent, "--no-index")
    before = stored(db)
    shutil.rmtree(files)
    webmine.crawl("--refresh", "--no-index", expect=1)
    assert stored(db).keys() == before.keys()


def test_an_emptied_document_goes_and_a_damaged_one_stays(webmine, tmp_path, db):
    tree = share(tmp_path / "tree", 4)
    for name in ("emptied.docx", "dam\\aged.docx"):
        (tree / name).write_bytes(sample("letter.docx"))
    webmine.crawl(tree, "--no-index")
    (tree / "emptied.docx").write_bytes(b"")
    (tree / "dam\\aged.docx").write_bytes(sample("letter.docx")[:900])
    webmine.crawl("--refresh", "--no-index")
    assert [url.rpartition("/")[2] for url in stored(db) if "docx" in url] == ["dam%5Caged.docx"]


def hits(config):
    return {hit.url for hit in Searcher(config).search("walrus", limit=50, per_host=0).hits}


@pytest.mark.parametrize("redirects", [False, True])
def test_a_relaunch_is_followed_although_the_old_pages_are_not_due(
    webmine, serve, db, config, redirects
):
    def relaunched(hit):
        if hit.path == "/":
            return html("home", *(f"/renamed{path}" for path in PATHS))
        if hit.path in PATHS:
            return redirect(f"/renamed{hit.path}", 301) if redirects else None
        return healthy(replace(hit, path=hit.path.removeprefix("/renamed")))

    site = serve(healthy)
    webmine.crawl(site.url())
    db.urls.update_many({}, {"$set": {"fetched_at": datetime.now(UTC) - timedelta(days=2)}})
    db.urls.update_one({"seed": True}, {"$set": {"due": datetime.now(UTC)}})
    site.routes = relaunched
    webmine.crawl()
    assert hits(config) == {site.url(f"/renamed{path}") for path in PATHS}


def test_a_move_to_www_is_followed_in_one_run(webmine, serve, config):
    site = serve(healthy)
    old, new = (f"http://{name}:{site.port}" for name in ("zoo.test", "www.zoo.test"))
    webmine.crawl(old, "-s", f"RESOLVER={RESOLVER}")
    site.routes = lambda hit: (
        healthy(hit) if hit.headers["Host"].startswith("www") else redirect(new + hit.path, 301)
    )
    webmine.crawl("--refresh")
    assert hits(config) == {new + path for path in PATHS}


def test_a_dead_hosts_pages_do_not_hide_their_copies_on_its_successor(webmine, serve, config):
    old, new = sorted((serve(healthy), serve(healthy)), key=lambda site: site.port)
    webmine.crawl(old.url())
    old.routes = lambda hit: Reply("", 503)
    webmine.crawl(new.url(), "--refresh")
    assert hits(config) == set(map(new.url, PATHS))
    old.routes = healthy
    webmine.crawl()
    assert hits(config) == set(map(old.url, PATHS))


@pytest.mark.parametrize("target", ["/", "/standby{}"])
def test_a_passing_redirect_is_no_move(webmine, serve, db, target):
    def routes(hit):
        return healthy(replace(hit, path="/" + hit.path.rpartition("/")[2]))

    site = serve(
        lambda hit: (
            html("docs", *(f"/docs{e}" for e in PATHS)) if hit.path == "/docs/" else routes(hit)
        )
    )
    webmine.crawl(site.url("/docs/"), "--scope", "prefix" if target == "/" else "host")
    before = stored(db)
    site.routes = lambda hit: (
        redirect(target.format(hit.path)) if hit.path.startswith("/docs") else routes(hit)
    )
    webmine.crawl("--refresh", expect=1)
    assert stored(db).items() >= before.items()
    assert site.url("/") not in stored(db)


@pytest.mark.parametrize(("workers", "state"), [(2, State.UPDATED), (1, State.QUEUED)])
def test_a_copy_queues_its_original_after_a_kill_but_not_beside_a_slow_clock(
    db, config, workers, state
):
    url, earlier = "http://a.test/", datetime.now(UTC) - timedelta(hours=6)
    known = {"state": State.UPDATED, "fetched_at": earlier, "batch": new_batch(db, "crawl")}
    insert_records(db, [UrlRecord(url_id(url), url, **known)])
    for _ in range(workers):
        WorkerLease(db, 600)
    FrontierUpdater(db, config).queue_originals([url])
    assert find_record(db, url_id(url)).state == state


SPIDER = """
from scrapy import Request, Spider

class Own(Spider):
    name = "own"
    custom_settings = {"ADDONS": {"webmine.Addon": 0}, "DOWNLOAD_DELAY": 0, "WEBMINE_INDEX": False}

    async def start(self):
        yield Request(self.seed)

    def parse(self, response):
        yield from response.follow_all(css="a")
"""


def test_a_spider_accepts_the_loss_of_its_hosts_unlinked_pages(webmine, serve, db):
    def run(site, *settings, expect=0):
        words = ("runspider", "own.py", f"-aseed={site.url()}", *settings)
        webmine.run(*words, module="scrapy", expect=expect)

    (webmine.folder / "own.py").write_text(SPIDER)
    site, other = serve(healthy), serve(healthy)
    for each in (site, other):
        run(each)
        each.routes = {"/": html("home", *PATHS)}
        run(each, "-sWEBMINE_REFRESH=1", expect=1)
    site.routes = {"/": html("home", "/new"), "/new": html("new")}
    run(site, "-sWEBMINE_ACCEPT_LOSSES=1")
    assert stored(db).keys() == {site.url(), site.url("/new"), *map(other.url, ("/", *PATHS))}
