"""Applies editors' rules to a search: synonyms to its query, and pins to its order."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from webmine.search.engine import Clause, Order, all_of, with_ids
from webmine.search.query import (
    OPTION,
    And,
    Node,
    Or,
    Phrase,
    Prefix,
    Word,
    is_restriction,
    parse_query,
    wanted_leaves,
    words_of,
)
from webmine.search.ranking import Ranked, Ranking
from webmine.search.relaxation import is_loose
from webmine.search.results import Factor, Hit, Note
from webmine.search.snapshot import Snapshot
from webmine.search.stop_words import STOP_WORDS
from webmine.search.words import find_words, split_words, stem
from webmine.store.curation import editor_rules, removed_urls
from webmine.store.database import CrawlDb
from webmine.store.pages import find_page
from webmine.store.urls import final_url
from webmine.urls.normalize import INDEX_PAGE, bare_address, url_id

MAX_SYNONYM_WORDS = 6

Words = tuple[str, ...]


class Synonym(NamedTuple):
    """Words of a query, and what editors have said that they also mean."""

    typed: str
    others: tuple[str, ...]

    def __str__(self) -> str:
        return f"“{self.typed}” also finds {', '.join(f'“{each}”' for each in self.others)}."


def pin_key(query: str, own_fields: Collection[str] = ()) -> str:
    """Return what a query is pinned under: its words in any order, without its restrictions."""
    return _sorted_words(OPTION.sub(r"\1", query), own_fields)


def _sorted_words(query: str, own_fields: Collection[str]) -> str:
    parts = [
        part for part in _parts(parse_query(query, own_fields).root) if not is_restriction(part)
    ]
    wanted = [leaf for part in parts for leaf in wanted_leaves(part)]
    starts = [f"{leaf.start}*" for leaf in wanted if isinstance(leaf, Prefix)]
    return " ".join(sorted([*starts, *(word for leaf in wanted for word in words_of(leaf))]))


class Curation:
    """The rules of the searched crawls, at one time. Synonyms are stemmed for *languages*."""

    def __init__(self, dbs: Sequence[CrawlDb], languages: Sequence[str]) -> None:
        self._removed = {db.name: removed_urls(db) for db in dbs}
        self._languages = ("", *languages)
        self._pins: dict[str, list[str]] = {}
        self._synonyms: dict[tuple[str, Words], list[str]] = {}
        for db in dbs:
            for rule in editor_rules(db, "pin"):
                self._pins.setdefault(rule.key, []).extend(rule.values)
            for rule in editor_rules(db, "synonyms"):
                self._add_synonyms(rule.values)

    def is_removed(self, crawl: str, url: str) -> bool:
        """An index may be a moment behind, or cut off from its crawl."""
        return url in self._removed[crawl]

    def has_rule_for(self, query: str) -> bool:
        return bool(self.pins(query) or (self._synonyms and self.synonyms(parse_query(query).root)))

    def pins(self, query: str, own_fields: Collection[str] = ()) -> list[str]:
        """An own field may be among the words of the pinned query, or a filter."""
        if not self._pins:
            return []
        return self._pins_of(query, ()) or self._pins_of(query, own_fields)

    def _pins_of(self, query: str, own_fields: Collection[str]) -> list[str]:
        """A minus before one letter may be an option of the pinned query, or an exclusion."""
        as_option, as_typed = pin_key(query, own_fields), _sorted_words(query, own_fields)
        return self._pins.get(as_option) or self._pins.get(as_typed, [])

    def pinned(
        self, query: str, snapshot: Snapshot, ranking: Ranking, clause: Callable[[Node], Clause]
    ) -> list[Ranked]:
        """Return the query's pinned pages that are indexed and meet its restrictions, in order."""
        if not (urls := self.pins(query, snapshot.own_fields)):
            return []
        ids = [each for url in urls for each in _ids_of_pin(snapshot, url)]
        restrictions = filter(is_restriction, _parts(snapshot.parse(query).root))
        where = all_of(with_ids(ids), *map(clause, restrictions))
        scored = ranking.score(snapshot.best(where, Order("prior"), len(ids))[0])
        found = {url_id(each.page.url): each for each in reversed(scored)}
        return [found[each] for each in dict.fromkeys(ids) if each in found]

    def expanded(self, root: Node, is_found: Callable[[Node], bool]) -> Node:
        """Return the query with each plain word, or row of them, ORed with its synonyms."""
        return _pruned(self._expand(root, []), is_found) if self._synonyms else root

    def synonyms(self, root: Node) -> list[Synonym]:
        used: list[Synonym] = []
        if self._synonyms:
            self._expand(root, used)
        return list(dict.fromkeys(used))

    def notes(self, root: Node) -> list[Note]:
        return [Note("synonym", str(each)) for each in self.synonyms(root)]

    def annotate(self, hits: Sequence[Hit], pinned: Sequence[Ranked], root: Node) -> None:
        """Mark the pinned hits, and name the rules in explanations. They add nothing to a score."""
        places = {each.page.url: place for place, each in enumerate(pinned, 1)}
        synonyms = [Factor("synonym", 0.0, str(each)) for each in self.synonyms(root)]
        for hit in hits:
            hit.pinned = hit.url in places
            if hit.explanation is not None:
                hit.explanation += synonyms
                if hit.pinned:
                    detail = f"An editor has put it in place {places[hit.url]}, whatever its score."
                    hit.explanation.insert(0, Factor("pinned", 0.0, detail))

    def _add_synonyms(self, group: Sequence[str]) -> None:
        for text in group:
            words = tuple(split_words(text))
            # A weak search drops its stop words before it gets here.
            telling = tuple(word for word in words if word not in STOP_WORDS)
            for key in {*self._keys(words), *self._keys(telling if telling[1:] else words)}:
                self._synonyms.setdefault(key, []).extend(each for each in group if each != text)

    def _keys(self, words: Words) -> Iterator[tuple[str, Words]]:
        for code in self._languages:
            yield code, tuple(stem(word, code) if code else word for word in words)

    def _expand(self, node: Node, used: list[Synonym]) -> Node:
        if isinstance(node, Or):
            done = self._expand_all(node.children, Or, used)
            return Or(tuple(done), node.needed)
        done = self._expand_all(_parts(node), And, used)
        return And(tuple(done), node.typed) if isinstance(node, And) else done[0]

    def _expand_all(
        self,
        rest: tuple[Node, ...],
        kind: type[And | Or],
        used: list[Synonym],
        most_words: int = MAX_SYNONYM_WORDS,
        covered: Collection[Words] = (),
    ) -> list[Node]:
        done = list[Node]()
        while rest:
            length, synonym = self._longest_match(rest[:most_words], covered)
            row, rest = rest[:length], rest[length:]
            if not synonym:
                done.append(self._expand(row[0], used) if isinstance(row[0], And | Or) else row[0])
                continue
            used.append(synonym)
            # The words of a longer term keep their own synonyms, but not those of the term again.
            group = {*covered, *(tuple(split_words(e)) for e in (synonym.typed, *synonym.others))}
            own = self._expand_all(row, kind, used, length - 1, group) if row[1:] else list(row)
            others = [_node(each, row) for each in synonym.others]
            if kind is And and own[1:]:
                own = [And(tuple(own))]
            # Where only some words are needed, a synonym counts for all that it stands for.
            done += (Or((each, *others)) for each in own)
        return done

    def _longest_match(
        self, nodes: Sequence[Node], covered: Collection[Words]
    ) -> tuple[int, Synonym | None]:
        for length in range(len(nodes), 0, -1):
            if all(map(_is_plain, nodes[:length])):
                words = tuple(word for node in nodes[:length] for word in words_of(node))
                found = (each for key in self._keys(words) for each in self._synonyms.get(key, ()))
                known = {words, *covered}
                if others := [each for each in found if tuple(split_words(each)) not in known]:
                    return length, Synonym(" ".join(words), tuple(dict.fromkeys(others)))
        return 1, None


