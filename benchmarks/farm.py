"""Many small sites on loopback, a port each, with one log by which a crawl can be judged."""

from __future__ import annotations

import asyncio
import math
import random
import resource
import threading
import time
from collections import Counter, defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

_VOCABULARY = [
    "".join(random.Random(number).choices("aeioubdklmnprst", k=6)) for number in range(5000)
]


@dataclass
class Hit:
    url: str
    agent: str
    start: float
    end: float = math.inf
    """Just before the answer was sent, so no client can have seen the end earlier."""


class Farm:
    """*hosts* sites of *pages* pages each. A page links to its children, home, and the next host.

    With *mirrored*, page N has the same text on every host.
    """

    def __init__(
        self, hosts: int, pages: int, latency: float = 0, words: int = 80, mirrored: bool = False
    ) -> None:
        self.log: list[Hit] = []
        self.origins: list[str] = []
        self.stalled = False
        """While this is set, requests for pages wait for their answer."""
        self._hosts, self._pages, self._latency = hosts, pages, latency
        self._words, self._mirrored = words, mirrored
        self._ready = threading.Event()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)

    def __enter__(self) -> Farm:
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4 * self._hosts + 256), hard))
        self._thread.start()
        if not self._ready.wait(60):
            raise RuntimeError("the sites did not start")
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join()

    def write_seeds(self, path: Path) -> Path:
        path.write_text("".join(f"{origin}/0\n" for origin in self.origins))
        return path

    @property
    def urls(self) -> set[str]:
        return {f"{origin}/{page}" for origin in self.origins for page in range(self._pages)}

    @property
    def page_hits(self) -> list[Hit]:
        return [hit for hit in self.log if not hit.url.endswith("/robots.txt")]

    @property
    def repeats(self) -> list[str]:
        return [url for url, n in Counter(hit.url for hit in self.page_hits).items() if n > 1]

    @property
    def in_flight(self) -> Counter[str]:
        """Unanswered requests for pages, by agent."""
        return Counter(hit.agent for hit in self.page_hits if hit.end == math.inf)

    @property
    def seconds(self) -> float:
        """From the first request to the last answer."""
        return max(hit.end for hit in self.log) - self.log[0].start

    @property
    def shortest_pause(self) -> float:
        """From the end of an answer to the host's next request; negative if they overlapped."""
        by_host = defaultdict(list)
        for hit in self.log:
            by_host[hit.url.split("/")[2]].append(hit)
        return min(b.start - a.end for hits in by_host.values() for a, b in pairwise(hits))

    async def _serve(self) -> None:
        servers = []
        for host in range(self._hosts):
            server = await asyncio.start_server(partial(self._converse, host), "127.0.0.1")
            servers.append(server)
            self.origins.append(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        self._ready.set()
        await asyncio.to_thread(self._closing.wait)
        for server in servers:
            server.close()

    async def _converse(
        self, host: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        ended = (OSError, asyncio.IncompleteReadError, asyncio.CancelledError)
        with closing(writer), suppress(*ended):
            while True:
                request = (await reader.readuntil(b"\r\n\r\n")).decode()
                path = request.split(" ", 2)[1]
                agent = request.partition("User-Agent: ")[2].partition("\r")[0]
                hit = Hit(self.origins[host] + path, agent, time.monotonic())
                self.log.append(hit)
                await asyncio.sleep(self._latency)
                while self.stalled and path != "/robots.txt":
                    await asyncio.sleep(0.02)
                body = self._page(host, int(path[1:])).encode() if path[1:].isdigit() else b""
                head = f"HTTP/1.1 {'200 OK' if body else '404 Not Found'}\r\n"
                head += f"Content-Type: text/html\r\nContent-Length: {len(body)}\r\n\r\n"
                hit.end = time.monotonic()
                writer.write(head.encode() + body)

    def _page(self, host: int, number: int) -> str:
        chance = random.Random(f"{number}" if self._mirrored else f"{host}/{number}")
        text = " ".join(chance.choices(_VOCABULARY, k=self._words))
        children = range(4 * number + 1, min(4 * number + 5, self._pages))
        neighbour = self.origins[(host + 1) % self._hosts]
        targets = [*(f"/{child}" for child in children), "/0", f"{neighbour}/{number}"]
        links = " ".join(f'<a href="{target}">link</a>' for target in targets)
        return f"<!doctype html><title>{number}</title><main><p>{text}</main><nav>{links}</nav>"
