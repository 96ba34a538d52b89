"""Politeness, judged from the servers' own logs. Only lower bounds on time are asserted."""

import time
from datetime import UTC, datetime, timedelta
from email.utils import formatdate

import pytest

from tests.support.commands import wait_until
from tests.support.crawled import crawled
from tests.support.network import RESOLVER
from tests.support.site import Reply, html, redirect
from webmine.frontier.politeness import PARK_AFTER_FAILURES

pytestmark = pytest.mark.slow

DELAY = 0.2
HOSTS = 50
PAGES = [f"/{n}" for n in range(6)]


def busy_once(header):
    refused = []

    def reply(hit):
        if refused:
            return html("at last")
        refused.append(hit)
        return Reply("", 429, {"Retry-After": header()})

    return reply


def small_site(name, robots=None, **more):
    pages = {path: html(f"{name}{path}") for path in PAGES[:2]}
    return {"/": html(name, *pages), "/robots.txt": robots} | pages | more


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    with crawled(tmp_path_factory) as crawl:
        many = [crawl.serve(number, {}) for number in range(HOSTS)]
        for number, site in enumerate(many):
            neighbour = many[number - 1]
            links = [*PAGES, "/hr/1", "/away", neighbour.url("/hr/2"), neighbour.url("/3")]
            site.routes |= {
                "/robots.txt": Reply("User-agent: *\nDisallow: /hr", wait=number % 3 / 10),
                "/": html(site.host, *links),
                "/away": redirect(neighbour.url("/landing")),
                "/landing": redirect("/hr/3"),
                **{path: Reply(html(site.url(path)), wait=number % 4 / 20) for path in PAGES},
            }
        for value in ("1.5", "0", "90000", "soon"):
            crawl.serve(value, small_site(value, f"User-agent: *\nCrawl-delay: {value}"))
        waits = {
            "seconds": lambda: 3,
            "date": lambda: formatdate(time.time() + 4, usegmt=True),
            "none": lambda: None,
        }
        for name, header in waits.items():
            crawl.serve(name, small_site(name, **{"/0": busy_once(header)}))
        crawl.serve("rest", small_site("rest", **{"/0": busy_once(lambda: 3600)}))
        crawl.serve("broken", small_site("broken", **{"/0": Reply("", 500)}))
        crawl.crawl(*(site.url() for site in crawl.sites.values()), delay=DELAY)
        yield crawl


def test_fifty_hosts_see_no_short_gap_and_no_disallowed_request(crawl):
    for number in range(HOSTS):
        site = crawl.sites[number]
        assert site.log[0].path == "/robots.txt"
        assert sorted(site.paths) == ["/", *PAGES, "/away", "/landing"]
        assert min(site.gaps) >= DELAY


@pytest.mark.parametrize(("value", "pause"), [("1.5", 1.5), ("0", DELAY), ("soon", DELAY)])
def test_the_longer_of_our_delay_and_theirs(crawl, value, pause):
    assert len(crawl.stored(crawl.sites[value])) == 3
    assert min(crawl.sites[value].gaps) >= pause


def test_a_host_that_asks_too_much_is_parked_and_reported(crawl):
    site = crawl.sites["90000"]
    assert site.paths == []
    assert crawl.record(site.url())["state"] == "queued"
    assert site.host in crawl.result.stderr
    assert "Crawl-delay" in crawl.why(site.url())["verdict"]


@pytest.mark.parametrize(("name", "pause"), [("seconds", 3), ("date", 2.9), ("none", 1)])
def test_429_pauses_the_whole_host_and_keeps_the_url(crawl, name, pause):
    site = crawl.sites[name]
    assert site.gaps[[hit.status for hit in site.log].index(429)] >= pause
    assert crawl.stored(site) == {"/", "/0", "/1"}


def test_a_failing_page_is_asked_three_times_and_costs_only_itself(crawl):
    site = crawl.sites["broken"]
    assert site.paths == ["/", "/0", "/0", "/0", "/1"]
    assert min(site.gaps) >= DELAY
    assert crawl.reason(site.url("/0")) == "http-error"


