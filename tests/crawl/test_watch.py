import json
import signal
from datetime import UTC, datetime
from urllib.request import urlopen

import psutil
import pytest

from tests.support.commands import wait_until
from tests.support.members import PASSWORD, Members, profile
from tests.support.site import Reply, html, prose
from webmine.steps.watch import RunResult, Watcher
from webmine.store.pages import iter_pages
from webmine.store.stats import crawl_status

XML = {"Content-Type": "application/xml"}


def worded(word):
    return html(word, text=f"{word} {prose(word)}")


def sitemap(site, **modified):
    urls = (
        f"<url><loc>{site.url(f'/{k}')}</loc><lastmod>{v}</lastmod></url>"
        for k, v in modified.items()
    )
    return Reply(f"<urlset>{''.join(urls)}</urlset>", headers=XML)


def feed(site, *names):
    items = "".join(f"<item><title>x</title><link>{site.url(f'/{n}')}</link></item>" for n in names)
    body = f'<rss version="2.0"><channel><title>News</title>{items}</channel></rss>'
    return Reply(body, headers={"Content-Type": "application/rss+xml"})


@pytest.mark.slow
def test_a_watched_site_stays_fresh_through_a_bad_day_and_a_dead_run(webmine, serve, db):
    site = serve({f"/{word}": worded(word) for word in ("tern", "gull", "puffin")})
    site.routes |= {"/robots.txt": f"Sitemap: {site.url('/map.xml')}", "/feed": feed(site)}
    site.routes["/"] = lambda hit: html("home", "/feed") + f"<!-- {hit.start} -->"
    site.routes["/map.xml"] = sitemap(site, tern="2020-01-01", gull="2020-01-01")
    settings = ("--delay=0", "-sWATCH_SECONDS=1", "-sSERVE_PORT=0")
    watcher = webmine.start("crawl", site.url(), "--watch", "--serve", *settings)
    address = watcher.stdout.readline().split()[-1]

    def get(path):
        with urlopen(address + path) as answer:
            return json.load(answer)

    def found(word):
        return get(f"api/search?q={word}")["total"]

    wait_until(lambda: (crawl_status(db)["watch"] or {}).get("last_success"))
    assert (found("tern"), found("puffin")) == (1, 0)

    site.routes |= {"/tern": worded("skua"), "/feed": feed(site, "puffin")}
    site.routes["/map.xml"] = sitemap(site, tern=datetime.now(UTC).isoformat(), gull="2020-01-01")
    wait_until(lambda: found("skua") and found("puffin"))
    assert site.paths.count("/gull") == 1

    healthy, site.routes = (
        site.routes,
        lambda hit: Reply("", 403) if hit.path != "/robots.txt" else None,
    )
    wait_until(lambda: not crawl_status(db)["ok"])
    assert (found("home"), found("skua")) == (1, 1)
    site.routes = healthy
    wait_until(lambda: crawl_status(db)["ok"])

    [worker] = wait_until(lambda: crawl_status(db)["workers"])
    psutil.Process(worker["pid"]).kill()
    wait_until(lambda: "died" in str(crawl_status(db)["problems"]))
    wait_until(lambda: crawl_status(db)["ok"])
    assert (found("home"), found("skua")) == (1, 1)
    assert db.fetches.count_documents({"url": site.url()}) <= 2

    watcher.send_signal(signal.SIGTERM)
    _, stderr = watcher.communicate()
    assert (watcher.returncode, "Traceback" in stderr) == (0, False), stderr
    assert (crawl_status(db)["watch"], crawl_status(db)["workers"]) == (None, [])


@pytest.mark.slow
def test_a_watcher_logs_in_for_each_run_and_outlasts_a_changed_password(
    webmine, serve, db, tmp_path
):
    site = serve(members := Members(pages={"/": html("home", "/0")}))
    options = ("--watch", "--delay=0", "--no-index", "-sWATCH_SECONDS=1", *profile(tmp_path, site))
    watcher = webmine.start("crawl", site.url(), *options, env={"MEMBERS_PASSWORD": PASSWORD})

    def titles():
        return {page.title for page in iter_pages(db)}

    wait_until(lambda: (crawl_status(db)["watch"] or {}).get("last_success"))
    members.password, members.sessions = "changed", {}
    wait_until(lambda: "login" in str(crawl_status(db)["problems"]).lower())
    assert titles() == {"home", "/0"}
    members.password, members.pages["/"] = PASSWORD, html("news", "/0", "/1")
    wait_until(lambda: titles() == {"news", "/0", "/1"} and crawl_status(db)["ok"])
    watcher.terminate()
    assert PASSWORD.strip() not in "".join(watcher.communicate())


def test_only_the_first_run_accepts_losses_even_if_it_does_not_finish(db, config, monkeypatch):
    accepts = []

    def run_once(watcher):
        accepts.append(watcher._config["WEBMINE_ACCEPT_LOSSES"])
        return RunResult(finished=False)

    monkeypatch.setattr(Watcher, "_run_once", run_once)
    config = config.replace(WEBMINE_ACCEPT_LOSSES=True, WEBMINE_WATCH_SECONDS=1)
    watcher = Watcher(config, ["http://127.0.0.1/"], lambda: None)
    watcher.start()
    try:
        wait_until(lambda: len(accepts) > 1)
    finally:
        watcher.stop()
    assert accepts[:2] == [True, False]
