"""Mathematics as text: the TeX that a page has for a formula, or else its MathML on one line."""

from __future__ import annotations

import re

from selectolax.lexbor import LexborNode

_IMAGE_CLASS = re.compile(r"(?:^| )(?:math|(?:la)?tex|ql-img-\w+-(?:formula|equation))(?: |$)")
_DELIMITED = re.compile(
    r"\$\$?(.+?)\$\$?|\\\((.+)\\\)|\\\[(.+)\\\]|(\\begin\{(?:displaymath|eq|align|gather).+)",
    re.DOTALL,
)
_STYLE = re.compile(r"\{\\(?:display|text)style (.+)\}")
_BASE_OF_POWER = re.compile(r"(?:[\d)]|(?<!\w)\w\w?)\Z")
# Other letters may end an ordinal or an abbreviation, as in 2e and No.
_VARIABLE = re.compile(r"[-−]?[ijknpx](?:[-+−]\w{1,2})?")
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
_ROWS = {"msqrt": "√({})", "mfenced": "({})", "mtd": "{} ", "mtr": "{}; "}
_UNSEEN = ("annotation", "annotation-xml", "mphantom", "-comment")
# Function application, and the invisible times, comma and plus.
_INVISIBLE = dict.fromkeys(range(0x2061, 0x2065)) | {0x2061: " "}
_MAX_DEPTH = 30


def of_mathml(math: LexborNode) -> str:
    annotation = math.css_first('annotation[encoding="application/x-tex"]')
    if tex := _tex(annotation.text() if annotation else math.attributes.get("alttext") or ""):
        return tex
    return _on_one_line(math, 0).translate(_INVISIBLE)


def of_image(attributes: dict[str, str | None]) -> str:
    """Return "" for any other image, and for one that only stands in for MathML."""
    if not (alt := attributes.get("alt")) or "aria-hidden" in attributes:
        return ""
    if alt[0] in "$\\" and _DELIMITED.fullmatch(alt):
        return _tex(alt)
    is_formula = "/_images/math/" in (attributes.get("src") or "")
    return _tex(alt) if is_formula or _IMAGE_CLASS.search(attributes.get("class") or "") else ""


def of_script(script: LexborNode) -> str:
    """Return the formula of MathJax 2's script, unless a preview before it shows that."""
    if not (script.attributes.get("type") or "").startswith("math/tex"):
        return ""
    before = script.prev
    before = before.prev if before and before.is_empty_text_node else before
    is_preview = (
        before and before.is_element_node and before.attributes.get("class") == "MathJax_Preview"
    )
    return "" if before and is_preview and before.text(strip=True) else _tex(script.text())


def is_drawing(span: LexborNode, name: str) -> bool:
    """Tell the glyphs that KaTeX or MathJax has laid out beside a formula's source."""
    if name == "katex-html":
        return span.prev is not None
    return name.rpartition(" ")[2] in ("MathJax", "MathJax_CHTML", "MathJax_SVG")


def superscript(before: str, text: str) -> str:
    """Return an exponent with its ^, a footnote's number after a space, and "st" as it is."""
    is_number = text.lstrip("+-−")[:1].isdigit()
    if (is_number or _VARIABLE.fullmatch(text)) and _BASE_OF_POWER.search(before[-3:]):
        return f"^{text}" if is_number or len(text) < 3 else f"^({text})"
    return f" {text}" if is_number else text


def _tex(source: str) -> str:
    source = " ".join(source.split())
    if found := _DELIMITED.fullmatch(source) or _STYLE.fullmatch(source):
        source = found[found.lastindex or 0].strip()
    return source and f"${source}$"


def _on_one_line(node: LexborNode, depth: int) -> str:
    children = [e for e in node.iter(include_text=True, skip_empty=True) if e.tag not in _UNSEEN]
    if not children or depth > _MAX_DEPTH:
        parts = [node.text() or " " * (node.tag in ("mspace", "mtext"))]
    else:
        parts = [_on_one_line(each, depth + 1) for each in children]
    layout = _LAYOUTS.get(node.tag or "", "")
    if layout.count("{}") == len(parts):
        return layout.format(*(e if len(e) < 2 or e.isalnum() else f"({e})" for e in parts))
    return _ROWS.get(node.tag or "", "{}").format("".join(parts))
