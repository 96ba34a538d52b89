import time
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from tests.support.documents import fetched, parse
from tests.support.pages import make_page
from webmine.models import Page
from webmine.parse.documents.markdown import code_and_rows, with_front_matter_as_code
from webmine.parse.structure import Line, as_markdown, markdown_of, sections_of

SOURCE = "# Tides\n\nOne\ntwo.\n\n```py\nif a:\n    b()\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |"
MANUAL = """<nav><a href=#use>Use</a></nav><main><h1>Gauges</h1><p>They measure *levels*.</p>
<section id=use><h2>Use</h2><ol start=3><li>Open it<ul><li>gently</ul><li><p>Read it<p>Twice.</ol>
<pre class=language-python>if wet:
    run()

rest()</pre><h3><a name=units></a>Units</h3>
<table><tr><th>Unit<th>Sign<th>Note<tr><td>metre<td><td>a|b</table></section>
<h2 id=care>Care</h2><blockquote><p>Keep it dry.<p>Always.</blockquote></main>"""
MARKDOWN = """# Gauges

They measure \\*levels\\*.

## Use

3. Open it
   - gently
4. Read it

   Twice.

```python
if wet:
    run()

rest()
```

### Units

| Unit | Sign | Note |
| --- | --- | --- |
| metre |  | a\\|b |

## Care

> Keep it dry.
>
> Always."""


def stored(markup):
    fetch, parsed = fetched(markup), parse(markup)
    return Page(fetch.url, fetch.fetched_at, text=parsed.text, headings=parsed.headings), fetch


def test_markdown():
    assert markdown_of(*stored(MANUAL)) == MARKDOWN


def test_sections_have_paths_and_anchors():
    assert [
        (each.path, each.anchor, each.lines[0].text) for each in sections_of(*stored(MANUAL))
    ] == [
        (("Gauges",), "", "They measure *levels*."),
        (("Gauges", "Use"), "use", "Open it"),
        (("Gauges", "Use", "Units"), "units", "Unit\tSign\tNote"),
        (("Gauges", "Care"), "care", "Keep it dry."),
    ]


def test_the_words_are_those_of_the_stored_text():
    page, fetch = stored(MANUAL)
    edited = replace(page, text="Use\n[removed]\nAlways.")
    assert markdown_of(edited, fetch) == "## Use\n\n[removed]\n\n> Always."
    assert markdown_of(edited, None) == "## Use\n\n[removed]\n\nAlways."


@given(
    st.text("ab1 .)#>-+=*_`~[](:<&;!|\\/", min_size=1).map(str.strip).filter(bool), st.booleans()
)
def test_text_never_becomes_markup(text, is_heading):
    line = Line(text, "heading", 2) if is_heading else Line(text)
    body = LexborHTMLParser(MarkdownIt().render(as_markdown([line]))).body
    assert [node.tag for node in body.traverse()] == ["body", "h2" if is_heading else "p"]
    assert body.text().strip() == text


def test_a_hash_that_ends_a_heading_stays_text():
    assert as_markdown([Line("Issue\t#", "heading", 2)]) == "## Issue\t\\#"


CROWDED = {
    "a list with many attributes": f"<ol {' '.join(f'a{n}' for n in range(3000))}>"
    + "<li>x" * 10_000,
    "code under a long class": f'<div class="{"a " * 25_000}">' + "<pre>x</pre>" * 4000,
    "headings in each other": "<h1><div>" * 240 + "<br>" * 60_000 + "x",
}


@pytest.mark.parametrize("case", CROWDED)
def test_an_element_is_not_read_again_for_each_one_near_it(case):
    start = time.process_time()
    assert "x" in markdown_of(*stored(CROWDED[case]))
    assert time.process_time() - start < 3


def test_a_markdown_file_keeps_its_layout_but_not_the_lines_that_were_taken_out():
    fetch = fetched(SOURCE, "text/markdown")
    page = make_page(fetch.url, parse(SOURCE, "text/markdown").text, content_type="text/markdown")
    assert markdown_of(page, fetch) == SOURCE
    shorter = replace(page, text=page.text.replace("two.\n", ""))
    assert markdown_of(shorter, fetch) == SOURCE.replace("two.\n", "")
    assert markdown_of(replace(page, text="New\ntext"), fetch) == "New\n\ntext"


def test_the_code_and_rows_of_a_markdown_file_are_known():
    fetch = fetched(f"{SOURCE}\n\nOr:\n\n    c()", "text/markdown")
    assert code_and_rows("", fetch) == {*map(str.strip, SOURCE.split("\n")[5:]), "c()"} - {""}


@pytest.mark.parametrize(
    "block", ['=== "Python"\n    ```py\n    a()\n    ```', "- Tides\n\n  |a|b|\n  |1|2|"]
)
def test_indented_fences_and_rows_are_known(block):
    text = parse(block, "text/markdown").text
    assert code_and_rows(text, fetched(block, "text/markdown")) == set(text.split("\n")[1:])


def test_without_the_source_a_table_does_not_take_in_the_text_below_it():
    assert code_and_rows("|a|\n|-|\nSubscribe.", None) == {"|a|", "|-|"}


def test_a_markdown_files_list_outlives_the_item_above_it():
    fetch = fetched("- On Linux\n    - run it", "text/markdown")
    page = make_page(fetch.url, "- run it", content_type="text/markdown")
    assert markdown_of(page, fetch) == "  - run it"


def test_a_second_front_matter_becomes_code():
    assert with_front_matter_as_code("---\na: 1\n---\nText") == "````yaml\na: 1\n````\nText"


def test_a_menu_that_spans_rows_makes_no_table_of_the_text_beside_it():
    fetch = fetched("<table><tr><td rowspan=2>Menu<td>Top<tr><td><p>The tide turns.</table>")
    assert markdown_of(make_page(fetch.url, "The tide turns."), fetch) == "The tide turns."


def test_a_table_without_a_header_stays_whole_below_a_cell_that_spans_rows():
    fetch = fetched("<table><tr><td rowspan=2>Monday<td>ebb<tr><td>flood<tr><td>Friday<td>ebb")
    page = make_page(fetch.url, parse(fetch.body).text)
    assert markdown_of(page, fetch).endswith("| --- |\n|  | flood |\n| Friday | ebb |")


def test_an_item_whose_first_line_was_left_out_is_no_code():
    assert as_markdown([Line("A reply.", indent="    ")]) == "A reply."


def test_a_value_stays_in_its_column_below_a_cell_that_spans_rows():
    rows = "<tr><th>Day<th>Tide<tr><td rowspan=2>Monday<td>ebb<tr><td>flood<tr><td>Friday<td>ebb"
    fetch = fetched(f"<table>{rows}</table>")
    page = make_page(fetch.url, parse(fetch.body).text)
    assert markdown_of(page, fetch).endswith("| Monday | ebb |\n|  | flood |\n| Friday | ebb |")


def test_a_heading_with_line_breaks_is_one_heading():
    page, fetch = stored(
        "<main><h1>Tides<br>and gauges</h1><p>One.<h2>Care</h2><h2>Use</h2><p>Two.<br>Three."
        f"<h2>Units<br>{'A sentence that is no heading. ' * 4}</h2></main>"
    )
    assert markdown_of(page, fetch).startswith(
        "# Tides and gauges\n\nOne.\n\n## Care\n\n## Use\n\nTwo.\n\nThree.\n\n## Units\n\nA sent"
    )
    assert sections_of(page, fetch)[0].path == ("Tides and gauges",)
