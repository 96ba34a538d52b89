"""A flag or setting that has no effect says so."""

import pytest

from tests.support.site import html

pytestmark = pytest.mark.slow


def test_an_empty_home_is_said_to_be_the_default_one(webmine, tmp_path):
    elsewhere = {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
    done = webmine.run("check-url", "http://127.0.0.1/", "-sHOME=", env=elsewhere, expect=None)
    assert "the default home is used" in done.stderr


def test_hints_need_the_language_strategy(webmine, serve):
    url = serve({"/": html("home")}).url()
    assert webmine.crawl(url, "--hints").stderr.count("--hints has no effect") == 1
    focused = ("--strategy", "language", "--language", "de")
    assert "--hints" not in webmine.run("inject", url, "--hints", *focused).stderr


def test_a_format_beats_json(webmine, serve):
    webmine.run("inject", serve({}).url())
    done = webmine.run("readdb", "--format", "csv", "--json")
    assert done.stdout == webmine.run("readdb", "--format", "csv").stdout
    assert "--json is ignored" in done.stderr


@pytest.mark.parametrize("output", ["corpus.jsonl", "corpus/"])
def test_a_dash_sends_the_card_to_stdout(webmine, serve, tmp_path, output):
    webmine.crawl(serve({"/": html("home")}).url())
    command = ("export", "corpus", "--keep", "all", "-o", output, "--card", "-")
    assert webmine.run(*command).stdout.startswith("# Data card")
    assert not (tmp_path / "-").exists()
    webmine.run(*command, "--json", expect=2)
