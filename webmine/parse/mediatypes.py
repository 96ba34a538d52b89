"""Decides a body's media type: by its bytes first, then by its header and its suffix."""

from __future__ import annotations

import io
import mimetypes
import re
import zipfile
from functools import cache
from urllib.parse import unquote

from webmine.models import Fetch
from webmine.parse.encoding import decode

HTML = "text/html"
XHTML = "application/xhtml+xml"
TEXT = "text/plain"
UNKNOWN = "application/octet-stream"
_OFFICE = "application/vnd.openxmlformats-officedocument."
DOCX = _OFFICE + "wordprocessingml.document"
PPTX = _OFFICE + "presentationml.presentation"
XLSX = _OFFICE + "spreadsheetml.sheet"
EPUB = "application/epub+zip"
OLE = "application/x-ole-storage"
ENCRYPTED = "application/encrypted"

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_SIGNATURES = {
    b"%PDF-": "application/pdf",
    b"{\\rtf": "application/rtf",
    b"%!PS": "application/postscript",
    b"\x89PNG\r\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
    b"\x1f\x8b\x08": "application/gzip",
}
_ZIP_MEMBERS = {"word/": DOCX, "ppt/": PPTX, "xl/": XLSX}
_OLE_STREAMS = {
    "EncryptedPackage": ENCRYPTED,
    "WordDocument": "application/msword",
    "PowerPoint Document": "application/vnd.ms-powerpoint",
    "Workbook": "application/vnd.ms-excel",
    "Book": "application/vnd.ms-excel",
}
_ROOTS = {
    "html": HTML,
    "rss": "application/rss+xml",
    "rdf": "application/rdf+xml",
    "feed": "application/atom+xml",
    "svg": "image/svg+xml",
}
_HTML_TAGS = frozenset({
    "head", "body", "title", "meta", "script", "style", "link", "frameset", "iframe", "h1", "h2",
    "div", "p", "a", "b", "br", "font", "table", "center", "ul", "pre", "main",
})  # fmt: skip
_SUFFIXES = {
    ".docx": DOCX,
    ".pptx": PPTX,
    ".xlsx": XLSX,
    ".epub": EPUB,
    ".md": "text/markdown",
    ".rst": "text/x-rst",
    ".xhtml": XHTML,
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    # Python 3.14 and later give these a type that no parser reads.
    **dict.fromkeys((".php", ".yaml", ".yml", ".toml", ".sql"), UNKNOWN),
}
_SAYS_NOTHING = frozenset({
    "", UNKNOWN, "binary/octet-stream", "application/unknown", "unknown/unknown", "*/*",
    "application/download", "application/x-download", "application/force-download",
})  # fmt: skip
_BINARY_FORMATS = (
    "application/pdf",
    "application/rtf",
    "application/msword",
    "application/vnd.ms-",
    "application/vnd.oasis.",
    _OFFICE,
)
_SNIFFED_BYTES = 2048
_TYPE = re.compile(r"(?:^|;)\s*([^\s;,/=]+/[^\s;,]+)")
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_FIRST_TAG = re.compile(
    r"(?>\s|<\?.*?>|<!--.*?-->|<!doctype\s+(?!html)[^>]*>)*+<(?:!doctype\s+|[\w-]+:)?([\w-]+)",
    re.IGNORECASE | re.DOTALL,
)


def media_type(fetch: Fetch) -> str:
    return _decide(fetch.body, fetch.content_type, file_name(fetch))


def stated_type(header: str) -> str:
    """Return the first well-formed type in a Content-Type, or ""."""
    return found[1].lower() if (found := _TYPE.search(header)) else ""


def file_name(fetch: Fetch) -> str:
    """Return the name that a browser would save the body under."""
    if disposition := fetch.header("content-disposition"):
        from werkzeug.http import parse_options_header

        offered = unquote(parse_options_header(disposition)[1].get("filename", ""))
        if name := offered.replace("\\", "/").rpartition("/")[2].strip():
            return name
    return _name_in(fetch.url)


def _name_in(url: str) -> str:
    return unquote(url.partition("?")[0].rpartition("/")[2])


def is_html(body: bytes, header: str, url: str) -> bool:
    """Say whether a body is HTML. This opens no container, so it is safe on the event loop."""
    if body.startswith((_ZIP, _OLE)):
        return False
    return _decide(body, header, _name_in(url)) in (HTML, XHTML)


def _decide(body: bytes, header: str, name: str) -> str:
    claimed = stated_type(header)
    signed = _by_signature(body)
    if signed and signed not in ("application/zip", OLE):
        return signed
    if claimed in _SAYS_NOTHING:
        claimed = type_of_name(name)
    if signed:
        # A container that is damaged, or of a format that only the label can name.
        return signed if claimed == UNKNOWN or claimed.startswith("text/") else claimed
    start = decode(body[:_SNIFFED_BYTES], header).text
    tag = _FIRST_TAG.match(start)
    root = tag[1].lower() if tag else ""
    if root in _ROOTS and not (root == "svg" and claimed == HTML):
        return _ROOTS[root]
    if not tag and len(_CONTROL.findall(start)) > len(start) / 50:
        return UNKNOWN if claimed.startswith("text/") else claimed
    if claimed == UNKNOWN:
        return HTML if root in _HTML_TAGS else "application/xml" if tag else TEXT
    if claimed.startswith(_BINARY_FORMATS) and tag:
        # Web applications export tables as HTML or XML, and call the file .xls or .doc.
        return HTML if root in _HTML_TAGS else "application/xml"
    if claimed in ("application/vnd.ms-excel", "application/msword") and start:
        return TEXT
    return claimed


def type_of_name(name: str) -> str:
    suffix = "." + name.rpartition(".")[2].lower()
    return _SUFFIXES.get(suffix) or _standard_suffixes().get(suffix, UNKNOWN)


@cache
def _standard_suffixes() -> dict[str, str]:
    # Python's own table, not this machine's, so that every worker decides alike.
    return mimetypes.MimeTypes().types_map[True]


def _by_signature(body: bytes) -> str | None:
    if body.startswith(_ZIP):
        return _zip_type(body)
    if body.startswith(_OLE):
        return _ole_type(body)
    start = body[:64].removeprefix(b"\xef\xbb\xbf").lstrip()
    return next((kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), None)


def _zip_type(body: bytes) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            names = archive.namelist()
            if "mimetype" in names:
                with archive.open("mimetype") as member:
                    return member.read(100).decode("ascii").strip()
    except Exception:
        return "application/zip"
    if "META-INF/container.xml" in names and any(name.endswith(".opf") for name in names):
        return EPUB
    if "[Content_Types].xml" in names:
        for folder, kind in _ZIP_MEMBERS.items():
            if any(name.startswith(folder) for name in names):
                return kind
    return "application/zip"


def _ole_type(body: bytes) -> str:
    import olefile

    try:
        with olefile.OleFileIO(io.BytesIO(body)) as storage:
            return next((kind for name, kind in _OLE_STREAMS.items() if storage.exists(name)), OLE)
    except Exception:
        return OLE
