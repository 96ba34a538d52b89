"""Runs webmine commands and checks how they end."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from tests.support.fork_server import forked_command
from tests.support.in_process import run_in_process

# These may start Twisted's reactor or take over signals, so they cannot share the test's process.
CRAWLING = {"crawl", "demo", "fetch", "import", "language", "nutch", "parse", "updatedb"}


class Webmine:
    """The command, for one crawl and one folder.

    ``start`` always makes a new interpreter, as a user does. So does ``run`` for another
    environment, or a module other than Scrapy. Otherwise it forks for Scrapy and for a command
    that crawls, and runs the rest in process.
    """

    def __init__(self, name, folder=None):
        self.name = name
        self.folder = folder
        # Settings may name plug-ins that live among the tests.
        paths = filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")])
        self.env = {"WEBMINE_CRAWL": name, "PYTHONPATH": os.pathsep.join(paths)}
        # With no delay, a crawl would load a second parser, which these small sites never need.
        self.env["WEBMINE_PARSE_PROCESSES"] = "1"
        self._usual_env = dict(self.env)
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.kill()
            process.communicate()

    def start(self, *arguments, module="webmine", env=None):
        return self._start([sys.executable, "-m", module, *map(str, arguments)], env)

    def _start(self, command, env=None):
        process = subprocess.Popen(
            command,
            cwd=self.folder,
            env=os.environ | self.env | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self._started.append(process)
        return process

    def run(self, *arguments, expect=0, stdin="", **options):
        words = list(map(str, arguments))
        if options == {"module": "scrapy"} and self.env == self._usual_env:
            result = self._finish(self._start([*forked_command("scrapy"), *words]), stdin)
        elif options or self.env != self._usual_env or words[:1] == ["services"]:
            result = self._finish(self.start(*words, **options), stdin)
        elif CRAWLING.intersection(words[:1]):
            result = self._finish(self._start([*forked_command(), *words]), stdin)
        else:
            result = run_in_process(words, self.folder or Path.cwd(), self.env, stdin)
        status, stdout, stderr = result
        assert expect in (None, status), f"exit {status}\n{stderr}"
        assert expect is None or "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def _finish(self, process, stdin):
        stdout, stderr = process.communicate(stdin)
        self._started.remove(process)
        return process.returncode, stdout, stderr

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def crawl(self, *arguments, **options):
        """Crawl with no pause and no index."""
        return self.run("crawl", "--delay", 0, "--no-index", *arguments, **options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result
