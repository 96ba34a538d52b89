import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support.commands import wait_until
from tests.support.profiler import collections_read, named_uri
from tests.support.site import Reply, html
from webmine.store.database import FORMAT_VERSION


def test_the_demo_does_the_whole_job_and_its_crawl_can_be_read_and_deleted(webmine, name):
    shown = webmine.run("demo").stdout
    assert "/en/lighthouse.html" in shown
    assert Path(shown.rpartition("Report: ")[2].strip()).is_file()
    status = webmine.json("status")
    assert (status["duplicates"], set(status["languages"])) == (3, {"de", "en", "es"})
    pages = [json.loads(line) for line in webmine.run("export", "pages").stdout.splitlines()]
    assert len(pages) == status["pages"]
    assert all(page["pagerank"] for page in pages)
    assert webmine.json("search", "astrolabe")["hits"][0]["url"].endswith(".pdf")

    copy = next(page for page in pages if page["duplicate_of"])
    assert f"duplicate of {copy['duplicate_of']}" in webmine.run("why", copy["url"]).stdout
    assert "It would be skipped" in webmine.json("why", "http://elsewhere.test/")["verdict"]

    assert {each["name"]: each["pages"] for each in webmine.json("crawls")}[name] == len(pages)
    webmine.run("crawls", "delete", name)
    assert "There is no crawl named" in webmine.run("status", expect=1).stderr


def test_the_demo_leaves_a_crawl_of_the_users_alone(webmine, db):
    assert "not the demo's" in webmine.run("demo", expect=2).stderr


def test_a_newer_format_is_refused(webmine, db):
    db.set_note("format", version=FORMAT_VERSION + 1)
    assert "upgrade webmine" in webmine.run("status", expect=1).stderr


@pytest.mark.slow
def test_a_terminal_gets_live_progress_and_nothing_listens(webmine, serve):
    seen = bytearray()

    def last(hit):
        wait_until(lambda: b"1 queued | 1 host | 1 error" in seen)
        return Reply(html("last"))

    site = serve({"/": html("home", "/last", "/missing"), "/last": last})
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "webmine", "crawl", site.url(), "--delay=0", "--no-index"]
    environment = os.environ | webmine.env | {"TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment) as crawler:
        os.close(theirs)
        wait_until(lambda: "/last" in site.paths)
        connections = psutil.Process(crawler.pid).net_connections()
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                seen += chunk
    os.close(ours)
    assert crawler.returncode == 0
    assert b"This run: 2 pages, 1 error" in seen
    assert b"\x1b[2K" in seen
    assert psutil.CONN_LISTEN not in {each.status for each in connections}


@pytest.mark.slow
def test_an_idle_run_of_a_large_crawl_reads_no_collection_whole(webmine, db, config, serve):
    named = f"-sMONGO_URI={named_uri(config)}"
    site = serve({"/": html("Home", "/a"), "/a": html("A")})
    assert "known URLs" in webmine.run("crawl", site.url(), "--delay", 0, named).stdout
    far = {"url": "http://far.test/", "state": "skipped", "reason": "scope"}
    db.urls.insert_many({"_id": n.to_bytes(16)} | far for n in range(51_000))
    db.database.command("profile", 2)
    shown = webmine.run("crawl", named).stdout
    db.database.command("profile", 0)
    assert "2 from 1 host" in shown
    assert "`webmine status` also counts" in shown
    assert "urls" in collections_read(db)
    assert not collections_read(db, planSummary="COLLSCAN") & {"pages", "urls", "sketches"}
    assert webmine.json("crawl")["reasons"] == {"scope": 51_000}
