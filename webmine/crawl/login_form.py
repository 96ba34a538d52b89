"""Fills in a site's login form, and knows it again in the site's answers."""

from __future__ import annotations

import re
from itertools import takewhile
from pathlib import PurePosixPath
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from form2request import form2request
from parsel import Selector
from scrapy.http import Request, Response, TextResponse
from w3lib.encoding import html_to_unicode, resolve_encoding

from webmine.crawl.requests import header
from webmine.frontier.redirects import PERMANENT, http_target
from webmine.handlers.logins import UNAUTHORIZED, Login

_LOGIN_WORD = re.compile(
    r"log[-_]?[io]n|sign[-_]?[io]n|anmeld|connexion"
    r"|(?<![a-z])(?:o?auth\d?|authenticate|authorize|sso|saml\d?|cas|idp|sessions?)(?![a-z])",
    re.IGNORECASE,
)
_TITLE = re.compile(rb"<title[^<>]{0,200}>([^<]{1,300})", re.IGNORECASE)
_TITLE_SEPARATOR = re.compile(r"\s[-–—|·:‹»]\s|\s&\w+;\s")
_LOGIN_TITLE = re.compile(
    r"(?:log|sign)[ -]?[io]n(?: required)?|anmeld(?:en|ung)(?: erforderlich)?|inloggen"
    r"|aanmelden(?: verplicht)?|connexion(?: nécessaire| requise)?|accesso richiesto"
    r"|(?:es necesario )?iniciar sesión|вход(?: на сайт| в систему)?|требуется авторизация"
    r"|giriş yap|تسجيل الدخول|zaloguj się|logowanie|přihlášení|logga in|đăng nhập"
    r"|ログイン(?:が必要)?|(?:需要)?登[录入]|로그인(?: 필요)?",
    re.IGNORECASE,
)
_RETURN_PARAMETER = re.compile(r"[?&](?:return|next|redirect|continue|\w*destination)\w*=", re.I)
_PASSWORD_INPUT = re.compile(rb"""type\s*=\s*["']?password""", re.IGNORECASE)
_SERVES_MANY_PAGES = re.compile(r"^/$|/(?:index|default|main|doku)\.\w+$", re.IGNORECASE)
_SCRIPT = re.compile(r"\s*javascript:", re.IGNORECASE)
_OUTSIDE_FRAME = "not(ancestor::nav or ancestor::footer)"
_NO_LOGO = (
    "self::*[ancestor::main or ancestor::article or ancestor::*[@id='content']"
    " or not(ancestor::header or ancestor::a or .//a[not(re:test(@href, '^#(?!top$).'))])]"
)
_OWN_TEXT = (
    f"//body//text()[{_OUTSIDE_FRAME}]"
    "[not(ancestor::header or ancestor::fieldset or parent::script or parent::style)]"
)
_LOG_OUT = re.compile(r"(?:log|sign)[-_]?(?:out|off)", re.IGNORECASE)
_OVERLAY = re.compile(r"^dialog|dialog'|modal|popup|'hidden':|hidden': 'true", re.IGNORECASE)
_BESIDE_TEXT = re.compile(
    r"aside|header|sidebar|widget|dialog|overlay|dropdown|drawer|offcanvas|(?<!overflow-)hidden",
    re.IGNORECASE,
)
_URL_ENCODED = "application/x-www-form-urlencoded"
_MAX_FIELDS = 5000
_MAX_NOTICE_CHARACTERS = 300
# With its headings, and its offers to register and to reset the password.
_MAX_REFUSAL_CHARACTERS = 600
_MAX_HEADLINES = 5


