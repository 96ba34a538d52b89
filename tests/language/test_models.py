import json
import random
import subprocess
import sys
import unicodedata
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.languages import TEXTS
from webmine.language import language_model
from webmine.language.letters import LetterModel
from webmine.language.profiles import profile_table

THREE = ("de", "en", "es")
# As `python -m benchmarks.languages` measures it, which takes too long to repeat here.
LANGDETECT_PERCENT = 98.11


def identify(text, model="profiles"):
    return language_model(model).identify(text)


@pytest.mark.parametrize("language", TEXTS)
def test_a_paragraph_is_labelled_in_any_case_and_unicode_form(language):
    text = TEXTS[language]
    guess = identify(text)
    assert (guess.language, guess.confidence > 0.7) == (language, True)
    assert identify(text.upper()).language == language
    assert identify(unicodedata.normalize("NFD", text)).language == language


def test_capitals_read_like_small_letters():
    assert identify("THE LIBRARY IS CLOSED TODAY") == identify("the library is closed today")
    assert identify("THE LIBRARY IS CLOSED TODAY").language == "en"


@pytest.mark.parametrize("model", ["profiles", "letters"])
@pytest.mark.parametrize(
    "text", ["", "404", "Home", " \n\0", "12:30 ★ 2026-01-01 😀", "https://example.org/a/long/path"]
)
def test_too_little_evidence_is_undetermined(text, model):
    assert identify(text, model)[:2] == ("und", 0)


def test_a_list_of_checksums_is_undetermined():
    sums = (random.Random(seed).randbytes(32).hex() for seed in range(20))
    assert identify("\n".join(sums)).language == "und"


def test_han_without_hangul_is_never_korean():
    lines = ["圖書館開放時間與借閱規則說明", "圖書館閉館時間與還書規則說明"] * 10
    guess = identify("\n".join(lines))
    assert (guess.language, guess.confidence_for("ko")) == ("zh", 0)
    assert identify("工学部入学案内").language in ("und", "ja")


def test_commands_in_a_japanese_text_do_not_make_it_english():
    text = "設定を変更するには apt-get install --reinstall network-manager を実行してください。"
    assert identify(text).language == "ja"


def test_confidence_grows_with_evidence():
    text = TEXTS["de"]
    confidences = [identify(each).confidence for each in (text[:28], text[:62], text, text * 9)]
    assert confidences == sorted(set(confidences))


def test_confidence_follows_a_languages_share_of_the_text():
    def german(tenths):
        paragraphs = [TEXTS["de"]] * tenths + [TEXTS["en"]] * (10 - tenths)
        return identify("\n".join(paragraphs)).confidence_for("de-AT")

    assert [german(tenths) for tenths in (0, 3, 7, 10)] == pytest.approx([0, 0.3, 0.7, 1], abs=0.12)


def test_a_long_text_is_judged_by_more_than_its_start():
    assert identify("\n".join([TEXTS["en"]] * 80 + [TEXTS["de"]] * 400)).language == "de"


def test_threads_of_new_processes_agree():
    program = (
        "from concurrent.futures import ThreadPoolExecutor\n"
        "from webmine.language import language_model\n"
        "label = lambda _: repr(language_model('profiles').identify('Campus Info Portal'))\n"
        "print(*set(ThreadPoolExecutor(8).map(label, range(100))))"
    )
    runs = {subprocess.check_output([sys.executable, "-c", program], text=True) for _ in range(2)}
    assert runs == {f"{identify('Campus Info Portal')!r}\n"}


@given(st.lists(st.text() | st.sampled_from([*TEXTS.values(), "a@b.c", "://", "\ud800"])))
def test_any_text_gets_scores_that_add_up_to_at_most_one(parts):
    for model in ("profiles", "letters"):
        guess = identify("".join(parts), model)
        assert 0 <= guess.confidence <= sum(guess.scores.values()) <= 1.001


@pytest.mark.parametrize("text", ["https://example.org/", "a@b.cd", "x://y"])
def test_addresses_between_paragraphs_change_nothing(text):
    assert identify(f"{TEXTS['de']} {text}\n" * 30).language == "de"


@pytest.mark.slow
def test_a_damaged_cache_is_built_again(tmp_path):
    built = profile_table(tmp_path)
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:1000])
    assert np.array_equal(profile_table(tmp_path).scores, built.scores)
    assert file.stat().st_size > 1000


@pytest.mark.parametrize("features", ["both", "pairs", "letters"])
@pytest.mark.parametrize("language", THREE)
def test_letters_model_works_with_either_table(language, features):
    assert LetterModel(features).identify(TEXTS[language]).language == language


@pytest.mark.parametrize("separator", [" ", ", ", "\n", "', '"])
@pytest.mark.parametrize("language", THREE)
def test_letters_model_reads_a_list_of_letters_or_of_pairs(language, separator):
    words = [word.strip(".").lower() for word in TEXTS[language].split()]
    letters = sorted("".join(words))
    pairs = sorted(first + second for word in words for first, second in pairwise(word))
    for items in (letters, pairs):
        assert identify(separator.join(items), "letters").language == language


@pytest.mark.parametrize("language", ["ru", "ja", "ar"])
def test_letters_model_does_not_guess_at_other_scripts(language):
    assert identify(TEXTS[language], "letters").language == "und"


@pytest.fixture(scope="module")
def sentences(shared_data):
    lines = (shared_data / "langid" / "sentences.jsonl").read_bytes().splitlines()
    return [json.loads(line) for line in lines]


def test_profiles_is_within_three_tenths_of_a_point_of_langdetect(sentences):
    right = sum(identify(row["text"]).language == row["lang"] for row in sentences)
    assert 100 * right / len(sentences) >= LANGDETECT_PERCENT - 0.3


def test_letters_is_97_percent_right(sentences):
    rows = [row for row in sentences if row["lang"] in THREE]
    right = sum(identify(row["text"], "letters").language == row["lang"] for row in rows)
    assert right / len(rows) >= 0.97


def test_a_label_that_each_product_repeats_makes_no_guess_surer():
    identify = language_model("profiles").identify
    item = "\nIn stock\nAdd to basket"
    assert identify(f"Rope{item * 8}") == identify(f"Rope{item}")
