"""The memory of a crawl, browser included, over many script-built pages.

python -m benchmarks.rendering [--pages 1000] [--tabs 4]
"""

from __future__ import annotations

import argparse
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil

from benchmarks.measure import WEBMINE, scratch_home
from webmine.cli.output import note, print_table
from webmine.store.database import open_database
from webmine.store.pages import iter_pages

_PARTS = 5
_GROWTH_ALLOWED = 1.2
_PAGE = "<!doctype html><title>App</title><div id=root></div><script src=/app.js></script>"
# Each page also leaks a few megabytes, as careless applications do.
_SCRIPT = """
window.leak = Array.from({length: 50000}, (_, index) => ({index}));
fetch('/data' + location.pathname).then(answer => answer.json()).then(links => {
    const words = Array.from({length: 300}, () => Math.random().toString(36).slice(2, 9));
    root.innerHTML = `<p>Built ${words.join(' ')}</p>`
        + links.map(link => `<a href="/${link}">more</a>`).join(' ');
});
"""


class Application(ThreadingHTTPServer):
    """Its pages form a tree, whose links exist only after the script has run."""

    def __init__(self, pages: int) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages = pages
        self.rendered = 0


class _Handler(BaseHTTPRequestHandler):
    server: Application

    def do_GET(self) -> None:
        body, kind = _PAGE, "text/html"
        if self.path == "/robots.txt":
            body, kind = "", "text/plain"
        elif self.path == "/app.js":
            body, kind = _SCRIPT, "text/javascript"
        elif self.path.startswith("/data/"):
            first = int(self.path.removeprefix("/data/")) * 10 + 1
            body, kind = str(list(range(first, min(first + 10, self.server.pages)))), "text/json"
            self.server.rendered += 1
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object) -> None:
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pages", type=int, default=1000)
    parser.add_argument("--tabs", type=int, default=4)
    options = parser.parse_args()

    samples: list[list[int]] = [[] for _ in range(_PARTS)]
    cpu: dict[psutil.Process, float] = {}
    with scratch_home() as config, Application(options.pages) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        command = [*WEBMINE, "crawl", f"http://127.0.0.1:{site.server_port}/0", "--render", "auto"]
        command += ["--delay", "0", "--no-index", "-s", f"RENDER_PAGES={options.tabs}"]
        start = time.monotonic()
        crawler = psutil.Popen(command, stdout=sys.stderr)
        while crawler.poll() is None:
            memory = 0
            for process in (crawler, *crawler.children(recursive=True)):
                with suppress(psutil.Error):
                    cpu[process] = sum(process.cpu_times()[:2])
                    # Chromium's processes share most of their pages, so count each page once.
                    memory += process.memory_full_info().pss
            if 0 < (done := site.rendered) < options.pages:
                samples[done * _PARTS // options.pages].append(memory)
            time.sleep(1)
        seconds = time.monotonic() - start
        site.shutdown()
        built = sum(page.text.startswith("Built") for page in iter_pages(open_database(config)))

    means = [sum(part) // max(len(part), 1) >> 20 for part in samples]
    rows = [
        [(number + 1) * options.pages // _PARTS, means[number], max(part, default=0) >> 20]
        for number, part in enumerate(samples)
    ]
    print_table(["up to page", "mean MiB", "peak MiB"], rows)
    left = psutil.wait_procs(cpu, timeout=5)[1]
    note(
        f"{built:,} pages rendered in {seconds:.0f} s, {sum(cpu.values()) / max(built, 1):.2f} s "
        f"of CPU each; {len(left)} processes left."
    )
    sys.exit(built < options.pages or bool(left) or means[-1] > means[1] * _GROWTH_ALLOWED)


if __name__ == "__main__":
    main()
