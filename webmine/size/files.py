"""Reads saved search results, hit counts and word lists, as people and programs write them."""

from __future__ import annotations

import csv
import io
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from webmine.errors import UsageError
from webmine.size.keys import as_url
from webmine.utils.files import read_text
from webmine.utils.terminal import printable

_URL_NAMES = ("url", "link", "href", "uri", "urls", "links", "result url", "address", "page")
_QUERY_NAMES = ("query", "q", "word", "term", "keyword", "search", "search term", "words")
_COUNT_NAMES = ("hits", "count", "total", "results", "hit count", "number of results")
_LIST_NAMES = ("results", "hits", "items", "organic results", "urls", "links", "data", "value")
_HEADER_ROWS = 20
# Invisible marks, comment lines and Markdown's fences. The line ends stay, for the line numbers.
_IGNORED = re.compile("[\u200b\u200e\u200f]|^[ \t]*(?:#(?![,;\t])|//|```).*", re.MULTILINE)
_COUNT_IN_WORDS = re.compile(r"(?i)^(?:about|approx\.?|ca\.?|~) ?| (?:results|hits)$")
_WHOLE_ADDRESS = re.compile(r"(?i)\b(?:https?|ftp|file)://\S+")
_BEFORE_COUNT = re.compile(r"(?<!\s)(?:\s*[,;:\t]\s*|\s+(?=\d))")
_PLAIN_COUNT = re.compile(r"(\d+)(?:[.,]0{1,2})?")
_GROUPED_COUNT = re.compile(r"\d{1,3}([., '’_])(?:\d{2,3}\1)*\d{3}(?:(?!\1)[.,]0+)?")
_SCIENTIFIC_COUNT = re.compile(r"\d(?:[.,]\d+)?[eE]\+?\d\d?")

Row = tuple[str, str, str]
"""Where in the file, the query (empty if there is none), and the value."""


class SavedResults(NamedTuple):
    """Search results by query, with notes on reading them."""

    urls: dict[str, list[str]]
    """By query. Results saved without their query are under ""."""
    notes: list[str]


def query_key(query: str) -> str:
    """Fold what does not make another query: case, spacing, full-width letters and controls."""
    return printable(" ".join(unicodedata.normalize("NFKC", query).lower().split()))


def read_results(path: str) -> SavedResults:
    text = _read(path)
    if text.lstrip().startswith(("{", "[")):
        rows = [row for place, value in _json_values(path, text) for row in _urls(place, value)]
    else:
        rows = _result_rows(path, text)
    urls: dict[str, list[str]] = {}
    skipped = []
    for place, query, value in rows:
        if url := as_url(value):
            urls.setdefault(query_key(query), []).append(url)
        elif value:
            skipped.append(place)
        elif query:
            urls.setdefault(query_key(query), [])
    if not any(urls.values()):
        raise UsageError(
            f"{path} holds no URL: give one a line, or a column or JSON key named url."
        )
    note = [
        f"{path}: skipped {len(skipped):,} without a URL, first {each}." for each in skipped[:1]
    ]
    return SavedResults(urls, note)


def read_hit_counts(path: str) -> dict[str, int]:
    text = _read(path)
    if text.lstrip().startswith(("{", "[")):
        rows = [row for place, value in _json_values(path, text) for row in _counts(place, value)]
    else:
        rows = _named_rows(path, text, _COUNT_NAMES) or _count_lines(text)
    counts: dict[str, int] = {}
    for place, word, value in rows:
        count = _whole_number(value)
        if count is None or not word:
            raise UsageError(
                f"{path}, {place}: {word[:40]!r}, {value[:40]!r} is not a word and its hit count: "
                "write them as in `library,1230000`."
            )
        if counts.setdefault(query_key(word), count) != count:
            raise UsageError(f"{path}, {place}: {word[:40]!r} has a second hit count: keep one.")
    if counts.get("total", -1) * 2 == sum(counts.values()):
        del counts["total"]  # a spreadsheet's sum, not the word
    if not counts:
        raise UsageError(f"{path} holds no hit counts: write lines such as `library,1230000`.")
    return counts


def read_queries(path: str) -> list[str]:
    lines = [" ".join(line.split()) for _, line in _lines(_read(path))]
    if not lines:
        raise UsageError(f"{path} holds no query: write one a line.")
    return list(dict.fromkeys(lines))


def _read(path: str) -> str:
    text = read_text(path)
    if text.startswith(("PK\x03\x04", "ÐÏ\x11")) or "\x00" in text:
        raise UsageError(f"{path} is not a text file: save it as CSV.")
    return unicodedata.normalize("NFC", _IGNORED.sub("", text))


def _lines(text: str) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip(", ;\t\xa0"):
            yield f"line {number}", line.strip()


def _name(header: str) -> str:
    return " ".join(re.sub(r"[\W_]", " ", header).casefold().split())


def _first_of(names: Sequence[str], present: Sequence[str]) -> int | None:
    return next((present.index(name) for name in names if name in present), None)


def _result_rows(path: str, text: str) -> list[Row]:
    if rows := _named_rows(path, text, _URL_NAMES):
        return rows
    lines = list(_lines(text))
    for delimiter in "\t;,":
        # A comma is at home in a URL, so a list is a table only if every line splits alike.
        table = _table(path, "\n".join(line for _, line in lines), delimiter)
        if len({len(cells) for _, cells in table}) == 1 and len(table[0][1]) > 1:
            return _unnamed_rows(table)
    return [(place, "", _address_in(line)) for place, line in lines]


