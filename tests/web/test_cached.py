"""The marks in a cached copy, reached as a visitor reaches it."""

import html
import re

import pytest

from tests.support.indexes import indexed, page
from webmine.steps import editing
from webmine.store.database import open_database
from webmine.web import create_app


@pytest.mark.parametrize("front", ["search", "opensearch"])
@pytest.mark.parametrize(("query", "mark"), [("mensas", "canteen"), ("lighthuose", "lighthouse")])
def test_a_copy_marks_the_word_that_found_the_page(front, query, mark):
    with indexed([page("a", "The canteen is by the lighthouse.")]) as config:
        editing.add_synonyms(open_database(config), ["mensa, canteen"])
        client = create_app(config).test_client()
        results = client.get(f"/{front}?match=auto&q={query}").text
        link = html.unescape(re.search(r'cached\?[^"<]*', results)[0])
        assert re.findall("<mark>(.*?)<", client.get(f"/{link}").text) == [mark]
