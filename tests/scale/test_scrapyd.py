"""A real Scrapyd, with the project deployed from a clean copy of the checkout."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import psutil
import pytest

from benchmarks.corpus import free_port, wait_for_port
from tests.support.commands import wait_until
from tests.support.site import Reply, html
from webmine.search import Searcher
from webmine.store.database import open_database

pytestmark = pytest.mark.scrapyd

pytest.importorskip("scrapyd_client")

CHECKOUT = Path(__file__).parents[2]
SPIDERS = ["best", "breadth", "depth", "language", "random"]


def environment():
    """A checkout on PYTHONPATH would hide the egg."""
    return {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}


class Scrapyd:
    def __init__(self, folder):
        self.folder = folder
        port = free_port()
        self.url = f"http://127.0.0.1:{port}/"
        (folder / "scrapyd.conf").write_text(f"[scrapyd]\nhttp_port={port}\npoll_interval=0.1\n")
        with (folder / "scrapyd.log").open("w") as log:
            command = [sys.executable, "-m", "scrapyd"]
            self.process = subprocess.Popen(
                command, cwd=folder, env=environment(), stdout=log, stderr=log
            )
        wait_for_port(port, self.process)

    def call(self, name, **fields):
        form = urlencode({"project": "webmine", **fields}, doseq=True)
        posted = name in ("schedule", "cancel")
        request = (f"{name}.json", form.encode()) if posted else (f"{name}.json?{form}", None)
        with urlopen(self.url + request[0], request[1]) as answer:
            result = json.load(answer)
        assert result["status"] == "ok", result
        return result

    def schedule(self, spider, **arguments):
        return self.call("schedule", spider=spider, **arguments)["jobid"]

    def finish(self, job):
        wait_until(lambda: self.call("status", job=job)["currstate"] == "finished")
        (log,) = self.folder.glob(f"logs/webmine/*/{job}.log")
        assert "Traceback" not in log.read_text(), log.read_text()

    def stop(self):
        for process in (*psutil.Process(self.process.pid).children(recursive=True), self.process):
            process.kill()
        self.process.wait()


@pytest.fixture(scope="module")
def scrapyd(tmp_path_factory):
    daemon = Scrapyd(tmp_path_factory.mktemp("scrapyd"))
    try:
        deploy(tmp_path_factory.mktemp("checkout"), daemon.url)
        yield daemon
    finally:
        daemon.stop()


def deploy(copy, url):
    shutil.copytree(CHECKOUT / "webmine", copy / "webmine")
    for name in ("pyproject.toml", "README.md", "scrapy.cfg"):
        text = (CHECKOUT / name).read_text()
        (copy / name).write_text(text.replace("http://127.0.0.1:6800/", url))
    (copy / "webmine/spiders/titles.py").write_text((CHECKOUT / "examples/addon.py").read_text())
    # Shows in each request that the egg's code ran, and not the checkout's.
    with (copy / "webmine/settings/fetch.py").open("a") as settings:
        settings.write('WEBMINE_AGENT_NAME = "from-the-egg"\n')
    command = [sys.executable, "-c", "from scrapyd_client.deploy import main; main()"]
    answer = subprocess.run(command, cwd=copy, env=environment(), capture_output=True, text=True)
    assert '"status": "ok"' in answer.stdout, answer.stdout + answer.stderr


def test_every_spider_runs_from_the_egg_with_its_arguments(scrapyd, serve, config, name):
    assert sorted(scrapyd.call("listspiders")["spiders"]) == [*SPIDERS, "titles"]
    german = "Der Leuchtturm steht auf der nördlichen Düne und weist den Schiffen nachts den Weg. "
    pages = {"/": html("Start", "/a", "/b", "/c", text=german * 3)}
    sites = {spider: serve(lambda hit: pages.get(hit.path, html(hit.path))) for spider in SPIDERS}
    arguments = {"delay": 0, "max_pages": 3, "language": "de", "parse_processes": 1}
    jobs = [
        scrapyd.schedule(
            spider, seeds=site.url(), crawl=f"{name}-{spider}", index=spider == "best", **arguments
        )
        for spider, site in sites.items()
    ]
    for job, (spider, site) in zip(jobs, sites.items(), strict=True):
        scrapyd.finish(job)
        db = open_database(config, f"{name}-{spider}")
        assert db.pages.count_documents({}) == len(site.paths) == 3
        assert db.pages.find_one({"url": site.url()})["language"] == "de"
        assert all("from-the-egg" in hit.headers["User-Agent"] for hit in site.log)
    assert Searcher(config, [f"{name}-best"]).search("Leuchtturm").total == 1


def test_cancelling_does_not_wait_for_a_slow_body_and_scheduling_resumes(scrapyd, serve, db):
    def trickle():
        while "/slow" in slow:
            yield b" "
            time.sleep(0.1)

    def answer(hit):
        if hit.path in slow:
            return Reply(trickle())
        return html(hit.path, *links.get(hit.path, ()))

    slow, links = {"/slow"}, {"/": ["/a"], "/a": ["/slow"], "/slow": ["/b"]}
    site = serve(answer)
    arguments = {"seeds": site.url(), "crawl": db.name, "delay": 0, "index": False}
    # The download's own limit is out of reach, so only the cancel can end the job.
    job = scrapyd.schedule("breadth", setting="DOWNLOAD_TIMEOUT=1000", **arguments)
    wait_until(lambda: "/slow" in site.paths)
    scrapyd.call("cancel", job=job)
    scrapyd.finish(job)
    assert db.pages.count_documents({}) == 2

    slow.clear()
    scrapyd.finish(scrapyd.schedule("breadth", **arguments))
    assert site.paths == ["/", "/a", "/slow", "/slow", "/b"]
    assert db.pages.count_documents({}) == 4


def test_an_ordinary_spider_is_mined_and_indexed(scrapyd, serve, config, name):
    site = serve({"/": html("egret", "/a"), "/a": html("another egret")})
    settings = [f"WEBMINE_CRAWL={name}", "DOWNLOAD_DELAY=0"]
    scrapyd.finish(scrapyd.schedule("titles", url=site.url(), setting=settings))
    assert Searcher(config).search("egret").total == 2
