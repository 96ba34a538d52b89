"""The rules that clean a corpus, by the names that ``--keep`` and the data card use."""

from __future__ import annotations

from collections.abc import Iterable

from webmine.corpus import quality, repeats
from webmine.errors import UsageError

STORED_RULES = {
    "noindex": "The page asks not to be indexed.",
    "opted-out": "The page reserves its text from AI training or from text and data mining.",
    "garbled": "Its bytes could not be decoded.",
    "duplicates": "It is a copy or a near-copy of another page.",
}
QUALITY_RULES = {
    "short": f"It has fewer than {quality.MIN_LETTERS} letters.",
    "symbols": f"Under {quality.MIN_LETTER_SHARE:.0%} of it is letters, white space aside.",
    "fragments": f"Under {quality.MIN_SENTENCE_SHARE:.0%} of its letters are in lines of "
    f"{quality.SENTENCE_LETTERS} or more, or it is a list of teasers with no paragraph left.",
    "repetitive": f"Over {quality.MAX_REPEATED_SHARE:.0%} of its runs of {quality.WINDOW} "
    "characters repeat an earlier one.",
}
LINE_RULES = {
    "boilerplate": f"A line that is on {repeats.BOILERPLATE_PAGES} or more pages of its host, and "
    f"on {repeats.PARAGRAPH_SHARE:.0%} of them ({repeats.SHORT_LINE_SHARE:.0%} if it has under "
    f"{repeats.PARAGRAPH_LETTERS} letters).",
    "repeated-paragraphs": f"A further copy of a line of {repeats.PARAGRAPH_LETTERS} or more "
    "letters, in the same page or in another.",
}
_OTHER_LANGUAGE = "Without its repeated lines, it is in a language that was not selected."
RULES = STORED_RULES | QUALITY_RULES | {"other-language": _OTHER_LANGUAGE} | LINE_RULES

_GROUPS = {"junk": QUALITY_RULES, "all": RULES}


def rules_without(kept: Iterable[str]) -> frozenset[str]:
    """Return the rules that stay on when the user keeps what these rules would remove."""
    rules = set(RULES)
    for name in (each.replace("_", "-") for each in kept):
        if name not in RULES and name not in _GROUPS:
            names = ", ".join([*RULES, *_GROUPS])
            raise UsageError(f"There is no rule {name!r}: give --keep any of {names}.")
        rules -= set(_GROUPS.get(name, [name]))
    return frozenset(rules)
