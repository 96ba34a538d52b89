"""Visitors' queries, as the speakers of each language type them."""

import pytest

from tests.support.indexes import indexed, names, page
from webmine.search import Searcher
from webmine.search.stop_words import is_stop_word, stop_words


def search(language, texts, query, match="auto"):
    """Search pages that have no titles, and are named by their place among the *texts*."""
    with indexed([page(at, text, language=language) for at, text in enumerate(texts)]) as config:
        return Searcher(config).search(query, match)


@pytest.mark.parametrize(
    ("written", "language", "is_small"),
    [
        *(("The", "en", True), ("ＴＨＥ", "en", True), ("thé", "en", False), ("máy", "en", False)),
        *(("où", "fr", True), ("ou", "fr", True), ("sûr", "fr", False), ("the", "fr", False)),
        *(("İçin", "tr", True), ("NASIL", "tr", True), ("ΠΩΣ", "el", True), ("كه", "fa", True)),
    ],
)
def test_a_stop_word_may_lose_its_accents_but_not_gain_any(written, language, is_small):
    assert is_stop_word(written, stop_words(frozenset([language]))) == is_small


@pytest.mark.parametrize("match", ["auto", "any"])
def test_a_word_that_folds_to_an_english_stop_word_counts(match):
    hit = search("fr", ["Café vert.", "Un bon thé vert."], "thé vert", match).hits[0]
    assert [hit.snippet[slice(*span)] for span in hit.highlights] == ["thé", "vert"]


@pytest.mark.parametrize(
    ("language", "texts", "query"),
    [
        ("vi", ["Đèn sao.", "Đèn bàn."], "đèn sao bao nhiêu"),
        ("zh", ["申请问卷。", "申报考卷，卷卷，申申。"], "申请问卷"),
        ("de", ["Der Fahrplan gilt.", "Das Wetter."], "where is the Fahrplan"),
        ("de", ["Bilder drehen.", "Ich möchte ein Eis."], "ich möchte ein Bild drehen"),
        ("ar", ["الجدار الناري", "ما هو الطقس"], "ما هو الجدار الناري"),
        ("vi", ["Đăng nhập.", "Tôi muốn uống trà."], "tôi muốn đăng nhập"),
        ("zh", ["内核管理硬件。", "这是什么？"], "内核是什么"),
        ("fr", ["Un arrière-plan bleu.", "Le plan."], "l’arrière-plan?"),
        ("it", ["Acqua fredda.", "Dell'aria."], "dell'acqua"),
        ("vi", ["Trồng cây.", "Cài đặt."], "cây"),
        ("en", ["Read about الجدار here.", "Other."], "جدار"),
    ],
)
def test_a_query_finds_its_page_and_no_other_as_it_is(language, texts, query):
    results = search(language, texts, query)
    assert (names(results), results.notes) == (["0"], [])


@pytest.mark.parametrize(
    ("language", "text", "query", "searched"),
    [
        ("fr", "Ouvrez une image.", "l'imgae", "l'image"),
        ("ru", "Пипетка в GIMP.", "gbgtnrf gimp", "пипетка gimp"),
        ("ru", "Язык Script-Fu.", "ыскшзе-аг", "script-fu"),
    ],
)
def test_a_query_is_mended(language, text, query, searched):
    results = search(language, [text, "1 2 3"], query)
    assert (names(results), results.searched) == (["0"], searched)


@pytest.mark.parametrize(
    ("language", "word", "query"),
    [("fr", "Alignement", "l'alignement"), ("tr", "Bursa", "Bursa'da")],
)
def test_a_word_is_found_without_its_article_or_ending(language, word, query):
    texts = [f"{query} 1 2 3 4 5 6.", f"{word}, {word}."]
    assert names(search(language, texts, query)) == ["1", "0"]


