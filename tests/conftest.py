import os
import shutil
import signal
import tempfile
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, settings

from tests.support.commands import Webmine
from tests.support.site import Site
from webmine.config import Config

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure(config):
    """Give the run a home of its own. Parallel workers inherit it, and so share its servers."""
    if hasattr(config, "workerinput"):
        return
    # `./check &` ignores SIGINT, and the commands that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in [name for name in os.environ if name.startswith("WEBMINE_")]:
        del os.environ[name]
    # Scrapy's cookies middleware would download the public suffix list.
    os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""
    home = os.environ["WEBMINE_HOME"] = tempfile.mkdtemp(prefix="webmine-tests-")
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    config.add_cleanup(lambda: Webmine("default").run("services", "stop", expect=None))


def pytest_collection_modifyitems(items):
    """Start with the files that have long tests, so that parallel workers end together."""
    marks = {"cluster", "jvm", "scrapyd", "slow", "browser"}
    long = {item.path for item in items if marks & {mark.name for mark in item.iter_markers()}}
    items.sort(key=lambda item: item.path not in long)


@pytest.fixture
def name():
    """A crawl name that no other test uses."""
    return f"t{uuid4().hex[:12]}"


@pytest.fixture
def config(name):
    return Config.load({"WEBMINE_CRAWL": name})


@pytest.fixture
def db(config):
    from webmine.store.database import drop_database, open_database

    database = open_database(config, create=True)
    yield database
    drop_database(database)


@pytest.fixture
def webmine(name, tmp_path):
    """Runs the real command, on this test's crawl, in this test's folder."""
    with Webmine(name, tmp_path) as command:
        yield command


@pytest.fixture
def serve():
    """Starts loopback web servers: ``serve({"/": "<p>Hello"})``."""
    sites = []

    def start(routes, **options):
        sites.append(Site(routes, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public evaluation sets are not beside this checkout")
    return folder