def test_the_next_run_takes_up_what_failed_but_keeps_a_long_retry_after(crawl):
    rest, broken, slow = (crawl.sites[name] for name in ("rest", "broken", "90000"))
    broken.routes["/0"] = html("mended")
    del slow.routes["/robots.txt"]
    crawl.webmine.crawl()
    assert crawl.stored(broken) == crawl.stored(slow) == {"/", "/0", "/1"}
    assert rest.paths == ["/", "/0"]
    assert crawl.why(rest.url("/0"))["reason"] == "retry-after"


def test_the_longer_of_two_parallel_requests_for_rest_holds(webmine, serve):
    def refusal(seconds, wait):
        return Reply("", 429, {"Retry-After": seconds}, wait)

    site = serve(small_site("two", **{"/0": refusal(200, 0.5), "/1": refusal(3600, 1.5)}))
    webmine.crawl(site.url(), "--no-index", expect=None)
    assert "3600 s" in webmine.run("why", site.url("/0"), expect=None).stdout


def test_a_rest_that_robots_txt_asks_for_outlasts_a_kill(webmine, serve, db):
    site = serve(small_site("rest", Reply("", 429, {"Retry-After": 100})))
    process = webmine.start("crawl", site.url(), "--no-index")
    soon = datetime.now(UTC) + timedelta(seconds=90)
    try:
        wait_until(lambda: db.hosts.find_one({"ready_at": {"$gt": soon}}))
    finally:
        process.kill()
        process.communicate()
    assert site.paths == []


@pytest.mark.parametrize("kind", ["domain", "ip"])
def test_hosts_can_share_a_pause(webmine, serve, kind):
    site = serve(small_site("shared"))
    names = ["a.one.test", "b.one.test" if kind == "domain" else "two.test"]
    seeds = [f"http://{name}:{site.port}/" for name in names]
    settings = ["-s", f"PAUSE_BY={kind}", "-s", f"RESOLVER={RESOLVER}"]
    webmine.run("crawl", *seeds, "--no-index", "--delay", DELAY, *settings)
    assert len(site.log) == 8
    assert min(site.gaps) >= DELAY


def test_robots_txt_is_read_again_when_it_expires(webmine, serve):
    site = serve(small_site("changing"))
    site.routes["/robots.txt"] = lambda hit: "User-agent: *\nDisallow: /1" if site.paths else ""
    webmine.crawl(site.url(), "-s", "ROBOTS_SECONDS=0")
    assert site.paths == ["/", "/0"]


def test_a_host_in_distress_is_set_aside_but_not_for_a_few_broken_pages(webmine, serve):
    def with_broken_pages(count):
        broken = {f"/{n}": Reply("", 503) for n in range(count)}
        return serve(broken | {"/": html(count, *broken, "/good"), "/good": html("good")})

    few, many = with_broken_pages(5), with_broken_pages(30)
    status = webmine.json(
        "crawl", few.url(), many.url(), "--no-index", "--delay=0.01", "--set=MAX_HOST_PAUSE=0.05"
    )
    assert few.paths == ["/", "/0", "/0", "/0", "/1", "/2", "/3", "/4", "/good"]
    assert [each["host"] for each in status["parked"]] == [many.host]
    assert len(many.paths) == 1 + PARK_AFTER_FAILURES
    assert status["queued"] + status["reasons"]["http-error"] == 5 + 31


def test_stalled_hosts_starve_no_other(webmine, serve):
    """The slow host answers nothing, and the busy one only 503, until the others are done."""
    quick = []

    def stall(hit):
        if hit.path == "/":
            return html("slow", *(f"/{n}" for n in range(5000)), *(each.url() for each in quick))
        if hit.path != "/robots.txt":
            wait_until(finished)
        return None

    def finished():
        return all(len(site.paths) == 10 for site in quick)

    def quick_site(hit):
        return html(f"{hit.headers['Host']}{hit.path}", *(f"/{n}" for n in range(9)))

    quick += [serve(quick_site) for _ in range(20)]
    slow = serve(stall)
    busy = serve({"/": Reply("", 503, {"Retry-After": 100})})
    settings = ["--scope=any", "--delay=0", "--set=CONCURRENT_REQUESTS=24"]
    webmine.start("crawl", slow.url(), busy.url(), *settings, "--set=DOWNLOAD_TIMEOUT=0")
    wait_until(finished)
    assert busy.paths == ["/"]
