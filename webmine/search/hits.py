"""Builds the hits of one page of results: title, snippet, highlights."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import orjson

from webmine.search.expansion import Term
from webmine.search.matching import PLACE_BITS, POSITION_BITS, merged
from webmine.search.plan import Plan
from webmine.search.query import Phrase, Word, is_label
from webmine.search.ranking import Ranked
from webmine.search.results import Hit
from webmine.search.scoring import Scores
from webmine.search.snapshot import Snapshot
from webmine.search.snippets import (
    Marks,
    Spans,
    after_headline,
    find_marks,
    joined,
    snippet,
    title_highlights,
)
from webmine.search.terms import Field, Integers, naming_labels
from webmine.search.titles import SHARED_BY_PAGES, is_placeholder
from webmine.search.words import fold, word_pattern

_SHOWN = (Field.TITLE, Field.BODY, Field.MARGIN, Field.DESCRIPTION)


def make_hits(
    snapshot: Snapshot, plan: Plan, ranked: Sequence[Ranked], *, explain: bool
) -> list[Hit]:
    marks = {
        scores: _marks(plan, scores, [each.row for each in ranked if each.scores is scores])
        for scores in {each.scores for each in ranked}
    }
    hits = []
    for _, page, scores, row in ranked:
        details, body, margin = page.record.shown()
        shown, found = orjson.loads(details), marks[scores][row]
        title, in_title = _title(snapshot, plan, shown, body, found)
        text, highlights = _snippet(shown, title, body, margin, found)
        hit = Hit(
            page.url,
            title,
            text,
            float(scores.total[row]),
            crawl=snapshot.dbs[page.crawl].name,
            host=page.host,
            language=page.language,
            type=page.type,
            date=shown["date"] and datetime.fromisoformat(shown["date"]),
            published=shown["published"] and datetime.fromisoformat(shown["published"]),
            noarchive=shown["noarchive"],
            highlights=highlights,
            title_highlights=in_title,
            fields=shown["fields"],
            explanation=scores.explain(row) if explain else None,
        )
        hits.append(hit)
    return hits


def _spots(plan: Plan, scores: Scores) -> list[tuple[Integers, float]]:
    """Return the spots by which the batch matches each part of the query, and its weight."""
    wanted = [leaf for leaf, terms in plan.terms_of.items() if terms and not is_label(leaf)]
    telling = [leaf for leaf in wanted if not (isinstance(leaf, Word) and leaf.is_stop_word)]
    found = []
    for leaf in telling or wanted:
        terms = plan.terms_of[leaf]
        if isinstance(leaf, Phrase) and leaf.bare:
            spots = merged([scores.batch.spots(each) for each in plan.forms(leaf)])
        elif isinstance(leaf, Phrase):
            spots = scores.batch.phrase_spots(terms, leaf.slop)
        else:
            spots = scores.batch.spots(terms[0])
        found.append((spots, scores.rarity(terms)))
    return found


def _marks(plan: Plan, scores: Scores, rows: Sequence[int]) -> dict[int, list[Marks]]:
    """Return the marks of these rows of a batch, in each field that is shown."""
    firsts = [row << PLACE_BITS | field << POSITION_BITS for row in rows for field in _SHOWN]
    marks, step = find_marks(_spots(plan, scores), firsts), len(_SHOWN)
    return {row: marks[n * step : (n + 1) * step] for n, row in enumerate(rows)}


def _title(
    snapshot: Snapshot, plan: Plan, shown: dict[str, Any], body: str, marks: list[Marks]
) -> tuple[str, Spans]:
    """A page's other name replaces a placeholder, and goes before a title that others have."""
    title, name = shown["title"], shown.get("name")
    in_title = title_highlights(title, marks[0])
    if not (name and _tells_apart(snapshot, title, name, opens_text=body.startswith(name))):
        return title, in_title
    if body.startswith(name):
        in_name = title_highlights(name, marks[1])
    else:
        words = word_pattern(name).finditer(name)
        in_name = joined([word.span() for word in words if fold(word[0]) in plan.words])
    if is_placeholder(title):
        return name, in_name
    start = f"{name} – "
    return start + title, in_name + [(a + len(start), b + len(start)) for a, b in in_title]


def _tells_apart(snapshot: Snapshot, title: str, name: str, *, opens_text: bool) -> bool:
    """A name that several of the title's pages have is a "Next", or a heading like "Contents"."""
    with_title, with_both = (
        snapshot.doc_freq(Term.exact(label, Field.LABEL).clause(margin=False))
        for label in naming_labels(title, name)
    )
    if with_both >= SHARED_BY_PAGES and (2 * with_both > with_title or not opens_text):
        return False
    return with_title >= SHARED_BY_PAGES or is_placeholder(title)


def _snippet(
    shown: dict[str, Any], title: str, body: str, margin: str, marks: list[Marks]
) -> tuple[str, Spans]:
    in_title, in_body, in_margin, in_description = marks
    if in_body.positions:
        return snippet(body, shown["blocks"]["body"], after_headline(body, title, in_body))
    if in_description.positions:
        return snippet(shown["description"], marks=in_description)
    if in_margin.positions and not in_title.positions:
        return snippet(margin, shown["blocks"]["margin"], in_margin)
    return snippet(shown["description"] or body)
