"""URLs and links of sites that are not written in Latin letters."""

import pytest

from webmine.config import Config
from webmine.report.labels import readable_url
from webmine.urls.actions import is_labelled_action, reject_actions
from webmine.urls.fingerprints import own_figures, text_fingerprint
from webmine.urls.normalize import resolve
from webmine.urls.rules import UrlRules
from webmine.urls.wildcards import UrlPatterns

SITE = "http://example.org"


@pytest.mark.parametrize("path", ["/архив/a", "/%d0%b0%d1%80%d1%85%d0%b8%d0%b2/a", "/cafe\u0301/"])
def test_a_pattern_is_written_as_the_address_bar_shows_the_url(path):
    patterns, url = ["/архив/", "/caf\u00e9/"], resolve(SITE + path)
    assert UrlRules(Config({"exclude": patterns})).rejection(url)
    assert not UrlRules(Config({"include": patterns})).rejection(url)


@pytest.mark.parametrize("pattern", ["^(?!.*/архив)", "/docs/(?!архив)", "^[^а-я]*$"])
def test_a_pattern_may_rule_such_letters_out(pattern):
    rules = UrlRules(Config({"include": [pattern]}))
    assert rules.rejection(resolve(f"{SITE}/docs/архив"))
    assert not rules.rejection(f"{SITE}/docs/a")


@pytest.mark.parametrize("path", ["/архив", "/я"])
def test_a_pattern_may_have_both_letters_and_escapes(path):
    assert UrlRules(Config({"exclude": ["/(архив|%D1%8F)"]})).rejection(resolve(SITE + path))


def test_a_pattern_in_ascii_still_sees_the_escapes():
    assert UrlRules(Config({"include": ["^[^%]*$"]})).rejection(resolve(f"{SITE}/архив"))


def test_an_editors_pattern_names_a_file_from_macos():
    assert resolve("file:///cafe\u0301/a") in UrlPatterns(["file:///caf\u00e9/*"])


@pytest.mark.parametrize("address", ["www.пример.рф:8080/a", "münchen.de/xn--p1ai", "例え.jp/"])
def test_a_host_is_shown_in_its_own_letters(address):
    assert readable_url(resolve(f"http://{address}")) == address


@pytest.mark.parametrize("host", ["p\u0430ypal.com", "\u0441\u043e\u0440\u0443.com"])
def test_a_host_that_could_pass_for_another_stays_in_punycode(host):
    assert readable_url(resolve(f"http://{host}/")).startswith("xn--")


def test_a_files_path_is_shown_as_its_owner_typed_it():
    assert readable_url("file:///R%26D%20%28%D1%8F%29/") == "file:///R&D (я)/"


def test_escapes_of_a_legacy_encoding_are_shown_as_they_are():
    assert readable_url(f"{SITE}/%D1%8F%20a?tag=%EC%E8%F0") == "example.org/я a?tag=%EC%E8%F0"


@pytest.mark.parametrize("label", ["Выход", "注销", "Çıkış Yap", "تسجيل الخروج", "削除", "Удалить"])
def test_a_link_that_acts_is_known_by_its_text(label):
    assert is_labelled_action(f"{SITE}/item.php?id=2&a=x", [label])
    assert not is_labelled_action(f"{SITE}/item.php?id=2&a=x", [f"{label} 2024"])


@pytest.mark.parametrize(
    ("path", "label"),
    [
        *(("/out.php", "Выход"), ("/?a=out", "Sair (maria)"), ("/user/loginout.html", "退出")),
        *(("/?exit=1", "Выйти из личного кабинета"), ("/a.php?id=2", "SİL")),
        *(("/out.php?uid=5", "Выход"), ("/out?t=1700000000", "退出"), ("/exit/5", "Salir")),
        *(("/wiki/index.php?do=out", "Выход"), ("/wiki/exit.php", "Выход")),
    ],
)
def test_such_a_link_may_have_any_address(path, label):
    assert is_labelled_action(SITE + path, [label])


@pytest.mark.parametrize("label", ["ESCI", "注销", "Выйти из Vim", "SIL"])
@pytest.mark.parametrize("path", ["/help/7", "/view.php?id=7", "/?p=7", "/wiki/Exit"])
def test_a_page_may_be_about_such_a_word(path, label):
    assert not is_labelled_action(SITE + path, [label])


def test_a_word_for_exit_in_a_path_logs_nobody_out():
    assert reject_actions(resolve(f"{SITE}/метро/выход")) is True
    assert reject_actions(resolve(f"{SITE}/oturumu-kapat")) is not True


@pytest.mark.parametrize("years", [("٢٠٢٦", "٢٠٢٧"), ("२०२६", "२०२७"), ("2569", "2570")])
def test_a_calendars_year_is_not_its_own_text(years):
    pages = [(f"{SITE}/cal?y={2026 + at}", f"تقويم {year}") for at, year in enumerate(years)]
    assert len({text_fingerprint(*page) for page in pages}) == 1
    assert [own_figures(*page) for page in pages] == [[], []]
