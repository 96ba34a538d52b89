import csv
import io

import pytest

from webmine.utils.files import write_csv


def written(*cells):
    file = io.StringIO(newline="")
    assert write_csv(file, None, [cells]) == 1
    return list(csv.reader(io.StringIO(file.getvalue(), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " \n=1", "＝1"])
def test_a_formula_becomes_text(text):
    assert written(text) == [[f"'{text}"]]


def test_numbers_and_plain_text_are_kept():
    assert written(-1.5, 'a, "b"\nc', None) == [["-1.5", 'a, "b"\nc', ""]]


def test_a_carriage_return_starts_no_row_and_an_escape_is_disarmed():
    assert written("a\r=1\x1b[2J") == [["a\n=1\ufffd[2J"]]
