"""Replacing a folder of Markdown files with a new export."""

from pathlib import Path

import pytest

from webmine.corpus.folder import replacing_corpus
from webmine.errors import UsageError


def write(draft, text, hosts="ab", pages="x"):
    for host in hosts:
        (draft / host).mkdir()
        for name in pages:
            (draft / host / f"{name}-0123456789ab.md").write_text(text)


def texts(folder):
    return [each.read_text() for each in folder.rglob("*") if each.is_file()]


def test_a_second_export_to_the_folder_is_refused_and_harms_nothing(tmp_path):
    with replacing_corpus(str(tmp_path)) as draft:
        write(draft, "first")
        with pytest.raises(UsageError, match="Another export"), replacing_corpus(str(tmp_path)):
            pass
    assert texts(tmp_path) == ["first"] * 2


def test_only_the_new_pages_remain(tmp_path):
    with replacing_corpus(str(tmp_path)) as draft:
        write(draft, "old", hosts="ab", pages="xy")
    with replacing_corpus(str(tmp_path)) as draft:
        write(draft, "new", hosts="bc", pages="yz")
    assert texts(tmp_path) == ["new"] * 4
    assert sorted(each.name for each in tmp_path.iterdir()) == ["b", "c"]


@pytest.mark.parametrize("failure", [KeyboardInterrupt, PermissionError])
@pytest.mark.parametrize("moves", range(4))
def test_a_broken_off_replacement_loses_no_page(tmp_path, monkeypatch, moves, failure):
    with replacing_corpus(str(tmp_path)) as draft:
        write(draft, "old", pages="xy")
    replace, left = Path.replace, iter(range(moves, -9, -1))

    def failing(source, target):
        if next(left) <= 0:
            raise failure
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(failure), replacing_corpus(str(tmp_path)) as draft:
        write(draft, "new", pages="xy")
    assert sorted(texts(tmp_path)) == ["new"] * moves + ["old"] * (4 - moves)
