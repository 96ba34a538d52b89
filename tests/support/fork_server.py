"""Runs each command in a fork of a process that has imported the crawler, which saves two seconds.

The fork takes over the streams, folder and environment of a small client, and dies with it.
"""

import atexit
import gc
import importlib
import marshal
import os
import pkgutil
import runpy
import select
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from webmine.graph.importing import import_igraph_without_plotting

PACKAGES = (
    *("webmine.cli.commands", "webmine.crawl", "webmine.extensions", "webmine.handlers"),
    *("webmine.middlewares", "webmine.parse", "webmine.search", "webmine.servers"),
    *("webmine.spiders", "webmine.steps", "webmine.store", "scrapy.commands"),
    *("scrapy.downloadermiddlewares", "scrapy.extensions", "scrapy.spidermiddlewares"),
)
# What a crawl imports only as it starts, and as it ends.
MODULES = ("aiohttp.web", "pydantic.fields", "pydantic.main", "scipy.sparse.csgraph")


def forked_command(module="webmine"):
    """Return the words that stand for ``python -m MODULE``."""
    return sys.executable, "-IS", str(Path(__file__).with_name("fork_client.py")), _start(), module


@cache
def _start():
    folder = TemporaryDirectory(prefix="webmine-fork-")
    atexit.register(folder.cleanup)
    address = f"{folder.name}/socket"
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        server = subprocess.Popen(
            [sys.executable, "-m", __name__, str(listener.fileno())],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
        )
    atexit.register(server.communicate)
    return address


def _preload():
    gc.disable()
    for name in PACKAGES:
        for module in pkgutil.iter_modules(importlib.import_module(name).__path__, f"{name}."):
            importlib.import_module(module.name)
    for name in MODULES:
        importlib.import_module(name)
    import_igraph_without_plotting()
    gc.freeze()
    gc.enable()


def _accept(listener):
    """Serve until stdin ends. Only a fork returns a client."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with listener:
        while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
            client = listener.accept()[0]
            if not os.fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return client
            client.close()
    os._exit(0)


def _report_end(child, client):
    def kill_with_client():
        with suppress(OSError):
            client.recv(1)
            os.kill(child, signal.SIGKILL)

    threading.Thread(target=kill_with_client).start()
    try:
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        client.send(bytes([status if status >= 0 else 128 - status]))
    finally:
        os._exit(0)


def _run_for(client):
    *streams, folder = descriptors = socket.recv_fds(client, 1, 4)[1]
    with client.makefile("rb") as request:
        (module, *arguments), env = marshal.load(request)
    if child := os.fork():
        _report_end(child, client)
    client.close()
    os.chdir(folder)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    for descriptor in descriptors:
        os.close(descriptor)
    # The server's own stdout could seek, which a pipe cannot.
    sys.stdout = sys.__stdout__ = os.fdopen(1, "w", closefd=False)
    os.environ.clear()
    os.environ.update(env)
    sys.argv[1:] = arguments
    sys.path.insert(0, str(Path.cwd()))
    runpy.run_module(module, run_name="__main__")


if __name__ == "__main__":
    _preload()
    _run_for(_accept(socket.socket(fileno=int(sys.argv[1]))))
