"""Runs the site in one process or several, on one listening socket."""

from __future__ import annotations

import errno
import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from urllib.parse import urlsplit

from flask import Flask
from waitress.server import create_server

from webmine.config import Config
from webmine.errors import UsageError, WebmineError
from webmine.store.metadata import is_demo
from webmine.store.seeds import seed_urls
from webmine.utils.processes import spawn
from webmine.web.app import create_app
from webmine.web.site import Site, current_site
from webmine.web.turns import SearchTurns

MAX_PROCESSES = 256

_FIRST_PORT = 8080
_PORTS_TRIED = 100
_THREADS = 6
# A process that ends sooner than this would fail again.
_SETTLED_SECONDS = 10

logger = logging.getLogger(__name__)


def serve(config: Config, port: int | None = None, host: str | None = None) -> None:
    """Answer requests until the user interrupts."""
    given = {"WEBMINE_SERVE_PORT": port, "WEBMINE_SERVE_HOST": host}
    config = config.replace(**{key: value for key, value in given.items() if value is not None})
    processes = config["WEBMINE_SERVE_PROCESSES"]
    if not 1 <= processes <= MAX_PROCESSES:
        raise UsageError(f"--processes must be from 1 to {MAX_PROCESSES}, not {processes}.")
    with _listen(config["WEBMINE_SERVE_HOST"], config["WEBMINE_SERVE_PORT"]) as listener:
        (site := Site(config)).check()
        app = create_app(config)
        with suppress(KeyboardInterrupt), _demo_site(site):
            print(f"Serving on {_address(listener)}", flush=True)
            print("Press Ctrl-C to stop.", file=sys.stderr)
            if processes == 1:
                _answer(app, listener)
            else:
                _supervise(config, listener, processes)


@contextmanager
def _demo_site(site: Site) -> Iterator[None]:
    """Serve the bundled site where `webmine demo` crawled it, so that its hits lead somewhere."""
    with ExitStack() as stack:
        for name in site.visible():
            with suppress(OSError, WebmineError):
                if is_demo(db := site.database(name)):
                    from webmine.demo import serve_site

                    for url in seed_urls(db, 1):
                        stack.enter_context(serve_site(urlsplit(url).port or 0))
        yield


def _listen(host: str, port: int | None) -> socket.socket:
    if port is not None and port > 65535:
        raise UsageError(f"There is no port {port}: choose one up to 65535.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for each in range(_FIRST_PORT, _FIRST_PORT + _PORTS_TRIED) if port is None else [port]:
        try:
            return socket.create_server((host.strip("[]") or "127.0.0.1", each), family=family)
        except (OSError, TypeError) as error:
            if getattr(error, "errno", None) != errno.EADDRINUSE:
                cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
                raise WebmineError(
                    f"Cannot listen on {host}, port {each} ({cause}): check --host and --port."
                ) from None
    raise WebmineError(f"Port {port or _FIRST_PORT} is in use: choose another with --port.")


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def _answer(app: Flask, listener: socket.socket) -> None:
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with app.app_context():
        current_site().follow_crawls()
        config = current_site().config
    # Searches gain from running together only if a core is free, or they wait for a cluster.
    has_spare_core = config["WEBMINE_SERVE_PROCESSES"] < (os.cpu_count() or 1)
    create_server(
        app if has_spare_core or config["WEBMINE_OPENSEARCH_URL"] else SearchTurns(app),
        sockets=[listener],
        threads=_THREADS,
        ident="webmine",
        asyncore_use_poll=True,
        connection_limit=500,
        channel_timeout=30,
        max_request_header_size=64 * 1024,
        max_request_body_size=64 * 1024,
    ).run()


def _supervise(config: Config, listener: socket.socket, count: int) -> None:
    """Keep *count* processes answering. They are spawned: a MongoDB client cannot be forked."""

    def start() -> tuple[BaseProcess, float]:
        return spawn(_work, config, listener, daemon=True), time.monotonic()

    started = dict(start() for _ in range(count))
    while True:
        ended = wait([process.sentinel for process in started])
        for process in [each for each in started if each.sentinel in ended]:
            process.join()
            failed = (process.exitcode or 0) > 0
            if time.monotonic() - started.pop(process) < _SETTLED_SECONDS and failed:
                raise WebmineError("A server process failed to start: try --processes 1.")
            logger.warning("A server process ended (%s); starting another.", process.exitcode)
            started.update([start()])


def _work(config: Config, listener: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _answer(create_app(config), listener)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
