import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.support.indexes import page
from webmine.search.analysis import Analyzer
from webmine.search.terms import Field
from webmine.search.words import WORD, find_words, split_words
from webmine.store.index_pages import PageStamp

texts = st.text("cC1é図ก한ー +#.-_'“\n\xa0\u0301\u00ad\u200d½ж", max_size=20)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a\tb\xa0c<d>e_f", [*"abcdef"]),
        ("Ko\u0308ln Sil\u00adbe ŁÓDŹ İzmir", ["koln", "silbe", "lodz", "izmir"]),
        ("мой ёж", ["мой", "еж"]),
        ("Debian図書 ｶ", ["debian", "図", "書", "カ"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
    ],
)
def test_splitting_and_folding(text, words):
    assert split_words(text) == words


@given(texts)
@example("\u00ad-\u0301 Wi-Fi")
def test_the_quick_ways_find_the_same_words(text):
    assert find_words(text) == WORD.findall(text)
    document = Analyzer().analyze(page("a", text), PageStamp(bytes(16), b"", 1), {})
    assert document.lengths[Field.BODY] == len(WORD.findall(text))
    assert len("".join(document.columns.get("body_words", [])).split()) == len(WORD.findall(text))
