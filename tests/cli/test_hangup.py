"""SIGHUP stops a command as SIGTERM does."""

import os
import signal
import subprocess
import sys
import time

import pytest

from tests.support.commands import wait_until
from tests.support.site import Reply, html
from webmine.store.workers import live_workers

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("handler", "status"), [("SIG_DFL", 130), ("SIG_IGN", 0)])
def test_a_closed_terminal_ends_a_crawl_cleanly_except_under_nohup(
    webmine, serve, db, handler, status
):
    site = serve(lambda hit: Reply(html(hit.path, *(f"/{n}" for n in range(20))), wait=0.2))
    window, terminal = os.openpty()
    start = f"import signal; signal.signal(signal.SIGHUP, signal.{handler}); "
    command = [sys.executable, "-c", f"{start}import webmine.cli; webmine.cli.main()"]
    output = terminal if status else subprocess.DEVNULL
    with subprocess.Popen(
        [*command, "crawl", site.url(), "--delay=0.1", "--no-index"],
        env=os.environ | webmine.env | {"TERM": "xterm"},
        stdout=output,
        stderr=output,
    ) as crawler:
        os.close(terminal)
        wait_until(lambda: len(site.log) > 3)
        os.close(window)
        crawler.send_signal(signal.SIGHUP)
        time.sleep(0.05)
        crawler.send_signal(signal.SIGHUP)
    assert crawler.returncode == status
    assert not live_workers(db)
