"""The crawler's memory and rate as the number of known URLs grows.

Crawls a generated web on loopback with every pipeline on, until it knows the given number of URLs:

    python -m benchmarks.memory [URLS] [--hosts N]
"""

from __future__ import annotations

import argparse
import asyncio
import multiprocessing
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple

import psutil

from benchmarks.measure import WEBMINE, scratch_home, server_pids
from webmine.cli.output import print_table
from webmine.store.database import CrawlDb, open_database

STEPS = 10
NEW_LINKS = 200
MENU_LINKS = 10
WORDS_PER_PAGE = 300
SAMPLE_SECONDS = 0.25


class Sample(NamedTuple):
    urls: int
    pages: int
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    server_bytes: int


async def resolve(hostname: str) -> list[str]:
    return ["127.0.0.1"]


class Web:
    """Every page has text of its own, a menu, and new links, a tenth of them to other hosts."""

    def __init__(self, hosts: int, port: int) -> None:
        self._hosts = hosts
        self._port = port
        chance = Random(0)
        letters = "aeioubcdfghklmnprst"
        self._words = [
            "".join(chance.choices(letters, k=chance.randint(3, 9))) for _ in range(20_000)
        ]

    def origin(self, number: int) -> str:
        return f"http://www.site{number}.test:{self._port}"

    def page(self, host: str, path: str) -> bytes:
        chance = Random(host + path)
        links = [f"/{word}/" for word in self._words[:MENU_LINKS]]
        for number in range(NEW_LINKS):
            origin = "" if number % 10 else self.origin(chance.randrange(self._hosts))
            section, name = chance.choice(self._words[:MENU_LINKS]), chance.choice(self._words)
            links.append(f"{origin}/{section}/{name}-{chance.getrandbits(32)}.html")
        anchors = "".join(f'<a href="{link}">{chance.choice(self._words)}</a> ' for link in links)
        text = " ".join(chance.choices(self._words, k=WORDS_PER_PAGE))
        return f"<title>{path}</title><main><p>{text}</p></main><nav>{anchors}</nav>".encode()

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while request := (await reader.readuntil(b"\r\n\r\n")).decode().split():
                path, host = request[1], request[request.index("Host:") + 1]
                if path == "/robots.txt":
                    kind, body = b"plain", b"User-agent: *\nDisallow: /private/\n"
                else:
                    kind, body = b"html", self.page(host, path)
                head = b"HTTP/1.1 200 OK\r\nContent-Type: text/%b\r\nContent-Length: %d\r\n\r\n"
                writer.write(head % (kind, len(body)) + body)
        writer.close()

    def run(self, listener: socket.socket) -> None:
        async def serve() -> None:
            server = await asyncio.start_server(self.answer, sock=listener, backlog=1024)
            await server.serve_forever()

        asyncio.run(serve())


@contextmanager
def serve_web(hosts: int) -> Iterator[Web]:
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        web = Web(hosts, listener.getsockname()[1])
        server = multiprocessing.Process(target=web.run, args=(listener,), daemon=True)
        server.start()
        try:
            yield web
        finally:
            server.kill()


@contextmanager
def crawling(web: Web, hosts: int) -> Iterator[psutil.Popen]:
    with tempfile.TemporaryDirectory() as folder:
        seeds = Path(folder, "seeds.txt")
        seeds.write_text("\n".join(map(web.origin, range(hosts // 10 + 1))))
        options = ["--scope", "any", "--delay", "0.1"]
        options += ["--no-index", "-s", "RESOLVER=benchmarks.memory.resolve", "-s", "NO_PROXY=*"]
        command = [*WEBMINE, "crawl", str(seeds), *options]
        crawler = psutil.Popen(command, cwd=Path(__file__).parents[1], stdout=subprocess.DEVNULL)
        try:
            yield crawler
        finally:
            with suppress(psutil.NoSuchProcess):
                for process in [crawler, *crawler.children(recursive=True)]:
                    process.kill()
            crawler.wait()


def watch(
    db: CrawlDb, crawler: psutil.Popen, server: psutil.Process, size: int
) -> Iterator[Sample]:
    """Yield a sample at each tenth of the way.

    Memory is the sum over the crawler's processes. CPU time includes MongoDB's.
    """
    cpu_seconds: dict[int, float] = {}
    for step in range(1, STEPS + 1):
        peak = urls = 0
        while urls < size * step // STEPS:
            time.sleep(SAMPLE_SECONDS)
            if crawler.poll() is not None:
                sys.exit(f"The crawl ended early, with exit status {crawler.returncode}.")
            resident = 0
            for process in [crawler, *crawler.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    resident += process.memory_info().rss
                    cpu_seconds[process.pid] = sum(process.cpu_times()[:2])
            peak = max(peak, resident)
            urls = db.urls.estimated_document_count()
        pages = db.pages.estimated_document_count()
        cpu = sum(cpu_seconds.values()) + sum(server.cpu_times()[:2])
        yield Sample(urls, pages, time.monotonic(), cpu, peak, server.memory_info().rss)


def rates(before: Sample, after: Sample) -> tuple[float, float]:
    pages = after.pages - before.pages
    return pages / (after.seconds - before.seconds), pages / (
        after.cpu_seconds - before.cpu_seconds
    )


def report(samples: list[Sample]) -> None:
    speeds = [("", ""), *([f"{x:.1f}" for x in rates(*pair)] for pair in pairwise(samples))]
    print_table(
        ["known URLs", "pages", "peak MB", "MongoDB MB", "pages/s", "pages/CPU s"],
        [
            (each.urls, each.pages, each.peak_bytes // 10**6, each.server_bytes // 10**6, *speed)
            for each, speed in zip(samples, speeds, strict=True)
        ],
    )
    growth = samples[-1].peak_bytes / samples[0].peak_bytes - 1
    print(f"Memory, last step against first: {growth:+.0%}")
    early, late = rates(samples[0], samples[3]), rates(samples[-4], samples[-1])
    for name, before, after in zip(("Rate", "Rate per CPU second"), early, late, strict=True):
        print(f"{name}, last three steps against first three: {after / before - 1:+.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("urls", type=int, nargs="?", default=1_000_000)
    parser.add_argument("--hosts", type=int, default=1000)
    arguments = parser.parse_args()
    with serve_web(arguments.hosts) as web, scratch_home() as config:
        db = open_database(config, create=True)
        with crawling(web, arguments.hosts) as crawler:
            samples = list(
                watch(db, crawler, psutil.Process(server_pids(config)[0]), arguments.urls)
            )
    report(samples)


if __name__ == "__main__":
    main()