class LoginForm:
    """The form of one login: where it is, and what it looks like."""

    def __init__(self, login: Login) -> None:
        self._login = login
        self._addresses = {login.page}
        self._title: str | None = None
        self._names = set(login.fields)
        self._has_password = True

    def submission(self, response: Response) -> Request:
        """Return the request that logs in, with the form's own hidden fields and button.

        Raises ValueError, with the cause and the fix, if the page has no such form.
        """
        wanted = set(self._login.fields)
        forms = sorted(_forms(response), key=lambda form: _fit(form, wanted), reverse=True)
        if not (forms and wanted & _names(forms[0])):
            raise ValueError("it has no form with those fields: check `page` and `fields`")
        form, names = forms[0], _names(forms[0])
        # Filling in a form takes time quadratic in its fields.
        if sum(1 for _ in form.root.iter("input", "select", "textarea", "button")) > _MAX_FIELDS:
            raise ValueError(f"its form has over {_MAX_FIELDS:,} fields: check `page`")
        if _SCRIPT.match(form.attrib.get("action", "")):
            raise ValueError(
                "a script sends its form: log in with a browser, and use `cookies_file`"
            )
        # Other fields may be ones that the page's scripts would add.
        if not all(wanted & _names(each) for each in _passwords(form)[:1]):
            listed = ", ".join(sorted(names))[:200]
            raise ValueError(f"`fields` lacks its password: use the form's own names ({listed})")
        self._addresses.add(response.url.partition("#")[0])
        self._title, self._names = _title(response), wanted & names
        self._has_password = bool(_passwords(form))
        values = self._login.values()
        buttons = form.xpath(".//button | .//input[@type='submit']")
        click = False if wanted & set(buttons.xpath("@name").getall()) else None
        _unnest_selects(form)
        # Always a POST, since servers and proxies log the URL of a GET.
        filled = form2request(form, values, click=click, method="POST", enctype=_URL_ENCODED)
        # A browser sends the form in the encoding that it names, or else in its page's.
        named = form.attrib.get("accept-charset", "").strip().lower()
        legacy = resolve_encoding(named) or _declared_encoding(response)
        encoding = "utf-8" if "utf" in named else legacy
        pairs = parse_qsl(filled.body.decode(), keep_blank_values=True)
        body = urlencode(pairs, encoding=encoding, errors="xmlcharrefreplace")
        headers = [*filled.headers, ("Referer", response.url)]
        return Request(filled.url, method="POST", headers=headers, body=body)

    def is_in(self, response: Response) -> bool:
        if self._has_password and not _PASSWORD_INPUT.search(response.body):
            return False
        # A form to register or to change the password asks for it twice.
        return any(
            self._names <= _names(form) and len(_passwords(form)) == self._has_password
            for form in _forms(response)
        )

    def may_refuse(self, response: Response) -> bool:
        """Whether this could be the answer to someone who is not logged in."""
        if response.status in (401, 403) or UNAUTHORIZED in response.flags:
            return True
        if not (target := redirect_target(response)):
            return self.is_notice(response) or self._shows_known_form(response)
        old, new = _path(response.url), _path(target)
        hinted = _LOGIN_WORD.search(unquote(target)) and new.rstrip("/") != old
        return bool(hinted) or _comes_back(old, target) or self._is_at(target)

    def refuses(self, response: Response) -> bool:
        """Whether this is surely a refusal, and no move or page with a login box."""
        if response.status in (401, 403) or self.replaces_page(response):
            return True
        if not (target := redirect_target(response)):
            return self.is_notice(response)
        old = _path(response.url)
        hinted = bool(_LOGIN_WORD.search(unquote(target))) and not _is_move(old, _path(target))
        signs_needed = 2 if response.status in PERMANENT else 1
        return _comes_back(old, target) + hinted >= signs_needed

    def replaces_page(self, response: Response) -> bool:
        """Whether the answer is the login page or leads there, and is no page with a login box."""
        if target := redirect_target(response):
            return self._is_at(target)
        is_page = response.status == 200 and self._shows_known_form(response)
        return is_page and self._title in (None, _title(response))

    def is_notice(self, response: Response) -> bool:
        """Whether a page asks for a login in place of its content."""
        if response.status != 200:
            return False
        if not (_has_login_title(response) and _is_html(response)):
            return self.is_in(response) and _is_noindex(response) and _is_only_login(response)
        if self.is_in(response):
            return True
        links = list(filter(_RETURN_PARAMETER.search, response.xpath("//a/@href").getall()))
        if _is_noindex(response):
            links += response.xpath(f"//a[{_OUTSIDE_FRAME}]/@href").getall()
        prose = response.xpath(f"//p[{_OUTSIDE_FRAME}]//text()").getall()
        # A link to log out names the page that it returns to, which may be one about logging in.
        hinted = (each for each in map(unquote, links) if not _LOG_OUT.search(each))
        return _length(prose) <= _MAX_NOTICE_CHARACTERS and any(map(_LOGIN_WORD.search, hinted))

    def _shows_known_form(self, response: Response) -> bool:
        """Where the form is not known, any page with a login box would look like it."""
        return bool(self._login.page) and self.is_in(response)

    def _is_at(self, url: str) -> bool:
        return any(_is_same_form(url, address) for address in self._addresses)


