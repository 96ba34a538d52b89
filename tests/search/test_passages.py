"""Passages and their export, which need no model."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from tests.support.documents import fetched, parse, pdf_of_pages
from tests.support.indexes import page
from tests.support.pages import store_pages
from webmine.search.semantic.passages import PASSAGE_BYTES, passages_of, with_anchor

GUIDE = """<title>Guide</title><main><h1 id="top">Guide</h1><p>Read this before you arrive here.
<h2 id="food">Food</h2><p>The refectory serves lunch daily.<ul><li>Soup of the day<li>Bread</ul>
<h3>Prices</h3><p>A lunch costs four pounds, and soup costs two.
<h2 id="by bike">Travel</h2><p>There are racks for bicycles behind the library.</main>"""


def cut(body, content_type="text/html"):
    parsed = parse(body, content_type)
    stored = page("p", parsed.text, title=parsed.title, content_type=content_type)
    return stored, passages_of(stored, fetched(body, content_type))


def test_passages_are_cut_at_headings_and_lead_to_them():
    stored, passages = cut(GUIDE)
    assert [(each.headings, each.anchor) for each in passages] == [
        (("Guide",), "top"),
        (("Guide", "Food"), "food"),
        (("Guide", "Food", "Prices"), "food"),
        (("Guide", "Travel"), "by bike"),
    ]
    food = passages[1]
    assert food.markdown == "The refectory serves lunch daily.\n\n- Soup of the day\n- Bread"
    assert food.text == f"Guide\nFood\n{stored.text[food.start : food.end]}"
    assert with_anchor(stored.url, passages[3].anchor) == "http://site.example/p#by%20bike"
    assert with_anchor("http://site.example/#/guide", "food") == "http://site.example/#/guide"


def test_an_id_outlasts_changes_to_its_text_and_to_other_sections():
    before = {each.id: each.key for each in cut(GUIDE)[1]}
    added = '<h2>Post</h2><p>Letters come at nine each morning.<h2 id="food">'
    after = cut(GUIDE.replace('<h2 id="food">', added).replace("four", "five"))[1]
    assert [(each.id in before, before.get(each.id) == each.key) for each in after] == [
        (True, True),
        (False, False),
        (True, True),
        (True, False),
        (True, True),
    ]


def test_a_pdf_is_cut_at_its_pages_despite_running_headers_and_empty_pages():
    header = "The annual report of the harbour authority"
    texts = ["Ferries ran on time.", None, "The pier was painted.", "Seals came back."]
    body = pdf_of_pages(*([header, text] if text else [] for text in texts))
    found = {each.anchor: each.markdown for each in cut(body, "application/pdf")[1]}
    assert list(found) == ["page=1", "page=3", "page=4"]
    assert found["page=3"].split() == f"{header} The pier was painted.".split()


def test_a_page_with_only_a_title_has_one_passage():
    assert [each.text for each in passages_of(page("p", "", title="Tides"), None)] == ["Tides"]
    assert passages_of(replace(page("p"), title=""), None) == []


@pytest.mark.parametrize("stop", ["। ", "۔ ", "។", "。"])
def test_a_long_paragraph_is_cut_at_its_scripts_full_stops(stop):
    text = f"2023 two three four five six seven{stop}" * 90
    passages = passages_of(page("p", text, title="T"), None)
    assert {text[: each.end].rstrip()[-1] for each in passages} == {stop[0]}
    assert len(passages) > 1


PIECES = st.sampled_from(["tide ", "A full stop. ", "潮汐表", "。", "x" * 700, "\n", "word " * 150])


@given(st.lists(PIECES, max_size=40).map("".join))
def test_passages_are_short_and_hold_each_word_once(text):
    passages = passages_of(page("p", text, title="T"), None)
    stretches = [text[each.start : each.end] for each in passages]
    assert "".join("".join(stretches).split()) == "".join(text.split())
    assert len({each.id for each in passages}) == len(passages)
    if text.strip():
        assert all(len(each.replace("\n", "").encode()) <= PASSAGE_BYTES for each in stretches)


def test_a_mistyped_language_leaves_an_earlier_export(db, webmine, tmp_path):
    store_pages(db, [page("a", "Open daily.", language="en")])
    (tmp_path / "p.jsonl").write_text("earlier")
    refused = webmine.run("export", "passages", "--language", "fr", "-o", "p.jsonl", expect=2)
    assert "No page is in fr" in refused.stderr
    assert (tmp_path / "p.jsonl").read_text() == "earlier"


def test_the_export_has_the_searchable_pages(db, webmine, tmp_path):
    kept = page("a", "Hours\nOpen *daily*.", title="Library", headings=["Hours"])
    left = [page("b", "Copy", duplicate_of=kept.url), page("c", "Private", excluded="noindex")]
    store_pages(db, [kept, *left])
    [record] = map(json.loads, webmine.run("export", "passages").stdout.splitlines())
    assert record["url"] == kept.url
    assert (record["headings"], record["markdown"]) == (["Hours"], r"Open \*daily\*.")
    assert record["vector"] is None
    webmine.run("export", "passages", "-o", "p.parquet")
    assert parquet.read_table(tmp_path / "p.parquet").to_pylist() == [record]
    assert ".jsonl or .parquet" in webmine.run("export", "passages", "-o", "p.csv", expect=2).stderr


def test_a_heading_with_a_line_break_is_in_no_passage():
    stored, [passage] = cut("<main><h1>Soup<br>and bread</h1><p>bread</main>")
    assert (passage.headings, stored.text[: passage.start]) == (
        ("Soup and bread",),
        "Soup\nand bread\n",
    )


def test_a_markdown_file_is_cut_at_its_headings_and_keeps_its_markup():
    use = "See [the *table*](t.md):\n\n- one\n  - two\n\n```py\n# No heading\nif a:\n\n    b()\n```"
    table = "| a | b |\n|---|---|\n| 1 | 2 |"
    stored, passages = cut(
        f"Tides\n=====\n\n## Use\n{use}\n\n## Units ##\n\n{table}", "text/markdown"
    )
    assert [(each.headings, each.markdown) for each in passages] == [
        (("Tides", "Use"), use),
        (("Tides", "Units"), table),
    ]
    assert stored.text[passages[1].start : passages[1].end] == table


def test_each_part_of_long_code_in_a_markdown_file_has_its_fences():
    code = [f"    step({n})" for n in range(300)]
    _, passages = cut("\n".join(["~~~sh", *code, "~~~"]), "text/markdown")
    parts = [each.markdown.split("\n") for each in passages]
    assert len(parts) > 1
    assert {(part[0], part[-1]) for part in parts} == {("```sh", "```")}
    assert [line for part in parts for line in part[1:-1]] == code


def test_a_paragraph_above_a_rule_stays_in_the_passages():
    paragraph = "The tide turns twice a day. " * 10 + "Neaps are weak."
    _, passages = cut(
        f"# Tides\n\nRead on.\n\n{paragraph}\n---\n\n## Use\n\nLook.", "text/markdown"
    )
    assert paragraph in passages[0].markdown


def test_a_long_opening_fence_is_not_repeated_in_each_passage():
    _, passages = cut("```" + "x" * 20_000 + "\n" + "step()\n" * 2000 + "```", "text/markdown")
    assert max(len(each.markdown) for each in passages) < 2 * PASSAGE_BYTES