def _address_in(line: str) -> str:
    match = _WHOLE_ADDRESS.search(line)
    return match[0].rstrip(",;") if match else line


def _unnamed_rows(table: list[tuple[str, list[str]]]) -> list[Row]:
    """Take the column with the most URLs. What the other columns mean is not guessed."""
    found: Counter[int] = Counter()
    for _, cells in table[:100]:
        found.update({at: 1 + ("://" in cell) for at, cell in enumerate(cells) if as_url(cell)})
    return [(place, "", cells[at]) for at, _ in found.most_common(1) for place, cells in table]


def _named_rows(path: str, text: str, names: Sequence[str]) -> list[Row]:
    """Read a table whose header has one of the *names*. Lines above the header are a title."""
    for skipped, line in enumerate(text.split("\n", _HEADER_ROWS)[:_HEADER_ROWS]):
        if "://" in line:
            break
        for delimiter in sorted(",;\t|", key=line.count, reverse=True):
            header = [_name(cell) for cell in line.split(delimiter)]
            value_at, query_at = _first_of(names, header), _first_of(_QUERY_NAMES, header)
            if value_at is None:
                continue
            if len(header) == 1:
                return []
            if query_at is None and names is _COUNT_NAMES:
                query_at = next(
                    (at for at, name in enumerate(header) if name and at != value_at), 0
                )
            body = "\n" * (skipped + 1) + "".join(text.split("\n", skipped + 1)[skipped + 1 :])
            return _picked(path, _table(path, body, delimiter), header, query_at, value_at)
    return []


def _picked(
    path: str,
    table: list[tuple[str, list[str]]],
    header: list[str],
    query_at: int | None,
    value_at: int,
) -> list[Row]:
    rows, query = [], ""
    for place, cells in table:
        if any(cells[len(header) :]):
            raise UsageError(
                f"{path}, {place} has more cells than the header: put quotes around a value "
                "that holds the separator."
            )
        cells = cells + [""] * len(header)
        if _name(cells[value_at]) != header[value_at]:
            # People write a query once, beside the first of its results.
            query = "" if query_at is None else cells[query_at] or query
            rows.append((place, query, cells[value_at]))
    return rows


def _table(path: str, text: str, delimiter: str) -> list[tuple[str, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(f"line {reader.line_num}", [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise UsageError(f"{path}, line {reader.line_num}: {error}: check its quotes.") from None
    return [(place, cells) for place, cells in rows if any(cells)]


def _count_lines(text: str) -> list[Row]:
    rows = []
    for place, line in _lines(text):
        word, *rest = _BEFORE_COUNT.split(line, maxsplit=1)
        rows.append((place, word, "".join(rest).strip('",; \t')))
    has_header = rows and not any(character.isdigit() for character in rows[0][2])
    return rows[1:] if has_header else rows


def _whole_number(text: str) -> int | None:
    """A count has no fraction, so "1.230" and "1,230" both mean 1230."""
    text = _COUNT_IN_WORDS.sub("", " ".join(text.split()))
    if len(text) > 30:
        return None
    if match := _PLAIN_COUNT.fullmatch(text):
        return int(match[1])
    if match := _GROUPED_COUNT.fullmatch(text):
        return int(re.split("[.,]", text.replace(match[1], ""))[0])
    return round(float(text.replace(",", "."))) if _SCIENTIFIC_COUNT.fullmatch(text) else None


def _json_values(path: str, text: str) -> Iterator[tuple[str, Any]]:
    """Yield each of the values that follow one another, on one line each or spread out."""
    decoder, gap = json.JSONDecoder(), re.compile(r"[\s,]*")
    at, counted, line = 0, 0, 1
    while (match := gap.match(text, at)) and match.end() < len(text):
        line += text.count("\n", counted, match.end())
        counted = match.end()
        try:
            value, at = decoder.raw_decode(text, match.end())
        except (ValueError, RecursionError) as error:
            where = getattr(error, "lineno", line)
            raise UsageError(f"{path}, line {where} is not valid JSON: fix that line.") from None
        yield f"line {line}", value


def _field(record: dict[str, Any], names: Sequence[str], fits: Callable[[Any], bool]) -> Any:
    named = {_name(key): value for key, value in record.items() if fits(value)}
    return next((named[name] for name in names if name in named), None)


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | int | float)


def _urls(place: str, top: Any) -> Iterator[Row]:
    waiting = [("", top)]
    while waiting:
        query, value = waiting.pop()
        if isinstance(value, list):
            yield place, query, ""
            waiting += [(query, item) for item in reversed(value)]
        elif not isinstance(value, dict):
            yield place, query, str(value or "")
        else:
            query = str(_field(value, _QUERY_NAMES, _is_scalar) or query)
            inner = _field(value, _LIST_NAMES, lambda each: isinstance(each, list))
            if inner is None:
                inner = _field(value, _URL_NAMES, _is_scalar)
            if inner is None and all(isinstance(each, list) for each in value.values()):
                waiting += value.items()
            else:
                waiting.append((query, "?" if inner is None else inner))


def _counts(place: str, value: Any) -> Iterator[Row]:
    for record in value if isinstance(value, list) else [value]:
        if not isinstance(record, dict):
            yield place, "", str(record)
            continue
        word = _field(record, _QUERY_NAMES, lambda each: isinstance(each, str))
        pairs = {word: _field(record, _COUNT_NAMES, _is_scalar)} if word else record
        for name, count in pairs.items():
            yield place, name, str(count)