def redirect_target(response: Response) -> str | None:
    return http_target(response.status, header(response, "Location"), response.url)


def _path(url: str) -> str:
    return urlsplit(unquote(url)).path


def _comes_back(path: str, target: str) -> bool:
    return len(path) > 1 and path in urlsplit(unquote(target)).query


def _is_move(old: str, new: str) -> bool:
    """Whether a page keeps its own name, as from /talks/a to /sessions/a."""
    if _SERVES_MANY_PAGES.search(old):
        return new.rstrip("/") == old
    return PurePosixPath(new).name == PurePosixPath(old).name


def _is_same_form(url: str, address: str) -> bool:
    """Compare two URLs without the parameters that only say where to return to."""
    found, known = urlsplit(url), urlsplit(address)
    if (found.netloc, found.path.rstrip("/")) != (known.netloc, known.path.rstrip("/")):
        return False
    given, own = ({p for p in parse_qsl(each.query) if "/" not in p[1]} for each in (found, known))
    if naming := {pair for pair in own if _LOGIN_WORD.search(pair[1])}:
        return naming <= given or bool(_LOGIN_WORD.search(known.path))
    return own == given or not _SERVES_MANY_PAGES.search(known.path)


def _forms(response: Response) -> list[Selector]:
    """Of forms that lie in each other, the middle ones are left out: each costs a pass."""
    forms = "//form[not(ancestor::form[1]) or not(descendant::form[1])]"
    return list(response.xpath(forms)) if _is_html(response) else []


def _is_html(response: Response) -> bool:
    return isinstance(response, TextResponse) and response.selector.type == "html"


def _unnest_selects(form: Selector) -> None:
    """A ``<select>`` that is left open holds all later ones, and would read their options too."""
    for select in reversed(form.xpath(".//select[ancestor::select[1]]")):
        form.root.append(select.root)


def _names(element: Selector) -> set[str]:
    fields = "descendant-or-self::*[self::input or self::select or self::textarea]"
    return set(element.xpath(f"{fields}/@name").getall())


def _passwords(form: Selector) -> list[Selector]:
    return list(form.xpath(".//input[re:test(@type, '^password$', 'i')]"))


def _fit(form: Selector, wanted: set[str]) -> tuple[int, bool]:
    return len(wanted & _names(form)), len(_passwords(form)) == 1


def _declared_encoding(response: Response) -> str:
    """Return the page's legacy encoding, if it names one, and else UTF-8."""
    stated, _ = html_to_unicode(header(response, "Content-Type"), response.body)
    return "utf-8" if stated.startswith("utf") else stated


def _has_login_title(response: Response) -> bool:
    """Every page is asked this, so it builds no tree."""
    raw = found[1] if (found := _TITLE.search(response.body)) else b""
    title = raw.decode("ascii" if raw.isascii() else _declared_encoding(response), "replace")
    return any(_LOGIN_TITLE.fullmatch(part.strip()) for part in _TITLE_SEPARATOR.split(title))


def _is_noindex(response: Response) -> bool:
    return bool(response.xpath("//meta[@name='robots'][contains(@content, 'noindex')]"))


def _is_only_login(response: Response) -> bool:
    """Whether a page has little but an <h1> that asks for a login, and is no box on any page."""
    headings = response.xpath(f"//h1[{_OUTSIDE_FRAME}]")[:_MAX_HEADLINES]
    own = headings.xpath(_NO_LOGO).xpath("normalize-space()").getall()
    if set(own) & set(_TITLE_SEPARATOR.split(_title(response))):
        return False
    for heading in headings:
        if _LOGIN_TITLE.fullmatch(heading.xpath("normalize-space()").get("")):
            text = response.xpath(_OWN_TEXT).getall()
            return not _is_in_box(heading) and _length(text) <= _MAX_REFUSAL_CHARACTERS
    return False


def _is_in_box(heading: Selector) -> bool:
    """A wrapper around <main> may be named for the sidebar or drawer that it has too."""
    around = takewhile(lambda each: each.tag != "body", heading.root.iterancestors())
    names = [f"{each.tag} {dict(each.attrib)}" for each in around]
    in_main = takewhile(lambda name: not name.startswith("main "), names)
    return any(map(_OVERLAY.search, names)) or any(map(_BESIDE_TEXT.search, in_main))


def _length(texts: list[str]) -> int:
    return len(" ".join(" ".join(texts).split()))


def _title(response: Response) -> str:
    return response.xpath("normalize-space(//title)").get("")
