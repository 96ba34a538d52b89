"""The shipped weights fit the features, on real pages that they were not trained on."""

import pytest

from benchmarks.labelled import read_rows, snippet_scores
from tests.support.documents import parse


@pytest.mark.slow
def test_main_text_of_real_pages(shared_data):
    rows = read_rows(shared_data / "extraction/trafilatura-half.jsonl.xz")
    texts = [parse(row["bytes_latin1"].encode("latin-1")).text for row in rows]
    assert snippet_scores(texts, rows)[2] >= 0.92
