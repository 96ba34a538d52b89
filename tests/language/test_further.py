"""Languages beyond langdetect's, texts in none, and a user's model."""

import ast
import json
from collections import Counter

import numpy as np
import pytest
from py3langid.langid import visit_counts

from tests.support.languages import TEXTS
from tests.support.site import html
from webmine.errors import UsageError
from webmine.language import hinted_confidence, language_model
from webmine.language.langid import langid_table
from webmine.models import Link

FURTHER = {
    "sr": "Библиотека је отворена сваког дана осим недеље. Читаоци могу да позајме три књиге и "
    "морају да их врате у року од месец дана. Деца која још не иду у школу не плаћају чланарину.",
    "eu": "Liburutegia egunero dago zabalik, igandeetan izan ezik. Irakurleek hiru liburu har "
    "ditzakete maileguan, eta hilabeteko epean itzuli behar dituzte.",
    "gl": "A biblioteca está aberta todos os días agás o domingo. Os lectores poden levar tres "
    "libros e teñen que devolvelos nun mes. As crianzas que aínda non van á escola non pagan.",
    "is": "Bókasafnið er opið alla daga nema sunnudaga. Lesendur mega fá þrjár bækur að láni og "
    "þurfa að skila þeim innan mánaðar.",
    "be": "Бібліятэка адчынена кожны дзень, акрамя нядзелі. Чытачы могуць узяць тры кнігі і "
    "павінны вярнуць іх на працягу месяца.",
    "ka": "ბიბლიოთეკა ღიაა ყოველდღე, კვირის გარდა. მკითხველს შეუძლია სამი წიგნის წაღება.",
    "gu": "પુસ્તકાલય રવિવાર સિવાય દરરોજ ખુલ્લું રહે છે. "
    "વાચકો ત્રણ પુસ્તકો લઈ શકે છે અને એક મહિનામાં પરત કરવા પડે છે.",
}
UNKNOWN = {
    "Hawaiian": "Ua hāmama ka hale waihona puke i nā lā a pau, koe ka Lāpule. Hiki i nā mea "
    "heluhelu ke ʻaiʻē i ʻekolu puke, a pono lākou e hoʻihoʻi mai i loko o hoʻokahi mahina. "
    "ʻAʻole uku nā keiki liʻiliʻi i hele ʻole i ke kula.",
    "Tigrinya": "ቤት ንባብ ኣብ ኩሉ መዓልቲ ክፉት እዩ። ኣንበብቲ ሰለስተ መጽሓፍቲ ክወስዱ ይኽእሉ እዮም።",
    "Yiddish": "די ביבליאָטעק איז אָפֿן יעדן טאָג אַחוץ זונטיק. די לייענער קענען נעמען דרײַ ביכער און "
    "דאַרפֿן זיי אומקערן אין אַ חודש.",
}
NAMES = ["annual-report.pdf", "backup_final.tar.gz", "notes.txt", "libgtk_3.24_amd64.deb"]


def identify(text):
    return language_model("profiles").identify(text)


@pytest.mark.parametrize("language", FURTHER)
def test_the_default_model_labels_further_languages(language):
    guess = identify(FURTHER[language])
    assert (guess.language, guess.confidence > 0.6) == (language, True)


@pytest.mark.parametrize("language", UNKNOWN)
def test_an_unknown_language_gets_no_confident_label(language):
    assert identify(UNKNOWN[language]).confidence < 0.5
    assert identify("\n".join([UNKNOWN[language]] * 20)).confidence < 0.5


def test_a_further_language_gets_its_share_of_a_mixed_text():
    guess = identify("\n".join([FURTHER["eu"]] * 14 + [TEXTS["en"]] * 6))
    assert guess.language == "eu"
    assert 0.15 < guess.confidence_for("en") < 0.5


