"""Replacing a folder of Markdown files with a new export."""

import shutil

import pytest

from webmine.corpus.folder import replacing_corpus
from webmine.errors import UsageError


def write(draft, text):
    for host in "ab":
        (draft / host).mkdir()
        (draft / host / "page-0123456789ab.md").write_text(text)


def texts(folder):
    return [each.read_text() for each in folder.rglob("*") if each.is_file()]


def test_a_second_export_to_the_folder_is_refused_and_harms_nothing(tmp_path):
    with replacing_corpus(str(tmp_path)) as draft:
        write(draft, "first")
        with pytest.raises(UsageError, match="Another export"), replacing_corpus(str(tmp_path)):
            pass
    assert texts(tmp_path) == ["first"] * 2


@pytest.mark.parametrize("failure", [KeyboardInterrupt, PermissionError])
@pytest.mark.parametrize("moves", range(4))
def test_a_broken_off_replacement_leaves_the_old_corpus(tmp_path, monkeypatch, moves, failure):
    with replacing_corpus(str(tmp_path)) as draft:
        write(draft, "old")
    move, left = shutil.move, iter(range(moves, -9, -1))

    def interrupted(source, target):
        move(source, target)
        if not next(left):
            raise failure

    monkeypatch.setattr(shutil, "move", interrupted)
    with pytest.raises(failure), replacing_corpus(str(tmp_path)) as draft:
        write(draft, "new")
    assert texts(tmp_path) == ["old"] * 2
