import json

import pytest

from tests.support.languages import TEXTS
from tests.support.site import html


@pytest.mark.slow
def test_the_letters_model_labels_a_crawl_and_steers_it_with_hints(webmine, serve):
    routes = {"/": html("Home", "/en/", "/es/", "/de/", text=TEXTS["en"])}
    for code in ("en", "es", "de"):
        paths = [f"/{code}-page{number}" for number in range(4)]
        routes[f"/{code}/"] = html(code, *paths, text=TEXTS[code])
        routes |= {path: html(path, text=TEXTS[code]) for path in paths}
    site = serve(routes)
    focus = ("--strategy", "language", "--language", "de", "--hints")
    limits = ("--max-pages", 6, "--delay", 0.001)
    webmine.crawl(site.url(), *focus, *limits, "-s", "LANGUAGE_MODEL=letters")
    rows = [json.loads(line) for line in webmine.run("export", "pages").stdout.splitlines()]
    assert sorted(row["language"] for row in rows) == ["de"] * 5 + ["en"]
    (own,) = webmine.json("language", "--model", "letters", site.url("/de/"))
    german = {row["language_confidence"] for row in rows if row["language"] == "de"}
    assert german == {own["confidence"]}
