"""URL resolution, and the normal form and id that identify a URL."""

from __future__ import annotations

import re
import string
import unicodedata
from functools import lru_cache
from hashlib import blake2b
from urllib.parse import unquote

from ada_url import idna_to_unicode, join_url, normalize_url

ID_BYTES = 16
HOST_ID_BYTES = 8
SCHEMES = ("http:", "https:", "ftp:", "file:")

_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_LOGIN = re.compile(r"^([^/]*//|)[^/:@]*:[^/]*@")
# The end of a path that names a folder's own page.
INDEX_PAGE = re.compile(r"/(?:(?:index|default)\.\w+)?$", re.IGNORECASE)
ROUTE_MARKS = ("#/", "#!/")
# A heading within the route, as a second fragment or as docsify writes it.
_WITHIN_ROUTE = re.compile(r"(?<=.)#.*|\?id=(?!\d+$)[^&]*$")
NON_ASCII_ESCAPES = re.compile("(?:%[89A-Fa-f][0-9A-Fa-f])+")
_RESPELLED = re.compile(r"%([0-9A-Fa-f]{2})?|[\[\]^{|}`]")


def resolve(href: str, base: str | None = None) -> str:
    """Return the URL that a browser would request, without fragment and credentials.

    Raises ValueError if there is none. Other schemes (mailto:) come back as they are.
    """
    url: str = (join_url(base, href) if base else normalize_url(href)).partition("#")[0]
    if "@" in url and url.startswith(SCHEMES):
        scheme, _, authority, path = url.split("/", 3)
        url = f"{scheme}//{authority.rpartition('@')[2]}/{path}"
    return url


def resolve_page(href: str, base: str | None = None) -> str:
    """As ``resolve``, but keep a fragment that is an application's route, such as #/guide."""
    url = resolve(href, base)
    if "#" not in href or not url.startswith("http"):
        return url
    return url + route_of(join_url(url, href[href.index("#") :]))


def route_of(url: str) -> str:
    """Return the fragment if it is a route. The root route is the page without one."""
    route = _WITHIN_ROUTE.sub("", "".join(url.partition("#")[1:]))
    return route if route.startswith(ROUTE_MARKS) and route not in ROUTE_MARKS else ""


def is_jump(href: str) -> bool:
    """Whether a link leads to a place within its own page."""
    return href[0] == "#" and not href.startswith(ROUTE_MARKS)


def without_login(text: str) -> str:
    """Remove ``user:password@`` from a user's input, so that a message can show it."""
    return _LOGIN.sub(r"\1", text)


def normal_form(url: str) -> str:
    """Return a resolved URL's normal form, for comparing only: fetch the URL as written."""
    scheme, _, host, path = url.split("/", 3)
    path = normalize_escapes(path)
    if path.find("?") == len(path) - 1:
        path = path[:-1]
    return f"{scheme}//{host}/{path}"


def normalize_escapes(path: str) -> str:
    """Decode the escapes of unreserved characters, and write the others in upper case."""
    return _RESPELLED.sub(_respell, path)


def _respell(match: re.Match[str]) -> str:
    character = chr(int(match[1], 16)) if match[1] else match[0]
    return character if character in _UNRESERVED else f"%{ord(character):02X}"


def with_letters(url: str) -> str:
    """Return a URL as an address bar shows it, with the escapes of UTF-8 beyond ASCII decoded."""
    return unicodedata.normalize("NFC", NON_ASCII_ESCAPES.sub(_decoded, url))


def unicode_host(host: str) -> str:
    name, colon, port = host.partition(":")
    return f"{idna_to_unicode(name)}{colon}{port}" if "xn--" in name else host


def _decoded(escapes: re.Match[str]) -> str:
    text = unquote(escapes[0])
    return escapes[0] if "\ufffd" in text else text


def host_of(url: str) -> str:
    """Return the name and, unless it is the default, the port. Empty for local files."""
    return url.split("/", 3)[2]


def bare_address(url: str) -> str:
    """Return a URL without its scheme and "www.", which a site may change and stay the same."""
    return url.partition("://")[2].removeprefix("www.")


def on_other_scheme(url: str) -> str:
    """Return an http URL as https, or an https one as http."""
    return f"http{url[5:]}" if url.startswith("https") else f"https{url[4:]}"


def origin_of(url: str) -> str:
    """Return the scheme and the host, as in https://example.org:8443."""
    return "/".join(url.split("/", 3)[:3])


def path_and_query(url: str) -> str:
    """Return all that follows the host, starting with its slash."""
    return "/" + url.split("/", 3)[3]


@lru_cache(maxsize=4096)
def host_id(host: str) -> bytes:
    return blake2b(host.encode(), digest_size=HOST_ID_BYTES).digest()


def url_id(url: str) -> bytes:
    """Return a resolved URL's id in every collection: its host's hash, then its own."""
    own = blake2b(normal_form(url).encode(), digest_size=ID_BYTES - HOST_ID_BYTES).digest()
    return host_id(host_of(url)) + own
