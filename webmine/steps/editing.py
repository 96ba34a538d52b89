"""Editors' changes to a crawl, for the commands and for /admin. Each returns what it has done."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

from webmine.config import Config
from webmine.crawl.saved_settings import with_saved_settings
from webmine.dedup.online import forget_pages, recluster_members, stored_params
from webmine.dedup.recluster import recluster_changed
from webmine.errors import UsageError
from webmine.graph import rerank_crawl, warning_if_too_large
from webmine.search import index_crawl
from webmine.search.curation import MAX_SYNONYM_WORDS, is_above, pin_key
from webmine.search.words import split_words
from webmine.store import sketches
from webmine.store.curation import EditorRule, delete_rules, editor_rules, put_rules, removals
from webmine.store.database import CrawlDb
from webmine.store.index_state import is_indexed, meili_state
from webmine.store.inlinks import is_inverted
from webmine.store.pages import find_page
from webmine.store.ranks import ranked_at
from webmine.store.removals import MarkedPages, mark_removed, removed_pages
from webmine.store.urls import final_url, find_record
from webmine.urls.normalize import url_id
from webmine.urls.rules import UrlRules
from webmine.urls.seeds import parse_url
from webmine.urls.wildcards import UrlPatterns
from webmine.utils.terminal import counted
from webmine.utils.text import encodable

MAX_PINS = 10
MAX_SYNONYMS = 20
MAX_CHARACTERS = 200

_NAMED = 5


def remove(dbs: Sequence[CrawlDb], config: Config, texts: Sequence[str]) -> list[str]:
    """Take pages out of these crawls' search, cached copies and exports, and keep them out."""
    if not (texts := [text.strip() for text in texts if text.strip()]):
        raise UsageError("Name a URL to remove, or a pattern such as https://example.org/old/*.")
    rules = [{text: _pattern(db, config, text) for text in texts} for db in dbs]
    # Ranking one crawl can take minutes, or fail, and a second run would find no new marks.
    # So every crawl has its rules, marks and duplicates first.
    for db, patterns in zip(dbs, rules, strict=True):
        put_rules(db, "removal", (EditorRule(each, each) for each in patterns.values()))
    marks, removed, copies = [mark_removed(db) for db in dbs], set[str](), set[str]()
    for db, marked in zip(dbs, marks, strict=True):
        removed.update(marked.removed)
        copies |= _copies(db, marked.removed)
        _update_duplicates(db, config, marked)
    for db in dbs:
        _rank_and_index(db, config)
    said = [f"Removed {counted(len(removed), 'page')}: {_listed(removed)}"] if removed else []
    if copies:
        said.append(f"The same text can still be found at {_listed(copies)}")
    out = {url for db in dbs for url in removed_pages(db)}
    if idle := [text for text in texts if not UrlPatterns(e[text] for e in rules).matches_any(out)]:
        said.append(f"No stored page matches {_listed(idle)}. Any crawled later is kept out.")
    return said or ["These pages are removed already."]


def restore(dbs: Sequence[CrawlDb], config: Config, texts: Sequence[str]) -> list[str]:
    """Undo removals, each named as it was made."""
    rules, keys = {rule.key for rule in removals(dbs)}, set[str]()
    for text in texts:
        named = {text} if text in rules else {_pattern(db, config, text) for db in dbs}
        if not named & rules:
            wider = [rule for rule in sorted(rules) if UrlPatterns([rule]).matches_any(named)]
            advice = f"undo {wider[0]}, which covers it" if wider else "`webmine remove` lists them"
            raise UsageError(f"{min(named)} is not among the removals: {advice}.")
        keys |= named & rules
    restored = set[str]()
    for db in dbs:
        delete_rules(db, "removal", keys)
        _update_duplicates(db, config, marked := mark_removed(db))
        _rank_and_index(db, config)
        restored.update(marked.restored)
    return [f"Undid {counted(len(keys), 'removal')}: {counted(len(restored), 'page')} back."]


def pin(
    db: CrawlDb, config: Config, query: str, urls: Sequence[str], others: Sequence[CrawlDb] = ()
) -> list[str]:
    """Put these pages first for a query, in place of those that were pinned for it.

    A page may also be in one of the *others*, which are searched together with *db*.
    """
    key = _pin_key(query)
    pages = [_indexed_url([db, *others], config, url) for url in urls if url.strip()]
    if not 1 <= len(pages := list(dict.fromkeys(pages))) <= MAX_PINS:
        raise UsageError(f"Name 1 to {MAX_PINS} pages to pin for a query.")
    put_rules(db, "pin", [EditorRule(key, query := " ".join(query.split()), tuple(pages))])
    return [f"Pinned for “{query}”: {_listed(pages)}"]


def unpin(db: CrawlDb, query: str) -> list[str]:
    if (key := _pin_key(query)) not in {rule.key for rule in editor_rules(db, "pin")}:
        raise UsageError(f"Nothing is pinned for “{query}”: `webmine pin` lists the pins.")
    delete_rules(db, "pin", [key])
    return [f"Nothing is pinned for “{query}” now."]


def add_synonyms(db: CrawlDb, texts: Sequence[str]) -> list[str]:
    """Let each of these words or phrases find the others. Commas part them too."""
    if not 2 <= len(terms := _terms(texts)) <= MAX_SYNONYMS:
        raise UsageError(f"Give 2 to {MAX_SYNONYMS} different synonyms, such as canteen, mensa.")
    shown = ", ".join(terms.values())
    put_rules(db, "synonyms", [EditorRule(",".join(sorted(terms)), shown, tuple(terms.values()))])
    return [f"Each of these now finds the others: {shown}."]


