"""The terms that a page defines, as the tools for references mark them."""

import pytest

from tests.parse.test_main_text import ARTICLE
from tests.support.documents import parse


@pytest.mark.parametrize(
    ("identifier", "text", "terms"),
    [
        ("os.path.join", "os.path.<b>join</b>(path, *paths)", ["join"]),
        ("tide.Gauge.height_in_feet", "property height_in_feet", ["height_in_feet"]),
        ("index-plot_005foptions-1", "Function: plot_options (list)", ["plot_options"]),
        ("term-spring-tide", "Spring tide", ["Spring tide"]),
        ("cmdoption-dry-run", "-n, --dry-run", ["dry-run"]),
        ("GUC-WORK-MEM", "work_mem (integer)", ["work_mem"]),
        ("tide.at", "static at(time)", ["at"]),
        ("term-UTF-8", "UTF-8", ["UTF-8"]),
        ("term-Node.js", "Node.js", ["Node.js"]),
        ("term-HTTP-2", "HTTP/2", ["HTTP/2"]),
        ("id5", "[1]", []),
        ("visit", "<a href=functions/visit.html>visit</a>", []),
        ("", "Returns", []),
    ],
)
def test_a_term_is_what_its_id_ends_with(identifier, text, terms):
    entry = f"<dl><dt id='{identifier}'>{text}<dd><p>What it does.</dl>"
    assert parse(f"<main>{ARTICLE}{entry}{entry}</main>").defined_terms == terms


def test_a_menu_defines_nothing():
    menu = "<nav><dl><dt id=about>About<dd><a href=/us>Us</a></dl></nav>"
    assert parse(f"{menu}<main>{ARTICLE}</main>").defined_terms == []
