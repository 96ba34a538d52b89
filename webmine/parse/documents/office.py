"""Office Open XML and OpenDocument: ZIP files of XML parts.

Reading the parts themselves finds text boxes, notes, headers and nested tables alike.
"""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Iterator

from lxml import etree

from webmine.errors import ParseError
from webmine.models import Fetch
from webmine.parse.directives import read_date
from webmine.parse.documents.markup import local_name
from webmine.parse.documents.text import describe_with, document
from webmine.parse.results import Parsed

MAX_UNPACKED_BYTES = 256 * 1024**2
HYPERLINK_FIELD = re.compile(r'HYPERLINK\s+"([^"]+)"')

# In reading order.
_TEXT_PARTS = (
    r"word/document\d*\.xml",
    r"word/(footnotes|endnotes|comments|header\d*|footer\d*)\.xml",
    r"ppt/slides/slide\d+\.xml",
    r"ppt/notesSlides/notesSlide\d+\.xml",
    r"(word|ppt)/(diagrams/data|charts/chart)\d+\.xml",
)
_SEPARATORS = dict.fromkeys(("p", "h", "br", "cr", "line-break", "si", "comment"), "\n") | {
    # The properties of a shape and of a paragraph stand before the first word of a text box.
    **dict.fromkeys(("tab", "ptab", "s", "cNvSpPr", "pPr"), " "),
    "noBreakHyphen": "-",
}
_UNREAD = (
    *("{*}tracked-changes", "{*}binary-data", "{*}ruby-text", "{*}note-citation"),
    # Who wrote a comment, and when.
    *("{http://purl.org/dc/elements/1.1/}*", "{*}creator-initials", "{*}sender-initials"),
)
_CHART_LABELS = ("{*}strCache", "{*}multiLvlStrCache")
_XLINK = "{http://www.w3.org/1999/xlink}href"
_PROPERTIES = {
    "creator": "author",
    "initial-creator": "author",  # In OpenDocument, the creator is whoever saved it last.
    "subject": "subject",
    "description": "description",
    "keywords": "keywords",
    "keyword": "keywords",
}


class OfficePackage:
    """The ZIP container of an Office Open XML, OpenDocument or EPUB file."""

    def __init__(self, body: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(body))
        members = self._archive.infolist()
        if any(member.flag_bits & 1 for member in members):
            raise ParseError("encrypted", "the file needs a password")
        self.check_size(self.names(r".*\.(xml|rels)"))

    def check_size(self, names: list[str]) -> None:
        if sum(self._archive.getinfo(name).file_size for name in names) > MAX_UNPACKED_BYTES:
            raise ParseError("too-large", f"over {MAX_UNPACKED_BYTES >> 20} MiB of XML inside")

    def names(self, pattern: str) -> list[str]:
        """Return the matching part names, shortest first, so that slide2 precedes slide10."""
        found = filter(re.compile(pattern).fullmatch, self._archive.namelist())
        return sorted(found, key=lambda name: (len(name), name))

    def start(self, name: str, size: int) -> bytes:
        with self._archive.open(name) as part:
            return part.read(size)

    def elements(self, pattern: str) -> Iterator[etree._Element]:
        """Yield each element as it ends. It is emptied afterwards, so memory stays small."""
        for name in self.names(pattern):
            with self._archive.open(name) as part:
                for _, element in etree.iterparse(part, resolve_entities=False):
                    yield element
                    element.clear()
                    previous = element.getprevious()
                    if previous is not None and (parent := element.getparent()) is not None:
                        parent.remove(previous)

    def tree(self, name: str, *, recover: bool = False) -> etree._Element:
        self.check_size([name])
        parser = etree.XMLParser(resolve_entities=False, recover=recover)
        with self._archive.open(name) as part:
            if (root := etree.parse(part, parser).getroot()) is None:
                raise ParseError("broken", "no XML element")
        return root

    def hyperlinks(self) -> list[str]:
        return [
            relation.get("Target", "")
            for relation in self.elements(r".*\.rels")
            if relation.get("Type", "").endswith("/hyperlink")
        ]

    def describe(self, text: str, hrefs: list[str], *, guess_title: bool = True) -> Parsed:
        found = {local_name(e): e.text or "" for e in self.elements(r"(docProps/core|meta)\.xml")}
        parsed = document(text, found.get("title", ""), hrefs, guess_title=guess_title)
        parsed.published = read_date(found.get("created") or found.get("creation-date"))
        parsed.date = read_date(found.get("modified") or found.get("date"))
        stated = {name: found[key] for key, name in _PROPERTIES.items() if found.get(key)}
        describe_with(parsed, **stated)
        return parsed

    def runs(self, pattern: str, hrefs: list[str]) -> Iterator[str]:
        """Yield the text of Office Open XML parts, and add links that are fields to *hrefs*."""
        for element in self.elements(pattern):
            name = local_name(element)
            if name == "t" and not _is_aside(element):
                yield element.text or ""
            elif name == "v" and next(element.iterancestors(*_CHART_LABELS), None) is not None:
                yield f"{element.text or ''}\n"
            elif name in ("instrText", "fldSimple"):
                hrefs += HYPERLINK_FIELD.findall(" ".join([element.text or "", *element.values()]))
            elif name in _SEPARATORS:
                yield _SEPARATORS[name]


def _is_aside(run: etree._Element) -> bool:
    """Say whether a run is a ruby reading, has moved away, or is a copy for older readers."""
    return (
        next(run.iterancestors("{*}Fallback", "{*}rt", "{*}rPh", "{*}moveFrom"), None) is not None
    )


def parse_ooxml(fetch: Fetch) -> Parsed:
    package = OfficePackage(fetch.body)
    if not package.names("|".join(_TEXT_PARTS)):
        raise ParseError("broken", "the file has no document or slide in it")
    hrefs = package.hyperlinks()
    text = "".join(run for pattern in _TEXT_PARTS for run in package.runs(pattern, hrefs))
    return package.describe(text, hrefs)


def parse_opendocument(fetch: Fetch) -> Parsed:
    package = OfficePackage(fetch.body)
    if any(local_name(e) == "encryption-data" for e in package.elements("META-INF/manifest.xml")):
        raise ParseError("encrypted", "the file needs a password")
    root = package.tree("content.xml").find("{*}body")
    etree.strip_elements(root, *_UNREAD, with_tail=False)
    for sheet in root.iterfind("{*}spreadsheet/{*}table"):
        sheet.text = sheet.get(f"{{{etree.QName(sheet).namespace}}}name")
    pieces = []
    for event, element in etree.iterwalk(root, events=("start", "end")):
        pieces.append(_SEPARATORS.get(local_name(element), ""))
        pieces.append((element.text if event == "start" else element.tail) or "")
    # Relative links start inside the package, one level below the document's own folder.
    hrefs = [link.get(_XLINK, "").removeprefix("../") for link in root.iter("{*}a")]
    is_sheet = root.find("{*}spreadsheet") is not None
    return package.describe("".join(pieces), hrefs, guess_title=not is_sheet)
