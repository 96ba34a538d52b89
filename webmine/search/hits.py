"""The ranked entries of one page of results into what the searcher sees of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from webmine.search.analysis import margin_of
from webmine.search.matching import positions_in
from webmine.search.query import Word, leaves
from webmine.search.ranking import Ranked
from webmine.search.results import Hit
from webmine.search.snapshot import Snapshot
from webmine.search.snippets import Marks, Spans, snippet, title_highlights
from webmine.search.terms import Field
from webmine.search.words import STOP_WORDS
from webmine.store.database import Document
from webmine.store.index_entries import page_texts

_COPIED = ("url", "title", "host", "language", "type", "date", "noarchive", "fields")


def make_hits(snapshot: Snapshot, ranked: Sequence[Ranked], *, explain: bool) -> list[Hit]:
    """Pages that left the index a moment ago are left out."""
    hits: dict[int, Hit] = {}
    for crawl, db in enumerate(snapshot.dbs):
        own = {at: each for at, each in enumerate(ranked) if each.entry["crawl"] == crawl}
        if not own:
            continue
        shown = snapshot.entries[crawl].to_show([each.entry["_id"] for each in own.values()])
        own = {at: each for at, each in own.items() if each.entry["_id"] in shown}
        marks = {at: _marks(each) for at, each in own.items()}
        full = any(not each[Field.BODY] and each[Field.MARGIN] for each in marks.values())
        pages = page_texts(db, [entry["page"] for entry in shown.values()], full=full)
        for at, (entry, scores, row) in own.items():
            entry = entry | shown[entry["_id"]]
            text, highlights = _snippet(entry, pages.get(entry["page"]), marks[at])
            hits[at] = Hit(
                snippet=text,
                score=float(scores.total[row]),
                crawl=db.name,
                highlights=highlights,
                title_highlights=title_highlights(entry["title"], marks[at][Field.TITLE]),
                explanation=scores.explain(row) if explain else None,
                **{name: entry[name] for name in _COPIED},
            )
    return [hits[at] for at in sorted(hits)]


def _marks(ranked: Ranked) -> dict[Field, list[Marks]]:
    batch = ranked.scores.batch
    wanted = {leaf for leaf, excluded in leaves(batch.plan.root) if not excluded}
    wanted = {leaf for leaf in wanted if batch.plan.terms_of[leaf]}
    telling = {leaf for leaf in wanted if not (isinstance(leaf, Word) and leaf.word in STOP_WORDS)}
    marks: dict[Field, list[Marks]] = {Field.TITLE: [], Field.BODY: [], Field.MARGIN: []}
    for leaf, terms in batch.plan.terms_of.items():
        if leaf in (telling or wanted):
            weight = ranked.scores.rarity(terms)
            for field, found in marks.items():
                if len(positions := positions_in(batch.leaf_spots(leaf), ranked.row, field)):
                    found.append(Marks(positions, weight))
    return marks


def _snippet(
    entry: Document, page: Document | None, marks: Mapping[Field, list[Marks]]
) -> tuple[str, Spans]:
    if page is None or "nosnippet" in page.get("meta", {}).get("robots", "").lower():
        return "", []
    # Positions hold only for the text that was indexed.
    if entry["digest"].startswith(page["digest"]):
        if marks[Field.BODY]:
            return snippet(page["text"], entry["blocks"]["body"], marks[Field.BODY])
        if marks[Field.MARGIN] and not marks[Field.TITLE]:
            margin = margin_of(page["text"], page["full_text"])
            return snippet(margin, entry["blocks"]["margin"], marks[Field.MARGIN])
    return snippet(page.get("meta", {}).get("description") or page["text"], b"", [])
