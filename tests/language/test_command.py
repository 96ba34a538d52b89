import pytest

from tests.support.languages import TEXTS
from tests.support.site import redirect
from webmine.handlers.headers import basic_authorization

MENU = "".join(
    f'<li><a href="/{number}/">Read this page in another language, number {number}</a>'
    for number in range(40)
)
PAGE = (
    f'<!doctype html><html lang="en"><title>News</title><nav><ul>{MENU}</ul></nav>'
    f"<article><p>{TEXTS['de']}</p></article>"
)


def test_standard_input_gets_a_language_and_a_confidence(webmine):
    language, confidence = webmine.run("language", "-", stdin=TEXTS["es"]).stdout.split()
    assert language == "es"
    assert 0.8 < float(confidence) < 1


def test_files_and_urls_are_judged_by_their_main_text(webmine, tmp_path, serve):
    site = serve({"/": redirect("/news"), "/news": PAGE})
    files = {
        "page.html": PAGE.encode(),
        "no-suffix": PAGE.encode(),
        "notepad.txt": TEXTS["ru"].encode("utf-16"),
        "old.txt": TEXTS["de"].encode("cp1252"),
        "sjis.txt": TEXTS["ja"].encode("shift_jis"),
        "empty.txt": b"",
    }
    for name, body in files.items():
        (tmp_path / name).write_bytes(body)
    found = webmine.json("language", f"http://me:secret@{site.host}/", *files)
    assert [each["input"] for each in found] == [site.url(), *files]
    assert site.log[-1].headers["Authorization"] == basic_authorization("me:secret")
    assert [each["language"] for each in found] == ["de", "de", "de", "ru", "de", "ja", "und"]


def test_a_challenge_is_answered_in_order(webmine, tmp_path):
    (tmp_path / "texts").mkdir()
    for number, language in ((10, "es"), (2, "en"), (1, "de")):
        (tmp_path / "texts" / f"{number}.txt").write_text(TEXTS[language])
    answers = tmp_path / "challenge.txt"
    answers.write_text("1 en\n")
    webmine.run("language", "--model", "letters", "--challenge", answers, "texts", "texts/2.txt")
    assert answers.read_text() == "1 de\n2 en\n3 es\n4 en\n"


def test_a_challenge_may_list_its_inputs(webmine, tmp_path):
    (tmp_path / "task").mkdir()
    (tmp_path / "task" / "page.html").write_text(PAGE)
    lines = [TEXTS["es"] * 9, "", "2 page.html ", "404", TEXTS["ja"]]
    (tmp_path / "task" / "list.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    done = webmine.run("language", "--challenge", "task/list.txt")
    assert done.stdout == "1 es\n2 de\n3 und\n4 ja\n"


def test_answers_never_replace_a_text(webmine, tmp_path):
    (tmp_path / "1.txt").write_text(TEXTS["de"])
    (tmp_path / "2.txt").write_text(TEXTS["en"])
    done = webmine.run("language", "--challenge", "1.txt", "2.txt", expect=2)
    assert "would overwrite 1.txt" in done.stderr
    assert (tmp_path / "1.txt").read_text() == TEXTS["de"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [([], "nothing to label"), (["gone.txt"], "No such file"), (["--model", "x", "-"], "letters")],
)
def test_a_wrong_call_gets_one_line(webmine, arguments, cause):
    (line,) = webmine.run("language", *arguments, expect=2).stderr.splitlines()
    assert cause in line


@pytest.mark.parametrize(
    ("reply", "cause"),
    [(None, "status 404"), (redirect("/"), "redirects")],
)
def test_a_url_that_cannot_be_read_gets_one_line(webmine, serve, reply, cause):
    (line,) = webmine.run("language", serve({"/": reply}).url(), expect=1).stderr.splitlines()
    assert cause in line
