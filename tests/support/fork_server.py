"""Runs a command in a fork of a process that has imported the crawler, which saves that second."""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import runpy
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

PRELOADED = ("cli.commands", "crawl", "handlers", "spiders", "steps", "search")
STREAMS = ("stdin", "stdout", "stderr")


def run_forked(arguments, folder, env, stdin):
    """Return the command's exit status, stdout and stderr."""
    server = _server()
    with TemporaryDirectory() as streams:
        files = [Path(streams, name) for name in STREAMS]
        for file, text in zip(files, (stdin, "", ""), strict=True):
            file.write_text(text)
        request = [arguments, str(folder), os.environ | env, streams]
        print(json.dumps(request), file=server.stdin, flush=True)
        child = int(server.stdout.readline())
        try:
            status = int(server.stdout.readline())
        except BaseException:  # The test's time is up.
            os.kill(child, signal.SIGKILL)
            server.stdout.readline()
            raise
        return status, files[1].read_text(), files[2].read_text()


@cache
def _server():
    server = subprocess.Popen(
        [sys.executable, "-m", __name__],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    atexit.register(server.communicate)
    return server


def _preload():
    gc.disable()
    for name in PRELOADED:
        package = importlib.import_module(f"webmine.{name}")
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    gc.freeze()
    gc.enable()


def _become_command(arguments, folder, env, streams):
    for number, name in enumerate(STREAMS):
        opened = os.open(Path(streams, name), os.O_WRONLY | os.O_APPEND if number else os.O_RDONLY)
        os.dup2(opened, number)
        os.close(opened)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.path.insert(0, folder)
    sys.argv[1:] = arguments
    runpy.run_module("webmine", run_name="__main__")


def _serve():
    _preload()
    for line in sys.stdin:
        if not (child := os.fork()):
            _become_command(*json.loads(line))
            return
        print(child, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    _serve()