def drop_synonyms(db: CrawlDb, texts: Sequence[str]) -> list[str]:
    """Drop the group of just these terms, or else those that have them all."""
    terms, rules = set(_terms(texts)), editor_rules(db, "synonyms")
    groups = [rule for rule in rules if terms == set(rule.key.split(","))]
    groups = groups or [rule for rule in rules if terms and terms <= set(rule.key.split(","))]
    if not groups:
        raise UsageError("No group of synonyms has those words: `webmine synonyms` lists them.")
    delete_rules(db, "synonyms", (rule.key for rule in groups))
    return [f"No longer synonyms: {rule.text}." for rule in groups]


def _copies(db: CrawlDb, urls: Sequence[str]) -> set[str]:
    """Return the pages with the text of these that are still to be indexed."""
    kept = {page.duplicate_of or url for url, page in sketches.members_by_url(db, urls).items()}
    cluster = (*sketches.members_by_url(db, kept).values(), *sketches.duplicates_of(db, kept))
    return {page.url for page in cluster if not page.excluded}


def _update_duplicates(db: CrawlDb, given: Config, marked: MarkedPages) -> None:
    config = _settings_of(db, given)
    forget_pages(db, config, marked.removed)
    if marked.restored:
        sketches.log_changes(db, sketches.PageChanges(marked.restored, [], []))
    members = sketches.members_by_url(db, [*marked.removed, *marked.restored]).values()
    if sketched := [each for each in members if each.sketch]:
        recluster_members(db, params := stored_params(db, config), sketched)
        # Those marks are as a running crawl makes them: the first is kept, and templates count.
        if sketches.dedup_state(db).scheme:
            rule = {
                "WEBMINE_DUPLICATE_THRESHOLD": params.threshold,
                "WEBMINE_DUPLICATE_EXACT": params.exact,
                "WEBMINE_DISCOUNT_TEMPLATES": params.discount_templates,
            }
            recluster_changed(db, config.replace(**rule))


def _rank_and_index(db: CrawlDb, given: Config) -> None:
    """Also when no mark has changed, so that an interrupted command can be run again."""
    if is_inverted(db) or ranked_at(db):
        with warning_if_too_large():
            rerank_crawl(db, given)
    # `webmine serve` fills Meilisearch even for a crawl that was never indexed.
    if is_indexed(db) or meili_state(db):
        index_crawl(db, _settings_of(db, given))


def _settings_of(db: CrawlDb, config: Config) -> Config:
    """A saved Nutch folder that is gone must not stop an editor."""
    with suppress(UsageError):
        return with_saved_settings(db, config)
    return config


def _pattern(db: CrawlDb, config: Config, text: str) -> str:
    text = text.strip()
    if "*" not in text:
        target = final_url(db, url := _spelled(db, config, text))
        return url if is_above(target, url) else target
    if text.endswith("*?"):
        raise UsageError(f"{text} would also match URLs without a query: write {text}*.")
    if text.startswith("/"):
        raise UsageError(f"{text} has no host: write https://example.org{text}, or *{text}.")
    host, slash, path = text.split("://", 1)[-1].partition("/")
    if "*" not in host:
        if "#" not in (pattern := parse_url(text)) and "#" in text:
            raise UsageError(f"{text} would remove all of {pattern}: for a # in a name, write %23.")
        return pattern
    # "*Draft*" is no host's name, so its case is kept.
    return encodable(f"{host.lower() if slash else host}{slash}{path}")


def _spelled(db: CrawlDb, config: Config, text: str) -> str:
    """Return the URL as the crawl spells it."""
    if not find_record(db, url_id(url := parse_url(text.strip()))):
        with suppress(UsageError):
            url = UrlRules(_settings_of(db, config)).normalize(url)
    return url


def _indexed_url(dbs: Sequence[CrawlDb], config: Config, text: str) -> str:
    for db in dbs:
        page = find_page(db, url := final_url(db, _spelled(db, config, text)))
        if page and not page.excluded:
            return page.duplicate_of or page.url
    raise UsageError(f"{url} is not in the index: `webmine why URL` says why.")


def _pin_key(query: str) -> str:
    if len(query) > MAX_CHARACTERS or not query.isprintable() or not (key := pin_key(query)):
        raise UsageError(f"Pin pages for a query of words, of up to {MAX_CHARACTERS} characters.")
    return key


def _terms(texts: Sequence[str]) -> dict[str, str]:
    """Return each term as it was written, by its folded words."""
    parts = re.split("[,，،、]", encodable(",".join(texts)))
    terms = {" ".join(split_words(part)): " ".join(part.split()) for part in parts}
    terms.pop("", None)
    if any(len(e.split()) > MAX_SYNONYM_WORDS or len(e) > MAX_CHARACTERS for e in terms.values()):
        raise UsageError(f"A synonym has up to {MAX_SYNONYM_WORDS} words: put commas between them.")
    return terms


def _listed(urls: Sequence[str] | set[str]) -> str:
    urls = sorted(urls) if isinstance(urls, set) else urls
    more = f" and {len(urls) - _NAMED:,} more" if urls[_NAMED:] else ""
    return ", ".join(urls[:_NAMED]) + more
