import pytest

from benchmarks.soak import soak
from webmine.config import Config
from webmine.servers import local_servers


@pytest.mark.slow
def test_after_random_kills_a_crawl_equals_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setenv("WEBMINE_HOME", str(tmp_path / "home"))
    config = Config.load()
    try:
        _, trials = soak(config, kills=4, seed=1, pages=150)
    finally:
        for server in local_servers(config):
            server.stop()
    assert trials == {name: [] for name in trials}
