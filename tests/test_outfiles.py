import pytest

from webmine.errors import UsageError
from webmine.utils.files import replacing


def test_a_failure_keeps_the_old_file(tmp_path):
    def fail():
        with replacing(tmp_path / "out") as file:
            file.write(b"half")
            raise KeyboardInterrupt

    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        fail()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_link_is_followed_and_permissions_stay(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    with replacing(tmp_path / "link") as file:
        file.write(b"new")
    assert (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["missing/out", "."])
def test_a_path_that_cannot_be_written_is_named(tmp_path, name):
    with pytest.raises(UsageError, match="Cannot write"), replacing(tmp_path / name):
        pass