@lru_cache(maxsize=32)
def read_curation(dbs: tuple[CrawlDb, ...], languages: Words, _versions: Words) -> Curation:
    """Read the rules, unless their versions are as they were."""
    return Curation(dbs, languages)


def _ids_of_pin(snapshot: Snapshot, url: str) -> list[bytes]:
    """A pinned page may since have moved, or become a duplicate."""
    if snapshot.count(with_ids([own := url_id(url)])):
        return [own]
    targets = {db: final_url(db, url) for db in snapshot.dbs}
    pages = (find_page(db, to) for db, to in targets.items() if not is_above(to, url))
    return [url_id(page.duplicate_of or page.url) for page in pages if page] or [own]


def is_above(folder: str, url: str) -> bool:
    """A redirect to the home page, or to its section, means that a page was deleted."""
    folder, url = bare_address(folder), bare_address(url)
    rest = url.removeprefix(f"{folder.rstrip('/')}/")
    # On the home page alone, a query names another page: /?p=57.
    is_same = INDEX_PAGE.fullmatch("/" + (rest.partition("?")[0] if "/" in folder[:-1] else rest))
    return rest != url and not is_same


def _parts(root: Node) -> tuple[Node, ...]:
    return root.children if isinstance(root, And) else (root,)


def _pruned(node: Node, is_found: Callable[[Node], bool]) -> Node:
    """Drop the synonyms that no page has. They would weigh as the rarest words of the query."""
    if not isinstance(node, And | Or):
        return node
    kept = [each for each in node.children if not getattr(each, "synonym_of", ()) or is_found(each)]
    children = tuple(_pruned(each, is_found) for each in kept)
    return children[0] if len(kept) == 1 < len(node.children) else replace(node, children=children)


def _is_plain(node: Node) -> bool:
    return is_loose(node) and not isinstance(node, Prefix)


def _node(text: str, typed: tuple[Node, ...]) -> Node:
    first, *more = words = tuple(split_words(text))
    if more:
        return Phrase(words, bare=True, synonym_of=typed)
    return Word(first, None, find_words(text)[0], synonym_of=typed)