def test_an_english_stop_word_counts_on_other_pages_only_if_a_good_one_has_it():
    titles = ["Bague en or", "Bague en argent", "Palettes", "Licence"]
    pages = [page(at, f"{each}.", title=each, language="fr") for at, each in enumerate(titles)]
    pages[3] = page(3, "What is free? Les palettes. " + "Du texte. " * 20, language="fr")
    with indexed(pages) as config:
        assert names(Searcher(config).search("bague or", "auto")) == ["0"]
        assert names(Searcher(config).search("what is palettes", "auto"))[0] == "2"


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        *(("colour", "colors"), ("center", "centres"), ("organise", "organizing")),
        *(("woman", "women"), ("mice", "mouse"), ("bought", "buying")),
    ],
)
def test_an_english_word_finds_its_other_forms_after_its_own(typed, shown):
    texts = [f"See {shown}.", f"See {typed}.", "See nothing."]
    assert names(search("en", texts, typed, "all")) == ["1", "0"]
    assert names(search("en", texts, f'"{typed}"', "all")) == ["1"]
    assert names(search("en", texts, f"see -{typed}", "all")) == ["0", "2"]


@pytest.mark.parametrize(
    ("typed", "shown"), [("customise", "customer"), ("built", "building"), ("four", "for")]
)
def test_another_word_is_not_taken_for_a_form(typed, shown):
    assert search("en", [f"See {shown}."], typed, "all").total == 0


@pytest.mark.parametrize(
    "query",
    [
        *("i don't know how to print checks", "hi, i want to print checks. thanks!"),
        *("print checks please lang:en", "cant print checks", "checks won’t print"),
    ],
)
def test_small_talk_is_not_required(query):
    texts = ["Print checks.", "Hi, I don't know, I want banks. Thanks, please. Won't."]
    results = search("en", texts, query)
    assert (names(results), results.notes) == (["0"], [])


@pytest.mark.parametrize("query", ["hi vis", "vis want", '"i want" vis', "thanks vis"])
def test_its_words_are_required_elsewhere(query):
    texts = ["Hi vis: I want one, thanks.", "Vis, a town.", *["Other."] * 3]
    assert names(search("en", texts, query))[0] == "0"


def test_small_talk_stays_where_a_good_page_has_it():
    titles = ["Looking for Alaska", "Alaska", "Other", "More"]
    with indexed([page(at, f"{each}.", title=each) for at, each in enumerate(titles)]) as config:
        assert names(Searcher(config).search("looking for alaska", "auto")) == ["0"]


def test_small_talk_goes_where_the_better_page_lacks_it():
    titles = ["Reset password", "I need to reset my password in Klingon", "A", "B"]
    with indexed([page(at, f"{each}.", title=each) for at, each in enumerate(titles)]) as config:
        assert names(Searcher(config).search("I need to reset my password", "auto"))[0] == "0"


@pytest.mark.parametrize(
    "query",
    ["пример", "https://пример.рф/мир", "пример.рф/мир", "http://xn--e1afmkfd.xn--p1ai/мир"],
)
def test_a_host_is_found_by_its_name_in_unicode(query):
    with indexed([page("xn--e1afmkfd.xn--p1ai/%D0%BC%D0%B8%D1%80", "Text.")]) as config:
        assert Searcher(config).search(query).total == 1


@pytest.mark.parametrize("query", ["http://пример.com/a", "xn--e1afmkfd.com", "url:xn--e1af*"])
def test_a_host_that_is_shown_in_punycode_is_found_by_both_names(query):
    with indexed([page("xn--e1afmkfd.com/a", "Text.")]) as config:
        assert Searcher(config).search(query).total == 1


def test_a_host_that_is_shown_in_unicode_is_found_by_its_punycode():
    with indexed([page("xn--mnchen-3ya.de/a", "Text.")]) as config:
        assert Searcher(config).search("xn--mnchen-3ya.de").total == 1


def test_a_pasted_part_of_an_address_is_decoded():
    with indexed([page("site.example/%D0%BC%D0%B8%D1%80", "Text.")]) as config:
        assert Searcher(config).search("url:%D0%BC%D0%B8%D1%80").total == 1


def test_a_russian_word_is_not_taken_for_punctuation():
    assert search("ru", ["Пункт d, пункт второй."], "вэб").total == 0


def test_a_name_with_an_apostrophe_stays_whole():
    assert names(search("pt", ["O'Neill chega.", "Neill sai."], "O'Neill")) == ["0"]


def test_a_completed_word_is_named_as_the_best_page_has_it():
    texts = ["Luminosité et contraste.", *(f"Contrôle {n}." for n in range(4))]
    [note] = search("fr", texts, "luminosité contr?").notes
    assert note.text.startswith("Showing results for luminosité contraste, and for other")
