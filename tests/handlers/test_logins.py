"""The login tables of a profile, a browser's cookies file, and where cookies go."""

import asyncio

import pytest
from scrapy.http import HtmlResponse
from yarl import URL

from webmine.config import Config
from webmine.crawl.login_form import LoginForm
from webmine.errors import UsageError
from webmine.handlers.cookie_file import read_cookie_file
from webmine.handlers.cookies import CookieJars
from webmine.handlers.logins import Credentials, Login, check_logins, form_logins

SITE = "https://wiki.example.org"


def login(key=SITE, **table):
    return Config({"login": {key: {"page": "/login", "fields": {"p": "hunter2"}} | table}})


def sent(jars, url, *set_cookies):
    """The cookies that go to a URL, after its site has set some. A jar needs an event loop."""

    async def header():
        jars.remember(URL(url), set_cookies, {})
        return jars.header(URL(url), {}, {})

    return sorted(filter(None, asyncio.run(header()).split("; ")))


def test_values_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("PW", " a b ")
    fields = {"a": "$PW", "b": "${PW}", "c": "$$PW", "d": "$5 x", "e": 7}
    (read,) = form_logins(login("Wiki.example.org/docs/", fields=fields))
    assert (read.origin, read.page) == (SITE, f"{SITE}/login")
    assert list(read.values().values()) == [" a b ", " a b ", "$PW", "$5 x", "7"]


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (login(page="http://wiki.example.org/login"), "unencrypted"),
        (login(password="hunter2"), "nothing else"),
        (login(fields={"p": ["hunter2"]}), "not text"),
        (login(fields={}), "no fields"),
        (login(fields={"p": "$hunter2"}), "not set"),
        (login("ftp://ann:hunter2@example.org"), "web addresses"),
        (login().replace(COOKIES_ENABLED=False), "needs cookies"),
    ],
)
def test_a_faulty_login_is_refused_without_its_secret(config, words):
    with pytest.raises(UsageError, match=words) as error:
        check_logins(config)
    assert "hunter2" not in str(error.value)


def test_a_session_stays_on_its_origin():
    jars = CookieJars(login())
    assert sent(jars, f"{SITE}/a", "id=1; Domain=example.org; Path=/") == ["id=1"]
    for other in (f"{SITE}:8443", "http://wiki.example.org", "https://www.example.org"):
        assert sent(jars, f"{other}/a") == []


def test_saved_cookies_go_where_a_browser_sends_them(tmp_path):
    lines = [
        "# Netscape HTTP Cookie File",
        ".example.org\tTRUE\t/\tTRUE\t9999999999\twide\t1",
        "#HttpOnly_wiki.example.org\tFALSE\t/a\tFALSE\t\town\t2",
        "wiki.example.org\tFALSE\t/\tFALSE\t1\texpired\t3",
        *(f"many.example.org\tFALSE\t/\tFALSE\t0\tc{n}\t4" for n in range(40)),
    ]
    (path := tmp_path / "cookies.txt").write_text("\r\n".join(lines), "utf-16")
    jars = CookieJars(Config({"cookies_file": str(path)}))
    assert sent(jars, f"{SITE}/a/b") == ["own=2", "wide=1"]
    assert sent(jars, "http://wiki.example.org/b") == sent(jars, "https://example.com/a") == []


def test_scripts_get_no_saved_token_that_is_http_only(tmp_path):
    line = "wiki.example.org\tFALSE\t/\tFALSE\t0"
    (path := tmp_path / "cookies.txt").write_text(f"#HttpOnly_{line}\t_csrf\t1\n{line}\txsrf\t2")
    jars = CookieJars(Config({"cookies_file": str(path)}))
    assert sent(jars, f"{SITE}/a") == ["_csrf=1", "xsrf=2"]
    assert jars.csrf_cookies(URL(f"{SITE}/a")) == ["xsrf=2; Path=/"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("id=hunter2", "line 1"),
        ("a.org\tTRUE\t/\tTRUE\tsoon\ta\thunter2", "line 1"),
        ("[99]\tTRUE\t/\tTRUE\t0\ta\thunter2", "line 1"),
        ("", "no cookie"),
        ("a.org\tTRUE\t/\tTRUE\t1\ta\tb", "expired"),
    ],
)
def test_a_useless_cookies_file_is_refused_without_its_secret(tmp_path, text, words):
    (path := tmp_path / "cookies.txt").write_text(text)
    with pytest.raises(UsageError, match=words) as error:
        read_cookie_file(str(path))
    assert "hunter2" not in str(error.value)


def test_the_form_is_found_within_a_thousand_that_were_left_open():
    body = "<form><div><input name=q>" * 1000 + "<form><input type=password name=p>"
    page = HtmlResponse(f"{SITE}/login", body=body.encode())
    request = LoginForm(*form_logins(login())).submission(page)
    assert request.body.endswith(b"p=hunter2")


def test_a_select_that_was_left_open_has_only_its_own_options():
    selects = "".join(f"<select name=s{n}><option selected>{n}</option>" for n in range(200))
    page = HtmlResponse(f"{SITE}/login", body=f"<form><input name=p>{selects}".encode())
    sent = LoginForm(*form_logins(login())).submission(page).body.decode().split("&")
    assert set(sent) == {"p=hunter2", *(f"s{n}={n}" for n in range(200))}


