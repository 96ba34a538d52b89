"""Commands under the limits, encodings and streams that users' machines have."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import wait_until
from tests.support.site import Reply, html, prose
from tests.support.stored import pages_by_path
from webmine.store.index_state import is_indexed

pytestmark = pytest.mark.slow


def shell(webmine, line):
    """Run a line in which $W is webmine."""
    environment = os.environ | webmine.env | {"W": f"{sys.executable} -m webmine"}
    return subprocess.run(
        ["bash", "-c", line], cwd=webmine.folder, env=environment, capture_output=True, timeout=100
    )


def test_a_crawl_raises_a_low_limit_on_open_files_or_ends(webmine, serve, db):
    paths = [f"/{n}" for n in range(80)]
    site = serve({"/": html("home", *paths)} | {p: Reply(html(p), wait=0.5) for p in paths})
    crawl = f"$W crawl {site.url()} --delay 0 --no-index -sCONCURRENT_REQUESTS_PER_DOMAIN=80"
    done = shell(webmine, f"ulimit -Sn 50; {crawl} -sRETRY_TIMES=0")
    assert (done.returncode, len(pages_by_path(db))) == (0, 81)
    done = shell(webmine, f"ulimit -n 50; {crawl} --refresh -sMAX_HOST_PAUSE=0.1")
    assert b"Traceback" not in done.stderr
    assert len(pages_by_path(db)) == 81


def test_a_crawl_whose_notes_nobody_reads_is_indexed(webmine, serve, db):
    site = serve({"/": html("home")})
    shell(webmine, f"$W crawl {site.url()} -sMEILI=false 2>&1 | true")
    assert is_indexed(db)


def test_files_in_the_working_folder_run_only_if_a_setting_names_one(webmine, serve, db):
    site = serve({"/": html("home", "/a"), "/a": html("a")})
    for name in ("sitecustomize", "chardet", "cython", "signal"):
        (webmine.folder / f"{name}.py").write_text("open('ran', 'w')")
    for name in ("json", "crawl"):
        (webmine.folder / name).mkdir()
    # Unlike `python -m`, the installed command does not have the folder on its path.
    command = [str(Path(sys.executable).with_name("webmine")), "crawl", "--delay=0", "--no-index"]
    watcher = webmine._start([*command, site.url(), "--watch", "-sLOG_FILE=crawl.log"])
    wait_until(lambda: len(pages_by_path(db)) == 2 or (webmine.folder / "ran").exists())
    watcher.terminate()
    watcher.wait()
    assert not (webmine.folder / "ran").exists()
    # A dependency installs a bare folder of this name.
    (webmine.folder / "docs.py").write_text("def text(html): return 'Mine'")
    shell(webmine, f"{' '.join(command)} {site.url('/b')} --refresh -sTEXT_EXTRACTOR=docs.text")
    shell(webmine, f"{command[0]} parse --all -sINDEX=0")
    assert pages_by_path(db)["/a"].text == "Mine"
    (webmine.folder / "docs.py").rename(webmine.folder / "unused.py")
    (webmine.folder / "my-feed.py").write_text("from scrapy.exporters import CsvItemExporter as X")
    feed = """-s 'FEED_EXPORTERS={"x": "my-feed.X"}' -s 'FEEDS={"out": {"format": "x"}}'"""
    shell(webmine, f"{' '.join(command)} {site.url()} --refresh {feed}")
    assert (webmine.folder / "out").exists()


def test_a_command_without_standard_input_has_no_traceback(webmine):
    done = shell(webmine, "$W language - <&-")
    assert b"Traceback" not in done.stderr


def test_output_in_a_legacy_encoding(webmine, serve):
    webmine.crawl(serve({"/": html("Маяк größer", text=f"Lighthouse. {prose('a')}")}).url())
    search = "PYTHONIOENCODING=latin-1 $W search lighthouse"
    assert "???? größer" in shell(webmine, search).stdout.decode("latin-1")
    found = json.loads(shell(webmine, f"{search} --json").stdout)
    assert found["hits"][0]["title"] == "Маяк größer"


def test_a_file_whose_name_starts_with_a_tilde(webmine, serve):
    webmine.crawl(serve({"/": html("home")}).url())
    webmine.run("export", "pages", "-o", "~old.jsonl")
    assert "home" in (webmine.folder / "~old.jsonl").read_text()


def test_a_home_that_cannot_be_made_is_named_with_its_setting(webmine):
    (webmine.folder / "file").touch()
    done = webmine.run("status", env={"WEBMINE_HOME": "file/home"}, expect=1)
    assert "set WEBMINE_HOME to a folder that you can write" in done.stderr
