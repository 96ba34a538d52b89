from datetime import UTC, datetime

import pytest

from tests.support.site import prose
from webmine.config import Config
from webmine.models import Fetch
from webmine.parse.error_pages import error_page
from webmine.parse.registry import Parsers

NOINDEX = '<meta name="robots" content="noindex,nofollow">'
MENU = (
    "<nav>" + "".join(f'<a href="/{word}">{word}</a> ' for word in prose(0, 30).split()) + "</nav>"
)


def reason(title, body, head="", url="https://example.org/a"):
    page = f"<!doctype html><title>{title}</title>{head}<body>{body}".encode()
    headers = [("Content-Type", "text/html; charset=utf-8")]
    fetch = Fetch(url, 200, datetime.now(UTC), headers, page)
    failure = error_page(fetch, Parsers(Config()).parse(fetch))
    return failure and failure.reason


def main(*paragraphs, heading=""):
    return (
        f"{MENU}<main><h1>{heading}</h1>{''.join(f'<p>{each}</p>' for each in paragraphs)}</main>"
    )


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Page not found", ""),
        ("", "Page not found"),
        ("Not Found", main("Page not found")),
        (
            "Not found",
            main(
                "Sorry, /a is not here. Try the search, or go back to the home page of the harbour."
            ),
        ),
        ("404", main(heading="404")),
        ("404 Not Found", main("The requested URL /a/b.html was not found on this server.")),
        ("Error 404 | Harbour", main("Try the search.")),
        ("Page not found – Harbour", main(prose(1))),
        ("Harbour", main("Try the search.", heading="Oops! That page can’t be found.")),
        ("Harbour", main("Sorry, the page you are looking for does not exist.")),
        ("Harbour", main("Sorry, we could not find the page /a. Go home.")),
        ("Nothing found", main("The page you requested could not be found.", prose(1, 150))),
        ("Seite nicht gefunden - Hafen", main("Bitte nutzen Sie die Suche.")),
        ("Erreur 404 : page introuvable", main("Retour à l’accueil")),
        ("Página no encontrada", main("Volver al inicio")),
        ("Страница не найдена", main("На главную")),
        ("ページが見つかりません｜港", main("トップへ")),
        ("404 - 页面不存在", main("返回首页")),
        ("الصفحة غير موجودة", main("الرئيسية")),
        ("عذراً، الصفحة غير موجودة", main("الرئيسية")),
        ("抱歉，您访问的页面不存在", main("返回首页")),
        ("Извините, такой страницы нет", main("На главную")),
        ("SAYFA BULUNAMADI", main("Ana sayfa")),
    ],
)
def test_a_soft_404_is_recognised(title, body):
    assert reason(title, body) == "soft-404"


@pytest.mark.parametrize(
    ("title", "body", "head"),
    [
        ("Just a moment...", '<script src="/challenge.js"></script>', NOINDEX),
        ("Just a moment...", "Enable JavaScript and cookies to continue", ""),
        ("Einen Moment…", "<script>window._cf_chl_opt={}</script>", ""),
        ("example.org", '<script src="https://ct.captcha-delivery.com/c.js"></script>', ""),
        ("Making sure you're not a bot!", '<script id="anubis_challenge">{}</script>', NOINDEX),
        ("Attention Required! | Shield", '<form class="challenge-form"></form>', ""),
        ("Harbour", 'Please verify you are human. <iframe src="/captcha"></iframe>', ""),
    ],
)
def test_a_bot_wall_is_recognised(title, body, head):
    assert reason(title, body, head) == "bot-wall"


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("404 Not Found", main("The page you requested was not found, it says.", prose(1, 400))),
        ("404 Not Found", main("This status code says that the page does not exist.")),
        ("Page not found", main("The message means that a link is broken.")),
        ("Fixing 404 not found", main("Page not found? Check the link.")),
        ("Why you see 'Page not found'", main("Links rot.", heading="Page not found")),
        ("404", main(prose(1, 20), heading="404")),
        ("Page 404", main("Page 404 of the ledger.")),
        ("Room 404", main("Second door on the left.")),
        ("Error 404", main(prose(1, 150))),
        ("Not found", main(prose(1, 60))),
        ("Lost and found", main("Your item was not found? Ask at the desk.")),
        ("Harbour", main("Sorry, the page you are looking for does not exist.", prose(1, 100))),
        ("Forum", main("Ann wrote: I get page not found when I log in.")),
        ("Just a moment", "<p>A poem about waiting.</p><script src=/stats.js></script>"),
        ("Just a moment...", main("It says: checking your browser.", prose(1, 300))),
        ("Contact", main("Verify that you are human.") + '<script src="/recaptcha.js"></script>'),
        ("Hours", '9 to 5 <script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>'),
        ("", ""),
    ],
)
def test_pages_that_only_look_like_errors_are_kept(title, body):
    assert reason(title, body) is None


def test_a_local_file_is_never_an_error_page():
    assert reason("Page not found", "", url="file:///site/404.html") is None


@pytest.mark.parametrize(
    ("title", "body", "expected"),
    [
        ("Harbour", "The page you are looking for has been moved.", None),
        ("Harbour", "Please wait while you are redirected...", None),
        ("You are being redirected", "", None),
        ("Harbour", "The page you requested has been moved or deleted.", "soft-404"),
        ("Harbour", "The page you requested does not exist or has been moved.", "soft-404"),
        ("Page not found", "You are being redirected to the home page.", "soft-404"),
        ("Just a moment...", "", "bot-wall"),
        ("You are being redirected", "Checking your browser.", "bot-wall"),
    ],
)
def test_the_stub_of_a_moved_page_is_no_error_page(title, body, expected):
    refresh = '<meta http-equiv=refresh content="0;url=/new">'
    assert reason(title, body, NOINDEX + refresh) == expected
