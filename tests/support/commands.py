"""Runs webmine as a user does: in a process of its own."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path


class Webmine:
    def __init__(self, name, folder=None):
        self.name = name
        self.folder = folder
        # Settings may name plug-ins that live among the tests.
        self.env = {"WEBMINE_CRAWL": name, "PYTHONPATH": str(Path(__file__).parents[2])}
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.kill()
            process.communicate()

    def start(self, *arguments, module="webmine", env=None):
        process = subprocess.Popen(
            [sys.executable, "-m", module, *map(str, arguments)],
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
        process = self.start(*arguments, **options)
        stdout, stderr = process.communicate(stdin)
        self._started.remove(process)
        assert expect in (None, process.returncode), f"exit {process.returncode}\n{stderr}"
        assert expect is None or "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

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
