"""Runs each page's ``sh`` blocks in order, with the demo site in the place of example.org."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from scripts.write_references import DOCS
from tests.support.fork_server import forked_command
from webmine.demo import serve_site

pytestmark = pytest.mark.slow

# The second is where the tutorial has its reader serve the demo site.
SITE = re.compile(r"https://example\.org/|http://127\.0\.0\.1:8000/")
BLOCKS = {
    path.name: blocks
    for path in [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
    if (blocks := re.findall(r"^```sh\n(.*?)^```", path.read_text(), re.M | re.S))
}


@pytest.fixture(scope="module")
def shell():
    """The examples use fixed crawl names, so they get a home of their own."""
    with TemporaryDirectory(prefix="webmine-docs-") as home, serve_site() as site:
        environment = os.environ | {
            "WEBMINE_HOME": home,
            "WEBMINE_DELAY": "0",
            "SCRAPY_SETTINGS_MODULE": "webmine.settings",
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        }

        def run(script, folder=home):
            script = SITE.sub(site, script).replace("./run ", "webmine ")
            options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
            done = subprocess.run(["bash", "-exc", script], cwd=folder, env=environment, **options)
            assert done.returncode == 0, done.stderr
            assert "Traceback" not in done.stderr, done.stderr

        try:
            run("webmine crawl https://example.org/")
            yield run
        finally:
            run("webmine services stop")


@pytest.mark.parametrize("page", BLOCKS)
def test_the_commands_run(shell, tmp_path, page):
    for folder in ("settings", "seeds"):
        (tmp_path / folder).symlink_to(DOCS.parent / folder)
    # The README's examples run the installed command itself.
    forked = f'webmine() {{ {shlex.join(forked_command())} "$@"; }}\n'
    shell(("" if page == "README.md" else forked) + "".join(BLOCKS[page]), tmp_path)