@pytest.mark.parametrize(
    ("form", "sent"), [("<form>", b"p=%FF+1"), ("<form accept-charset=utf8>", b"p=%D1%8F+1")]
)
def test_a_form_is_sent_in_its_pages_encoding(form, sent):
    head = f"<style>{' ' * 5000}</style><meta charset=windows-1251>"
    page = HtmlResponse(SITE, body=f"{head}{form}<input name=p>".encode())
    assert LoginForm(*form_logins(login(fields={"p": "я 1"}))).submission(page).body == sent


@pytest.mark.parametrize("encoding", ["utf-8", "windows-1251"])
def test_a_notice_to_log_in_is_read_in_its_encoding(encoding):
    body = "<title>Вход</title><h1>Вход</h1><a href='/auth/?next=/a'>Войти</a>"
    headers = {"Content-Type": f"text/html; charset={encoding}"}
    page = HtmlResponse(f"{SITE}/a", body=body.encode(encoding), headers=headers)
    assert LoginForm(*form_logins(login())).is_notice(page)


def test_a_form_of_too_many_fields_is_refused():
    body = "<form><input name=p>" + "<select></select><input>" * 2500
    with pytest.raises(ValueError, match="over 5,000 fields"):
        LoginForm(*form_logins(login())).submission(HtmlResponse(SITE, body=body.encode()))


def test_a_form_that_a_script_sends_is_refused_with_a_workaround():
    body = b"<form action=' JavaScript:void(0)'><input name=p>"
    with pytest.raises(ValueError, match=r"a script sends its form.*cookies_file"):
        LoginForm(*form_logins(login())).submission(HtmlResponse(SITE, body=body))


@pytest.mark.parametrize(
    ("path", "status", "target", "refuses"),
    [
        ("/talks/a", 301, "/sessions/intro", False),
        ("/talks/a", 302, "/sessions/a/", False),
        ("/a", 308, "/index.php?page=/a", False),
        ("/a", 301, "/login?next=/a", True),
        ("/a", 302, "/users/sign_in", True),
        ("/", 302, "https://sso.example.org/", True),
        ("/course/index.php", 303, "/login/index.php", True),
    ],
)
def test_a_move_is_told_from_a_redirect_to_a_login(path, status, target, refuses):
    response = HtmlResponse(SITE + path, status=status, headers={"Location": target})
    assert LoginForm(Login(SITE, Credentials.COOKIES)).refuses(response) == refuses


@pytest.mark.parametrize(("sentences", "is_notice"), [(1, True), (20, False)])
def test_an_article_about_logging_in_is_no_notice(sentences, is_notice):
    body = "<title>Login - Manual</title><a href='/login?next=/a'>Staff</a><p>"
    page = HtmlResponse(f"{SITE}/a", body=(body + "Type your name here. " * sentences).encode())
    assert LoginForm(Login(SITE, Credentials.COOKIES)).is_notice(page) == is_notice


NOINDEX = "<meta name=robots content='noindex,nofollow'>"
FORM_BOX = "<h1>Log in</h1><form><input name=user><input type=password name=pass></form>"
BOX = FORM_BOX + NOINDEX


@pytest.mark.parametrize(
    ("body", "is_notice"),
    [
        (f"<title>Rota</title><body class=has-sidebar><main>{BOX}</main>", True),
        (f"<title>Rota</title><p>Ann, then Bob.<div class='modal fade'>{BOX}</div>", False),
        (f"<title>Rota</title><p>Ann, then Bob.<aside>{BOX}</aside>", False),
        (f"<title>Rota</title><div>{'Ann, then Bob. ' * 60}</div>{BOX}", False),
        (f"<title>Rota</title><p>Ann, then Bob.</p>{FORM_BOX}", False),
        (f"<title>Rota - Club</title><div>{BOX}</div><h1>Rota</h1>", False),
        (f"<title>Rota - Club</title>{BOX}<main><header><h1>Rota</h1></header></main>", False),
        (f"<title>Rota</title>{BOX}<div id=content><header><h1>Rota</h1></header></div>", False),
        (f"<title>Rota</title>{BOX}<article><h1><a href=/a>Rota</a></h1></article>", False),
        (f"<title>Rota</title><p>Ann, then Bob.<div class=modal><main>{BOX}</main></div>", False),
        (f"<title>Rota - Club</title><header><h1>Club</h1></header>{BOX}", True),
        (f"<title>Rota - Club</title><h1><a href=/>Club</a></h1>{BOX}", True),
        (f"<title>Rota - Club</title><h1><a href=#top>Club</a></h1>{BOX}", True),
        (f"<title>Rota</title><p>Ann, then Bob.<div role=alertdialog><main>{BOX}</main>", False),
        (f"<title>Rota</title><main><div class='card overflow-hidden'>{BOX}</div></main>", True),
        (f"<title>Rota</title>{BOX}<h1><a href=#rota>Rota</a></h1>", False),
        (f"<title>Rota</title><div class='drawer overflow-hidden'><main>{BOX}</main></div>", True),
        (f"<title>Rota</title><div class=hasSidebar><main>{BOX}</main></div>", True),
        ("<title>Login required</title><nav><a href='/login?next=/a'>Staff</a></nav>", True),
        (f"<title>Login required</title>{NOINDEX}Please <a href=/UserLogin>log in</a>.", True),
        (
            "<title>Login</title><p>Use your name.<a href='/logout?returnto=Login'>x</a>",
            False,
        ),
    ],
)
def test_a_notice_is_told_from_a_page_with_a_login_box(body, is_notice):
    page = HtmlResponse(f"{SITE}/a", body=body.encode())
    assert LoginForm(Login(SITE, Credentials.COOKIES)).is_notice(page) == is_notice
