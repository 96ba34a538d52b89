import bz2
import csv
import gzip
import json
import lzma
import time
from datetime import UTC, datetime

import pytest
from pyarrow import parquet

from tests.support.pages import NOON, make_page, store_pages
from webmine.corpus.formats import DEFAULT_FIELDS, FIELD_TYPES
from webmine.utils.compression import zstd

SITE = "http://a.test/"


@pytest.fixture(autouse=True)
def pages(db):
    def page(path, text, language, confidence=1.0, **values):
        return make_page(
            SITE + path, text, language=language, language_confidence=confidence, **values
        )

    store_pages(
        db,
        [
            page("de", "Größe\u2028\x9b", "de", title="=1+1", meta={"author": "Ada"}),
            page("copy", "Größe", "de", duplicate_of=SITE + "de"),
            page("unsure", "Die", "de", 0.5),
            page("zh", "图书馆", "zh"),
            page("en", "Size", "en", headline="Size", author="Ada", headings=["Size"]),
            page("garbled", "\ufffd", "de", excluded="garbled"),
        ],
    )


def paths(lines):
    return sorted(json.loads(line)["url"].removeprefix(SITE) for line in lines.splitlines())


def test_json_lines_keep_the_text_exactly(webmine):
    result = webmine.run("export", "pages")
    assert paths(result.stdout) == ["copy", "de", "en", "unsure", "zh"]
    rows = {row["url"]: row for row in map(json.loads, result.stdout.splitlines())}
    assert tuple(rows[SITE + "de"]) == DEFAULT_FIELDS
    assert rows[SITE + "de"]["text"] == "Größe\u2028\x9b"
    assert rows[SITE + "copy"]["duplicate_of"] == SITE + "de"
    assert "garbled: 1" in result.stderr


def test_a_clean_corpus_is_one_command(webmine, tmp_path):
    filters = ["--language", "DE, zh_CN", "--min-confidence", 0.9, "--no-duplicates"]
    webmine.run("export", "pages", *filters, "-o", "clean.jsonl.gz")
    assert paths(gzip.decompress((tmp_path / "clean.jsonl.gz").read_bytes())) == ["de", "zh"]


@pytest.mark.parametrize(("suffix", "module"), [("BZ2", bz2), ("xz", lzma), ("zst", zstd)])
def test_the_suffixes_choose_format_and_compression(webmine, tmp_path, suffix, module):
    webmine.run("export", "pages", "--language", "zh", "--fields", "text", "-o", f"a.csv.{suffix}")
    assert (
        module.decompress((tmp_path / f"a.csv.{suffix}").read_bytes()).decode() == "text\n图书馆\n"
    )


@pytest.mark.parametrize(
    "command", ["pages a.zip", "pages a.parquet.gz", "warc a.warc.zst", "graph a.arcs.gz"]
)
def test_a_name_that_promises_another_kind_of_file_is_refused(webmine, tmp_path, command):
    what, name = command.split()
    assert "compress" in webmine.run("export", what, "-o", name, expect=2).stderr
    assert not list(tmp_path.glob("a.*"))


def test_csv_holds_no_formula(webmine, tmp_path):
    webmine.run("export", "pages", "--min-length", 6, "--fields", "title,meta", "-o", "a.CSV")
    with (tmp_path / "a.CSV").open(newline="") as file:
        assert list(csv.DictReader(file)) == [{"title": "'=1+1", "meta": '{"author": "Ada"}'}]


def test_parquet_is_typed(webmine, tmp_path):
    webmine.run("export", "pages", "--fields", "all", "--garbled", "-o", "a.parquet")
    table = parquet.read_table(tmp_path / "a.parquet")
    assert table.column_names == list(FIELD_TYPES)
    assert table["fetched_at"].to_pylist() == [NOON] * 6
    assert "=1+1" in table["title"].to_pylist()


def test_the_stated_fields_and_markdown_are_optional_columns(webmine):
    fields = ("--fields", "author,headings,markdown")
    row = json.loads(webmine.run("export", "pages", "--language", "en", *fields).stdout)
    assert row == {"author": "Ada", "headings": ["Size"], "markdown": row["markdown"]}
    assert row["markdown"].strip() == "## Size"


def test_since_takes_a_day_a_time_or_an_age(webmine, db):
    store_pages(db, [make_page(SITE + "new", "New", fetched_at=datetime.now(UTC))])

    def since(value):
        return paths(webmine.run("export", "pages", "--since", value).stdout)

    assert since("1h") == since("2026-01-01T12:00:01") == ["new"]
    assert since("2026-01-01") == since("2026-01-01T13:00+01:00") == since("9999d")
    assert len(since("2026-01-01")) == 6
    assert "2026-03-01" in webmine.run("export", "pages", "--since", "1/2/26", expect=2).stderr


def test_a_wrong_language_leaves_earlier_pages_alone(webmine, tmp_path):
    webmine.run("export", "pages", "--language", "de", "-o", "de.jsonl")
    refused = webmine.run("export", "pages", "--language", "ger", "-o", "de.jsonl", expect=2)
    assert "any of de, en, zh" in refused.stderr
    assert "de" in paths((tmp_path / "de.jsonl").read_bytes())


def test_a_wrong_language_or_field_is_explained(webmine):
    assert "de, en, zh" in webmine.run("export", "pages", "--language", "ger").stderr
    assert "no field 'txt'" in webmine.run("export", "pages", "--fields", "txt", expect=2).stderr


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        (["-o", "c.jsonl", "--language", "ger"], "any of de, en, zh"),
        (["-o", "c.txt"], "use .jsonl"),
        (["-o", "new/c.jsonl"], "create its folder"),
        (["german"], "(german). See"),
    ],
)
def test_a_mistake_leaves_an_earlier_corpus_alone(webmine, tmp_path, arguments, fix):
    (tmp_path / "c.jsonl").write_text("earlier")
    assert fix in webmine.run("export", "corpus", *arguments, expect=2).stderr
    assert (tmp_path / "c.jsonl").read_text() == "earlier"


@pytest.mark.slow
def test_sigterm_leaves_no_draft(webmine, db):
    store_pages(db, [make_page(f"{SITE}{n}", f"Tide {n}. " * 5000) for n in range(1000)])
    export = webmine.start("export", "pages", "-o", "pages.jsonl.gz")
    while export.poll() is None and not any(
        e.stat().st_size for e in webmine.folder.glob(".*.part")
    ):
        time.sleep(0.005)
    export.terminate()
    assert "Traceback" not in export.communicate()[1]
    assert (export.returncode, list(webmine.folder.glob("*pages*"))) == (130, [])
