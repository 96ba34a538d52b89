"""The cases of Nutch's own tests."""

import json
import re
from collections import Counter
from functools import cache

import pytest

from webmine.config.nutch_folder import Rules
from webmine.nutch import filters
from webmine.nutch.normalizer import RegexNormalizer
from webmine.urls.normalize import host_of, normal_form, resolve
from webmine.utils.files import read_text


@pytest.fixture
def vectors(shared_data):
    folder = shared_data / "nutch"

    @cache
    def built(kind, file, text):
        return kind(Rules(file or "inline", read_text(folder / file) if file else text))

    def read(name, kind=None):
        for line in (folder / f"{name}.jsonl").read_text().splitlines():
            row = json.loads(line)
            yield row, kind and built(kind, row.get("rules_file"), row.get("rules"))

    return read


@pytest.mark.parametrize(
    ("name", "kind", "count"),
    [
        ("regex-urlfilter", filters.RegexFilter, 339),
        ("domain-urlfilter", filters.DomainFilter, 10),
        ("prefix-urlfilter", filters.PrefixFilter, 6),
        ("suffix-urlfilter", filters.NutchSuffixFilter, 40),
    ],
)
def test_filters(vectors, name, kind, count):
    rows = list(vectors(name, kind))
    assert len(rows) == count
    assert [row for row, f in rows if f.judge(row["input"]).accepted != row["expected"]] == []


def test_regex_normalizer(vectors):
    rows = list(vectors("regex-normalizer", RegexNormalizer))
    assert len(rows) == 71
    for row, normalizer in rows:
        results = [row["input"], *(url for _, url in normalizer.steps(row["input"]))]
        assert results[-1] == row["expected"]


def normalized(url):
    try:
        return normal_form(resolve(url))
    except ValueError:
        return None


def difference(ours, theirs):
    """Name the deliberate difference, of those in docs/nutch.md, that explains a result."""
    if ours == theirs:
        return "none"
    if ours is None and re.fullmatch(r"\w+:/", theirs):
        return "no host"
    if ours == normalized(theirs):
        if theirs.startswith("file:/"):
            return "file:///"
        if theirs.startswith("ftp:") and "@" in theirs:
            return "ftp login"
        if not host_of(theirs).isascii():
            return "punycode"
    if re.sub("(?<!:)/+", "/", ours.replace("file://", "file:")) == theirs:
        return "doubled slashes"
    if ours.replace("./", "/") == theirs:
        return "trailing dot"
    if ours == normalized(theirs.replace("ss", "ß")):
        return "sharp s"
    return f"unexplained: {ours} for {theirs}"


def test_basic_normalizer(vectors):
    found = Counter(
        difference(normalized(row["input"]), row["expected"])
        for row, _ in vectors("basic-normalizer")
    )
    assert found == {
        "none": 81,
        "punycode": 15,
        "doubled slashes": 6,
        "no host": 4,
        "ftp login": 4,
        "file:///": 1,
        "trailing dot": 1,
        "sharp s": 1,
    }