def test_every_listed_language_has_a_model():
    model = language_model("profiles")
    assert len(set(model.languages)) == len(model.languages) >= 130
    assert set(model._language_of_langid) - {-1} == set(range(len(model.languages)))


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("Index of /pub\nName Last modified Size\nParent Directory -", "{} 2023-05-17 09:15 {}K"),
        ("Directory listing for /", "{}"),
        ("Index of /\n../", "photos/\nreports/"),
        ("Sheet1\nYear Total Mean", "Row 0.{1} 1{1}7 NA EUR"),
    ],
)
@pytest.mark.parametrize("rows", [12, 200])
def test_listings_and_sheets_of_numbers_are_undetermined(head, row, rows):
    lines = [row.format(NAMES[number % 4], 100 + number) for number in range(rows)]
    assert identify("\n".join([head, *lines])).language == "und"


def test_an_article_with_a_table_of_numbers_keeps_its_language():
    table = [f"{year} 1{year}.5 {year % 97} 0.{year}" for year in range(1950, 2020)]
    guess = identify("\n".join([*[TEXTS["de"]] * 8, *table]))
    assert (guess.language, guess.confidence > 0.9) == ("de", True)


def test_all_places_at_once_find_the_ngrams_that_py3langid_finds():
    table = langid_table()
    for text in FURTHER.values():
        arrays = (table.moves, table.move_starts, table.rows)
        expected = visit_counts(*map(memoryview, arrays), f" {text[:150]} ".encode())
        rows = table.score([text[:150]]).rows
        assert Counter(rows[rows >= 0].tolist()) == expected


@pytest.mark.slow
def test_a_damaged_cache_is_unpacked_again(tmp_path):
    scores = langid_table.__wrapped__(tmp_path).scores
    next(tmp_path.glob("*/scores.npy")).write_bytes(b"\x93NUMPY")
    assert np.array_equal(langid_table.__wrapped__(tmp_path).scores, scores)


def test_hints_know_a_further_code_only_when_it_is_wanted():
    link = Link("http://a.test/eu/page")
    assert hinted_confidence(link, "eu", 0.5) > 0.8
    assert hinted_confidence(link, "de", 0.5) == 0.5
    assert hinted_confidence(Link("http://a.test/x", hreflang="sr-Latn-RS"), "sr", 0.5) > 0.8
    assert hinted_confidence(Link("http://a.test/x", ("Српски",)), "sr", 0.5) > 0.7


def test_a_crawl_focuses_on_a_further_language_without_further_flags(webmine, serve):
    texts = {"ru": TEXTS["ru"], "sr": FURTHER["sr"]}
    routes = {"/": html("Home", "/ru", "/sr", text=TEXTS["en"])}
    for code, text in texts.items():
        paths = [f"/{code}-page{number}" for number in range(4)]
        routes[f"/{code}"] = html(code, *paths, text=text)
        routes |= {path: html(path, text=text) for path in paths}
    focus = ("--strategy", "language", "--language", "sr", "--max-pages", 7, "--delay", 0.001)
    webmine.crawl(serve(routes).url(), *focus)
    rows = map(json.loads, webmine.run("export", "pages").stdout.splitlines())
    assert Counter(row["language"] for row in rows)["sr"] == 5


def answer(text):
    """The model of the tests below: a text that starts with "=" spells out its answer."""
    return ast.literal_eval(text[1:]) if text.startswith("=") else "en"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("='HAW'", ("haw", 1)),
        ("=('pt-BR', 0.8)", ("pt", 0.8)),
        ("={'zh-cn': 0.4, 'zh-tw': 0.3, 'ja': 0.2}", ("zh", 0.7)),
        ("=None", ("und", 0)),
        ("=('en', -68.5)", ("und", 0)),
        ("=1 / 0", ("und", 0)),
    ],
)
def test_a_users_function_is_a_model(text, expected):
    assert language_model("tests.language.test_further:answer").identify(text)[:2] == expected


@pytest.mark.parametrize(
    ("name", "cause"),
    [("profile", "profiles, letters"), ("no.such", "cannot be loaded"), ("builtins.len", "trial")],
)
def test_a_model_that_cannot_work_is_refused(name, cause):
    with pytest.raises(UsageError, match=cause):
        language_model(name)
