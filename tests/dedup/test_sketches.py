import random
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.duplicates import chain
from tests.support.languages import TEXTS
from tests.support.site import prose
from webmine.dedup.lsh import BandIndex, LshParams
from webmine.dedup.minhash import Sketch, sketch
from webmine.dedup.review import differences
from webmine.dedup.shingles import jaccard, shingles
from webmine.errors import UsageError


def read(text):
    return Sketch.read(sketch(text))


def found(first, second, rule):
    index = BandIndex(rule)
    index.add("first", read(first), rule.bands(read(first)))
    return list(index.matches(read(second), rule.bands(read(second)))) == ["first"]


@given(st.lists(st.sampled_from(["a", "b", "ab", "ba", "größe", "12", "ключ"]), min_size=4))
def test_shingles_are_the_distinct_runs_of_four_words(words):
    runs = {tuple(words[at : at + 4]) for at in range(len(words) - 3)}
    assert len(shingles(" ".join(words))) == len(runs)


def test_case_punctuation_and_unicode_form_do_not_count():
    other = unicodedata.normalize("NFD", TEXTS["de"].upper().replace(" ", " –\n"))
    assert jaccard(shingles(TEXTS["de"]), shingles(other)) == 1


@pytest.mark.parametrize("text", ["", " \n", "— · —"])
def test_a_text_without_words_has_no_sketch(text):
    assert sketch(text) is None


@given(st.text(st.characters()), st.text())
def test_any_two_texts_can_be_compared(first, second):
    ours, theirs = read(f"a {first}"), read(f"{second} b")
    assert ours.similarity(ours) == 1
    assert 0 <= ours.similarity(theirs) == pytest.approx(theirs.similarity(ours))


@pytest.mark.parametrize("words", [60, 500, 520, 20_000])
def test_the_estimate_is_close_to_the_exact_similarity(words):
    for share in (0.01, 0.05, 0.1, 0.3):
        first = prose(share, words)
        second = f"{first} {prose('more', int(words * share) + 1)}"[int(len(first) * share) :]
        exact = jaccard(shingles(first), shingles(second))
        assert read(first).similarity(read(second)) == pytest.approx(exact, abs=0.03)


@pytest.mark.parametrize("threshold", [0.3, 0.5, 0.7, 0.9])
def test_pairs_just_above_the_threshold_are_found_and_those_below_are_not(threshold):
    def pairs(similarity):
        for seed in range(40):
            words = prose(seed, 400).split()
            yield " ".join(words), " ".join(words[: int(400 * similarity)])

    assert sum(found(*pair, LshParams(threshold)) for pair in pairs(threshold + 0.04)) >= 39
    assert not any(found(*pair, LshParams(threshold)) for pair in pairs(threshold - 0.04))


@pytest.mark.parametrize("language", TEXTS)
@pytest.mark.parametrize(
    "stamps", [("2026-01-05 09:15:02", "2026-02-17 23:40:51"), ("5.1.2026 9:15", "17.2.2026 23:40")]
)
def test_a_timestamp_makes_no_difference_in_any_script(language, stamps):
    assert found(*(f"{TEXTS[language]}\n{stamp}" for stamp in stamps), LshParams())


@pytest.mark.parametrize("alphabet", [(0x4E00, 0x5000), (0xE01, 0xE2F), (0x3041, 0x3090)])
def test_an_advert_makes_no_difference_in_a_script_without_spaces(alphabet):
    def text(seed, length):
        return "".join(map(chr, random.Random(seed).choices(range(*alphabet), k=length)))

    article = text(0, 1000)
    assert found(article + text(1, 20), text(2, 20) + article, LshParams())
    assert not found(article, text(3, 1000), LshParams())


def test_timetables_differ_by_their_times():
    def timetable(minute):
        return " ".join(f"The ferry leaves at {hour}:{minute}" for hour in range(6, 20))

    assert not found(timetable(15), timetable(45), LshParams())


def test_the_exact_rule_takes_only_the_same_text():
    text = prose(1, 300)
    assert found(text, text, LshParams(exact=True))
    assert not found(text, f"{text}!", LshParams(exact=True))


@pytest.mark.parametrize("threshold", [0, 1.1, 90, float("nan")])
def test_a_threshold_out_of_range_is_refused(threshold):
    with pytest.raises(UsageError, match=r"from 0\.1 to 1"):
        LshParams(threshold)


def test_a_sketch_is_the_same_in_a_new_process_and_datasketch_stays_importable():
    program = (
        "import sys; from webmine.dedup.minhash import sketch\n"
        "print(sketch(sys.argv[1]).hex()); from datasketch import MinHashLSH"
    )
    (text,) = chain(1)
    printed = subprocess.check_output([sys.executable, "-c", program, text], text=True)
    assert printed.strip() == sketch(text).hex()


def test_differences_are_marked_by_word_and_in_unspaced_scripts_by_character():
    assert list(differences("open on\nMonday at nine", "open on Friday at nine")) == [
        (None, "open on"),
        ("kept", "Monday"),
        ("duplicate", "Friday"),
        (None, "at nine"),
    ]
    changed = [piece.text for piece in differences("月曜日は休館", "金曜日は休館") if piece.only_in]
    assert changed == ["月", "金"]
