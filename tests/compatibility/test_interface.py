"""All that a release offered to programs is still there. scripts/record_interface.py records it."""

import pkgutil
from pathlib import Path

import pytest

from scripts.record_interface import declared, observed

RECORDED = {
    fact for file in Path(__file__).parent.glob("*.txt") for fact in file.read_text().splitlines()
}
COMPONENTS = {fact for fact in RECORDED if fact.startswith("component ")}
# Crawls made with a Nutch configuration name these in their saved settings.
SAVED_PATHS = [
    "webmine.nutch.filters.NutchFilter",
    "webmine.nutch.normalizer.NutchNormalizer",
    "webmine.urls.stock.drop_session_ids",
]


def test_no_command_flag_setting_key_route_or_name_is_gone(webmine, name, tmp_path):
    today = declared() | observed(lambda *words: webmine.run(*words).stdout, name, tmp_path)
    gone = sorted(RECORDED - COMPONENTS - today)
    assert RECORDED
    assert not gone, "\n".join(["These are gone:", *gone])


@pytest.mark.parametrize("path", sorted(fact.split()[1] for fact in COMPONENTS) + SAVED_PATHS)
def test_a_component_path_still_loads(path):
    assert pkgutil.resolve_name(path)
