"""Links that log out, act or hold a secret, which a crawl with credentials must not follow."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import unquote

from webmine.urls.normalize import path_and_query

SETTING = "WEBMINE_ACTION_RULES"

_LOG_OUT = (
    r"(?:log|sign)[-_ ]?(?:me[-_ ]?)?(?:out|off)|end[-_ ]?session|abmelden|abmeldung|ausloggen"
    r"|d[ée]connexion|(?:se[-_ ])?d[ée]connecter|cerrar[-_ ]?sesi[oó]n|uitloggen|afmelden"
    r"|logga[-_ ]?ut|wyloguj|выйти(?:[-_ ]из[-_ ](?:системы|аккаунта|профиля"
    r"|(?:личного[-_ ])?кабинета|уч[её]тной[-_ ]записи))?|ログアウト(?:する)?|退出登录|安全退出"
    r"|登出|로그아웃|odhlásit(?:[-_ ]se)?|kirjaudu[-_ ]ulos|kijelentkezés|çıkış[-_ ]yap"
    r"|oturumu[-_ ]kapat|αποσύνδεση|تسجيل[-_ ]الخروج"
    r"|התנתק(?:ות)?|ออกจากระบบ|लॉग[-_ ]?आउट|đăng[-_ ]xuất"
)
_ACT = (
    r"delete|remove|destroy|trash|purge|revert|rollback|(?:un)?subscribe|(?:un)?watch|unfollow"
    r"|(?:up|down)?vote|approve|reject|revoke|deactivate|disable|cancel|(?:un)?publish|(?:un)?lock"
    r"|retract|mark[-_]?(?:all[-_]?)?(?:as[-_]?)?read|add[-_]?to[-_]?(?:cart|basket)"
)
# These are also the names of ordinary pages, as in /watch?v=1 or /campaigns/vote.
_NEEDS_ID = r"watch|vote|lock|publish|retract|subscribe"
_SCRIPT = r"(?:\.(?:php|aspx?|jsp|cfm|cgi|pl|do|action))?"
_KINDS = {
    "a link that logs out": rf"""
        [/=?&;:.](?:(?:user|do|account|wp|saml|sso|cas|auth|j_\w+)[-_]?)?(?:{_LOG_OUT})
        (?:[-_]?(?:user|all|now))?(?:\.\w+)?(?:[/?&;=]|$)""",
    "a link that acts": rf"""
        /(?!(?:{_NEEDS_ID})\b)(?:{_ACT}){_SCRIPT}(?:/?(?:[?;]|$)|/\d)
        | /\d+/(?:{_ACT})\b(?![-.]) | /(?:up|down)?vote/\d | /tracking/mark/forum
        | /(?:delete|remove)[-_]?\w*(?:\.(?:php|aspx?|jsp|do|action))?\?(?:.*&)?\w*id=
        | [?&;](?:(?:workflow_|[@_])?action|act|do|op|cmd|task|mode)=(?:\w+\.)?(?:{_ACT})
          (?:[-_]\w+)?(?:[&;]|$)
        | [?&;](?!(?:{_NEEDS_ID})=)(?:{_ACT})=""",
    "a link with a token against forged requests": r"""
        [?&;](?:[\w-]*[cx]srf[\w-]*|(?:_?wp|\w*_)?nonce|sectok|sesskey|my_post_key|p_auth
        |_authenticator|_+\w*token|(?:atl|authenticity|form|security|request)_?token|form_key
        |securityid)=[^&]
        | /form_key/\w{16}\b | [?&;][0-9a-f]{32}=1(?:&|$) | \?(?:.*&)?token=[\w-]{43}(?:&|$)""",
    "a link with the account's secret key": r"""
        [?&;](?:(?:feed|rss|private|access|auth)[-_]?(?:token|key)|api[-_]?(?:token|key))=[^&]{16}
        | (?:\.(?:atom|rss|ics)|/(?:feed|rss|atom)/?)\?(?:.*&)?(?:key|token)=[^&]{16}
        | /my/api_key$""",
}
_PATTERNS = {kind: re.compile(each, re.IGNORECASE | re.VERBOSE) for kind, each in _KINDS.items()}
_LOG_OUT_LABEL = re.compile(rf"\W*(?:{_LOG_OUT})\W*(?:[(\[].*)?", re.IGNORECASE)
_ACT_LABEL = re.compile(
    r"\W*(?:delete|remove|trash|approve|reject|retract|revoke|deactivate|unpublish|unsubscribe"
    r"|löschen|entfernen|supprimer|eliminar|borrar|verwijderen|elimina|excluir|usuń|smazat"
    r"|(?-i:[Ss]il|SİL)|удалить|видалити|διαγραφή|削除|[删刪]除|삭제|حذف|מחק|ลบ|हटाएं|xóa)[^\w(]*",
    re.IGNORECASE,
)
# These mean "exit", which may be a page's subject too. So they do not count for an article's URL.
_EXIT_LABEL = re.compile(
    r"\W*(?:выход|вийти|退出|注销|çıkış|sair|salir|esci|خروج)\W*(?:[(\[].*)?", re.IGNORECASE
)
# The id of a user or a session, and a timestamp, are no page's number.
_ARTICLE = re.compile(
    r"(?:(?<!exit|quit)/\d+|\?(?!sid|sess|uid|user)(?:\w*id|p|t)=\d{1,9})(?:/|\.html?)?$"
    r"|/wiki/(?!.*(?:\?|\.php$))|\?title=[^&]*$"
)
_QUERY_WITH_ID = re.compile(r"\?(?:.*&)?[^=&]+=\d+(?:[&;]|$)")
_HARMLESS_HEADER = re.compile(r"accept.*|user-agent|referer|from|host|cache-control|dnt", re.I)
_CREDENTIALS = (
    *("WEBMINE_LOGIN", "WEBMINE_COOKIES_FILE", "WEBMINE_BASIC_AUTH"),
    *("HTTPAUTH_USER", "HTTPAUTH_PASS", "FTP_USER"),
)


def has_credentials(config: Mapping[str, Any]) -> bool:
    names = (name for headers in config["WEBMINE_HOST_HEADERS"].values() for name in headers)
    return any(map(config.get, _CREDENTIALS)) or any(map(is_credential, names))


def is_credential(header: str) -> bool:
    return not _HARMLESS_HEADER.fullmatch(header)


def skips_actions(config: Mapping[str, Any]) -> bool:
    return has_credentials(config) if config[SETTING] is None else bool(config[SETTING])


def reject_actions(url: str) -> bool | str:
    """A URL filter that rejects what would end the session or change the site."""
    # The server acts on what stands before a route, so that must end as a query's parts do.
    path = unquote(path_and_query(url).replace("#", ";", 1)) if url.startswith("http") else ""
    found = (f"{kind} ({SETTING})" for kind, pattern in _PATTERNS.items() if pattern.search(path))
    return next(found, True)


def is_labelled_action(url: str, anchors: Iterable[str]) -> bool:
    """Tell by its texts. With no id in its query, a link named "Delete" may be a manual's page."""
    labels = [_LOG_OUT_LABEL]
    labels += [_ACT_LABEL] if _QUERY_WITH_ID.search(url) else []
    labels += [] if _ARTICLE.search(url) else [_EXIT_LABEL]
    return any(label.fullmatch(anchor) for anchor in anchors for label in labels)
