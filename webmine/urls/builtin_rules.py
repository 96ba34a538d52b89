"""The built-in normalisers and filters."""

from __future__ import annotations

import re
from collections.abc import Iterable

_SUFFIXES = {
    "an image": "apng avif bmp eps gif heic ico jpeg jpg png psd svg svgz tif tiff webp wmf",
    "sound or video": "aac avi flac flv m4a m4v mid mkv mov mp3 mp4 mpeg mpg oga ogg ogv opus "
    "swf wav webm wma wmv",
    "an archive": "7z bz2 cab gz rar tar tbz2 tgz txz xz zip zst",
    "a program or disk image": "apk deb dll dmg exe img iso jar msi rpm whl",
    "a script, style or font": "css eot js mjs otf ttf wasm woff woff2",
}
# A page about a library: /wiki/Node.js.
_TOPIC = re.compile(r"/(?:wiki|tags?|tagged|topics?|category|package)/[^/:]+\.js$")
_PACKED_SITEMAP = re.compile(r"(\.xml|\.txt|sitemap[^/]*)\.gz$", re.I)

_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid)=[^/?;&]*|/\(S\([a-z0-9]{24}\)\)(?=/)", re.I)
# A conference may number its sessions, so the vaguer names count only with a long value.
_SESSION = re.compile(
    r"(jsessionid|phpsessid|aspsessionid[a-z]*|cfid|cftoken|oscsid|zenid)="
    r"|(session_?id|sessid)=(?=[a-z]*\d)[a-z0-9]{16,}$",
    re.I,
)
_TRACKING = re.compile(r"(utm_[a-z_]+|gclid|dclid|fbclid|msclkid|yclid|mc_cid|mc_eid)=", re.I)


def drop_session_ids(url: str) -> str:
    if ";" in url or "(" in url:
        url = _PATH_SESSION.sub("", url)
    return _without(url, _SESSION)


def drop_tracking(url: str) -> str:
    return _without(url, _TRACKING)


def drop_repeated_parameters(url: str) -> str:
    """Drop parameters that repeat both name and value: ?tag=a&tag=b stays."""
    if "&" not in url:
        return url
    # Pages append "&lang=de" to their own URL whether or not it has a query.
    head, mark, tail = url.partition("?" if "?" in url else "&")
    seen = set()
    kept = []
    for parameter in tail.split("&"):
        if parameter not in seen:
            kept.append(parameter)
        if "=" in parameter and "[]" not in parameter and "%5B%5D" not in parameter:
            seen.add(parameter)
    return head + mark + "&".join(kept)


def _without(url: str, unwanted: re.Pattern[str]) -> str:
    path, _, query = url.partition("?")
    if not query or (not unwanted.search(query) and "&" not in query):
        return url
    kept = "&".join(each for each in query.split("&") if not unwanted.match(each))
    return f"{path}?{kept}" if kept else path


class SuffixFilter:
    """A URL filter that rejects the suffixes of files that hold no text."""

    def __init__(self, keep: Iterable[str]) -> None:
        kept = {suffix.lower().lstrip("*.") for suffix in keep}
        self._kinds = {
            suffix: kind
            for kind, suffixes in _SUFFIXES.items()
            for suffix in suffixes.split()
            if suffix not in kept
        }

    def __call__(self, url: str) -> bool | str:
        path = url.partition("#")[0].partition("?")[0]
        suffix = path.rpartition(".")[2].lower()
        if suffix not in self._kinds or _PACKED_SITEMAP.search(path) or _TOPIC.search(path):
            return True
        return f".{suffix} is {self._kinds[suffix]} (WEBMINE_KEEP_SUFFIXES)"


class LengthFilter:
    """A URL filter that rejects URLs over a length limit."""

    def __init__(self, limit: int) -> None:
        self._limit = limit

    def __call__(self, url: str) -> bool | str:
        if self._limit and len(url) > self._limit:
            return f"longer than {self._limit} characters (URLLENGTH_LIMIT)"
        return True
