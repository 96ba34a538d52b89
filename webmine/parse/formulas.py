"""Mathematics as text: the TeX that a page has for a formula, or else its MathML on one line."""

from __future__ import annotations

import re

from selectolax.lexbor import LexborNode

_IMAGE_CLASS = re.compile(
    r"(?:math|(?:la)?tex)(?: inline| display)?|ql-img-\w+-(?:formula|equation)\b.*"
)
_DELIMITED = re.compile(
    r"\$\$?([^$].*?)\$\$?|\\\((.+)\\\)|\\\[(.+)\\\]|(\\begin\{(?:displaymath|eq|align|gather).+)",
    re.DOTALL,
)
# MediaWiki's and kramdown's.
_WRAPPED = re.compile(r"\{\\(?:display|text)style (.+)\}|% <!\[CDATA\[(.+)%\]\]>")
_PROSE = re.compile(r"(?=.{0,60}[a-z]{4})[A-Za-z]{2,20} [a-z]{2,20} [A-Za-z]{2}")
_BASE_OF_POWER = re.compile(r"(?:[\d)]|(?<!\w)\w\w?)\Z")
# Other letters may end an ordinal, or mark a note: 2e, No, 2019i.
_VARIABLE = re.compile(r"[-−]?(?:[jknx]|[a-z][-+−]\w{1,2})")
_LAYOUTS = {
    "msup": "{}^{}",
    "mover": "{}^{}",
    "msub": "{}_{}",
    "munder": "{}_{}",
    "msubsup": "{}_{}^{}",
    "munderover": "{}_{}^{}",
    "mfrac": "{}/{}",
    "mroot": "{}^(1/{})",
}
_ROWS = {"msqrt": "√({})", "mtd": "{} ", "mtr": "{}; "}
_LAID_OUT = ", ".join([*_LAYOUTS, *_ROWS, "mmultiscripts", "menclose"])
_TOKENS = ("mi", "mn", "mo", "mtext")
_UNSEEN = ("annotation", "annotation-xml", "mphantom", "-comment")
# Function application, and the invisible times, comma and plus.
_INVISIBLE = dict.fromkeys(range(0x2061, 0x2065)) | {0x2061: " "}
_MAX_DEPTH = 30


def of_mathml(math: LexborNode) -> str:
    """A row of plain symbols, as in "5 μg", reads and is found better than its TeX."""
    if math.first_child is None or math.css_first(_LAID_OUT):
        annotation = math.css_first('annotation[encoding="application/x-tex"]')
        source = annotation.text() if annotation else math.attributes.get("alttext") or ""
        if (annotation or not _PROSE.match(source)) and (tex := _tex(source)):
            return tex
    return _on_one_line(math, 0).translate(_INVISIBLE)


def of_image(attributes: dict[str, str | None]) -> str:
    """Return "" for any other image, and for one that only stands in for MathML."""
    if not (alt := attributes.get("alt")) or "aria-hidden" in attributes:
        return ""
    if alt[0] in "$\\" and _DELIMITED.fullmatch(alt):
        return _tex(alt)
    is_formula = "/_images/math/" in (attributes.get("src") or "")
    is_named = _IMAGE_CLASS.fullmatch(attributes.get("class") or "") and not _PROSE.match(alt)
    return _tex(alt) if is_formula or is_named else ""


def of_script(script: LexborNode) -> str:
    """Return the formula of MathJax 2's script, unless a preview before it shows that."""
    if not _is_tex(script):
        return ""
    before = _previous(script)
    if before and before.is_element_node and before.attributes.get("class") == "MathJax_Preview":
        return "" if before.text(strip=True) or before.css_first("img") else _tex(script.text())
    return _tex(script.text())


def is_drawing(span: LexborNode, name: str) -> bool:
    """Tell the glyphs that KaTeX or MathJax has laid out beside a formula's source."""
    if name == "katex-html":
        return (before := _previous(span)) is not None and before.is_element_node
    if name.rpartition(" ")[2] not in ("MathJax", "MathJax_CHTML", "MathJax_SVG"):
        return False
    # A displayed formula has an element around it.
    return _is_tex(_next(span) or (_next(span.parent) if span.parent else None))


def superscript(before: str, text: str) -> str:
    """Return an exponent with its ^, a footnote's number after a space, and "st" as it is."""
    is_number = text.lstrip("+-−")[:1].isdigit()
    if (is_number or _VARIABLE.fullmatch(text)) and _BASE_OF_POWER.search(before[-3:]):
        return f"^{text}" if is_number or len(text) < 3 else f"^({text})"
    return f" {text}" if is_number else text


def _previous(node: LexborNode) -> LexborNode | None:
    before = node.prev
    return before.prev if before and before.is_empty_text_node else before


def _next(node: LexborNode) -> LexborNode | None:
    after = node.next
    return after.next if after and after.is_empty_text_node else after


def _is_tex(node: LexborNode | None) -> bool:
    kind = node.attributes.get("type") if node and node.tag == "script" else None
    return (kind or "").startswith("math/tex")


def _tex(source: str) -> str:
    source = " ".join(source.split())
    if found := _DELIMITED.fullmatch(source) or _WRAPPED.fullmatch(source):
        source = found[found.lastindex or 0].strip()
    return source and f"${source}$"


def _on_one_line(node: LexborNode, depth: int) -> str:
    children = [e for e in node.iter(include_text=True, skip_empty=True) if e.tag not in _UNSEEN]
    if not children or depth > _MAX_DEPTH:
        return node.text() or " " * (node.tag in ("mspace", "mtext"))
    parts = [_on_one_line(each, depth + 1) for each in children]
    if node.tag == "mfenced":
        get = node.attributes.get
        return f"{get('open', '(') or ''}{','.join(parts)}{get('close', ')') or ''}"
    layout = _LAYOUTS.get(node.tag or "", "")
    if layout.count("{}") != len(parts):
        return _ROWS.get(node.tag or "", "{}").format("".join(parts))
    if node.tag == "mfrac" and node.attributes.get("linethickness") in ("0", "0pt", "0px"):
        layout = "{} choose {}"
    operands = (
        part if len(part) < 2 or child.tag in _TOKENS else f"({part})"
        for child, part in zip(children, parts, strict=True)
    )
    # 2 1/2 is not 21/2.
    is_mixed = node.tag == "mfrac" and node.prev is not None and node.prev.tag == "mn"
    return " " * is_mixed + layout.format(*operands)
