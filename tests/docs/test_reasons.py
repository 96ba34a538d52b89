"""The table of reasons holds what the code can store, and nothing else."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
RAISED = re.compile(r"""(?:Fault|FetchError|ParseError|\bfault=)\(\s*(?:"([a-z-]+)"|([A-Z_]+)\b)""")
CONSTANT = re.compile(r'^([A-Z_]+) = "([a-z-]+)"$', re.M)
# This module fetches outside any crawl, so its faults are never stored.
SOURCE = "".join(p.read_text() for p in ROOT.glob("webmine/**/*.py") if p.name != "fetch_one.py")
CELLS = re.findall(r"^\| (`.*?) \|", (ROOT / "docs" / "reasons.md").read_text(), re.M)
LISTED = set(re.findall(r"`(.*?)`", "".join(CELLS)))


def test_every_raised_reason_is_listed():
    constants = dict(CONSTANT.findall(SOURCE))
    raised = {literal or constants[name] for literal, name in RAISED.findall(SOURCE)}
    assert len(raised) > 20
    assert raised - LISTED == set()


def test_every_listed_reason_is_in_the_code():
    assert [reason for reason in LISTED if f'"{reason}"' not in SOURCE] == []
