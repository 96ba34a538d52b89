"""Kills commands and their servers at random moments, and compares the result with an unbroken run.

    python -m benchmarks.soak [--kills 200] [--seed 0] [--pages 400]

Each trial crawls a generated site, then runs dedup, rank and index. Each command is run again until
it ends by itself, while SIGKILL hits the command, MongoDB or Meilisearch.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random
from tempfile import TemporaryFile
from typing import Any

import psutil

import webmine
from benchmarks.measure import WEBMINE, scratch_home
from webmine.cli.output import note, print_table
from webmine.config import Config
from webmine.servers import local_servers
from webmine.store.database import open_database

VICTIMS = ("command", "command", "MongoDB", "MongoDB", "Meilisearch")
KILLS_OF_STEP = {"crawl": 6, "dedup": 1, "rank": 1, "index": 2}
_WORDS = [f"{a}{b}{c}en" for a in "bdfgklmnprst" for b in "aeiou" for c in "bdfgklmnprst"]


def page(number: int, pages: int) -> str:
    """Every tenth page is a copy of the one before it."""
    chance = Random(number - (number % 10 == 9))
    title, text = chance.choice(_WORDS), " ".join(chance.choices(_WORDS, k=150))
    targets = [2 * number + 1, 2 * number + 2, *Random(number).choices(range(pages), k=6)]
    links = " ".join(f'<a href="/{n % pages}">{_WORDS[n % 99]}</a>' for n in targets)
    return (
        f'<title>{title}</title><p>{text}</p><nav>{links} <a href="/old{number % 7}">old</a></nav>'
    )


@contextmanager
def serve_site(pages: int) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            name = self.path[1:]
            body = page(int(name), pages).encode() if name.isdigit() else b""
            with suppress(OSError):
                self.send_response(200 if body else 301 if name.startswith("old") else 404)
                self.send_header("Content-Type", "text/html")
                self.send_header("Content-Length", str(len(body)))
                self.send_header("Location", f"/{name[3:]}")
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128
        block_on_close = False

        def handle_error(self, *_: Any) -> None:
            """A killed crawler resets its connections."""

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/0"
        server.shutdown()


def result_of(name: str) -> dict[str, Any]:
    """Return all that a user can see of a crawl, times aside."""
    crawl = webmine.open_crawl(name)
    pages = list(crawl.pages())
    db = open_database(Config.load(), name)
    hits = {word: crawl.search(word, limit=20, per_host=0) for word in _WORDS[:99:11]}
    return {
        "urls": {each["url"]: (each["state"], each.get("reason")) for each in db.urls.find()},
        "fetches": db.fetches.count_documents({}),
        "pages": {p.url: (p.title, p.text, p.language, p.links) for p in pages},
        "duplicates": {p.url: p.duplicate_of for p in pages},
        "ranks": {p.url: round(p.pagerank or -1, 9) for p in pages},
        "in-links": {p.url: crawl.inlinks(p.url).total for p in pages[:30]},
        "search": {w: (r.total, [hit.url for hit in r.hits]) for w, r in hits.items()},
    }


class Soak:
    def __init__(self, config: Config, url: str, seed: int) -> None:
        self.kills: Counter[tuple[str, str]] = Counter()
        self._servers = dict(zip(("MongoDB", "Meilisearch"), local_servers(config), strict=True))
        self._commands = {
            "crawl": ["crawl", url, "--delay", "0"],
            "dedup": ["dedup"],
            "rank": ["rank"],
            "index": ["index", "--rebuild"],
        }
        self._chance = Random(seed)
        self._seconds: dict[str, float] = {}

    def unbroken(self, name: str) -> dict[str, dict[str, Any]]:
        results = {}
        for step in self._commands:
            started = time.monotonic()
            self._run(step, name, [])
            self._seconds[step] = time.monotonic() - started
            results[step] = result_of(name)
        return results

    def trial(self, name: str, expected: dict[str, dict[str, Any]]) -> list[str]:
        """Return what differs from the unbroken run, after any step."""
        differences = []
        for step, kills in KILLS_OF_STEP.items():
            victims = self._chance.choices(
                VICTIMS if step in ("crawl", "index") else VICTIMS[:4], k=kills
            )
            while not self._run(step, name, victims):
                pass
            result = result_of(name)
            differences += [f"{k} after {step}" for k in result if result[k] != expected[step][k]]
        return differences

    def _run(self, step: str, name: str, victims: list[str]) -> bool:
        """Run the command, killing victims off the list. Return False if it was one of them."""
        with TemporaryFile("w+") as log:
            command = [*WEBMINE, *self._commands[step], "--name", name]
            process = subprocess.Popen(command, stdout=log, stderr=log)
            while victims:
                # The first part of a command's time is the interpreter's start.
                pause = self._seconds[step] * self._chance.uniform(
                    0.15, 0.6 if step == "crawl" else 0.95
                )
                with suppress(subprocess.TimeoutExpired):
                    process.wait(pause)
                    break
                victim = victims.pop()
                pid = (
                    process.pid if victim == "command" else self._servers[victim].folder.server.pid
                )
                with suppress(psutil.NoSuchProcess):
                    if pid:
                        psutil.Process(pid).kill()
                        self.kills[step, victim] += 1
                if victim == "command":
                    process.wait()
                    return False
            if status := process.wait():
                log.seek(0)
                raise RuntimeError(f"{command} ended with status {status}:\n{log.read()[-3000:]}")
        return True


def soak(
    config: Config, kills: int, seed: int, pages: int
) -> tuple[Counter[tuple[str, str]], dict[str, list[str]]]:
    """Return the kills by step and victim, and each trial's differences."""
    with serve_site(pages) as url:
        runs, trials = Soak(config, url, seed), {}
        expected = runs.unbroken("unbroken")
        assert len(expected["crawl"]["pages"]) == pages
        while runs.kills.total() < kills:
            name = f"trial-{len(trials)}"
            trials[name] = runs.trial(name, expected)
            note(f"{name}: {runs.kills.total()} kills so far; {', '.join(trials[name]) or 'equal'}")
        return runs.kills, trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in (("--kills", 200), ("--seed", 0), ("--pages", 400)):
        parser.add_argument(option, type=int, default=default)
    arguments = parser.parse_args()
    with scratch_home() as config:
        kills, trials = soak(config, arguments.kills, arguments.seed, arguments.pages)
    print_table(
        ("Step", "Killed", "Times"), [(*key, count) for key, count in sorted(kills.items())]
    )
    equal = sum(not differences for differences in trials.values())
    print(f"{kills.total()} kills; {equal} of {len(trials)} crawls equal the unbroken one.")
    sys.exit(equal < len(trials))


if __name__ == "__main__":
    main()
