"""Qualified names in a query, such as ``Session.mount`` and ``Vec::retain``.

The page that documents a member seldom writes its name in full, though indexes and lists do.
"""

from __future__ import annotations

import re
from dataclasses import replace

from webmine.search.query import And, Node, Phrase, Word, is_restriction, required_parts
from webmine.search.words import find_words, fold

_QUALIFIED = re.compile(
    r"(?!www\.)(?P<path>(?:_*[a-z]\w*(?:\.|::))*)"
    r"(?P<owner>_*[a-z]\w+)(?P<joint>\.|::?|#|->)(?P<member>_*[a-z]\w+)(?:/\d)?[.,;:!?]*",
    re.ASCII | re.IGNORECASE,
)
# The ends of file names and host names. Those of two letters are all taken for such.
_ENDINGS = re.compile(
    r"""[a-z]?html?|php|aspx?|jsp|cgi|s?css|[jt]sx|[cm]js|vue|xml|xsl|json|ya?ml|toml|ini|cfg|conf
    |config|env|lock|log|bak|txt|rst|mdx|tex|pdf|epub|rtf|docx?|xlsx?|pptx?|od[tsp]|[ct]sv|sql|dat
    |png|jpe?g|gif|svg|webp|ico|tiff?|wav|mov|avi|zip|tar|tgz|rar|iso|deb|rpm|dmg|apk|msi|exe|dll
    |bin|bat|jar|java|class|[ch]pp|cxx|swift|lua|ipynb|cmake|gradle|plist|properties|[a-z]+proj|sln
    |com|org|net|edu|gov|mil|biz|info|dev|app|xyz|local|example|[a-z]{2}[0-9]?""",
    re.VERBOSE | re.IGNORECASE,
)
_ERROR_CODE = re.compile(r"[A-Z]{1,3}\d{3,}")
_TITLES = frozenset({"dr", "mr", "mrs", "ms", "mt", "prof", "rev", "st"})


def members_apart(root: Node) -> Node:
    """Return the query asking for the parts of each qualified name anywhere in a page."""
    parts = required_parts(root)
    is_alone = sum(not is_restriction(part) for part in parts) == 1
    apart = tuple(each for part in parts for each in _apart(part, is_alone=is_alone))
    return root if apart == parts else And(apart, root.typed if isinstance(root, And) else ())


def _apart(part: Node, *, is_alone: bool) -> list[Node]:
    """Only a name that is the whole query favours the page of its class."""
    found = isinstance(part, Phrase) and part.bare and _QUALIFIED.fullmatch(part.written)
    if not found or not _is_member(found):
        return [part]
    path, (owner, *rest), member = (
        [Word(fold(word), None, word) for word in find_words(found[name])]
        for name in ("path", "owner", "member")
    )
    is_alone &= not _may_lack_space(found)
    # A capital may start the name of a class, which has a page of its own: java.util.HashMap.
    may_be_class = is_alone and found["member"][0].isupper()
    is_package = may_be_class and bool(path) and found["owner"].islower()
    owner = replace(owner, is_owner=is_alone and not is_package)
    if member[1:]:
        return [*path, owner, *rest, Phrase(tuple(each.word for each in member), bare=True)]
    return [*path, owner, *rest, replace(member[0], is_owner=may_be_class)]


def _is_member(name: re.Match[str]) -> bool:
    """In lower case alone, a dotted name may be any file or host."""
    if name["joint"] == "#":
        return not (name["path"] and _ENDINGS.fullmatch(name["owner"]))
    if name["joint"] != ".":
        return True
    is_code = "_" in name["member"] or not (name[0].islower() or name[0].isupper())
    return is_code and not any(each.fullmatch(name["member"]) for each in (_ENDINGS, _ERROR_CODE))


def _may_lack_space(name: re.Match[str]) -> bool:
    """Console.Write cannot be told from Jane.Miller, nor a method from St.andrews."""
    is_prose = all(word.isalpha() and word.istitle() for word in name.group("owner", "member"))
    is_title = name["owner"].lower() in _TITLES
    return name["joint"] == "." and not name["path"] and (is_prose or is_title)
