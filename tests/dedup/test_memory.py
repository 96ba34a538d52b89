from tests.support.site import prose
from webmine.dedup.memory import NearDuplicateIndex

ARTICLE = prose("article", 400)


def test_the_first_text_is_kept_until_its_url_brings_another():
    index = NearDuplicateIndex(0.9)
    assert index.add("a", ARTICLE) is None
    assert index.add("a", ARTICLE) is None
    assert index.add("b", f"{ARTICLE} Printed on 2026-03-04") == "a"
    assert index.add("a", prose("rewritten", 400)) is None
    assert index.add("c", ARTICLE) is None
    assert [index.add(url, "") for url in "de"] == [None, None]
