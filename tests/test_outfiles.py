import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.pages import make_page, store_pages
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


def test_a_file_that_the_shell_has_opened_is_written_on(tmp_path):
    with (tmp_path / "log").open("wb", buffering=0) as log:
        log.write(b"before ")
        with replacing(f"/dev/fd/{log.fileno()}") as file:
            file.write(b"pages")
        log.write(b" after")
    assert (tmp_path / "log").read_text() == "before pages after"


def test_a_socket_that_a_service_manager_gives_as_output_is_written_to():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        with replacing(f"/dev/fd/{ours.fileno()}") as file:
            file.write(b"pages")
        assert theirs.recv(100) == b"pages"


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


@pytest.fixture
def users_folder():
    """A folder of a user whom permissions bind, which they do not for root."""
    own = os.geteuid()
    os.seteuid(own or 65534)
    try:
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:
            yield Path(folder)
    finally:
        os.seteuid(own)


def test_a_write_protected_file_stays(users_folder):
    (path := users_folder / "out").write_text("old")
    path.chmod(0o444)
    with pytest.raises(UsageError, match="write-protected"), replacing(path):
        pass
    assert [each.read_text() for each in users_folder.iterdir()] == ["old"]


needs_full_disk = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


@needs_full_disk
def test_a_file_on_a_full_disk_is_named():
    with pytest.raises(OSError, match="/dev/full"), replacing("/dev/full") as file:
        file.write(b"text")


@pytest.mark.parametrize(
    ("redirection", "status", "lines"),
    [pytest.param(">/dev/full", 1, 1, marks=needs_full_disk), (">&-", 0, 0)],
)
def test_a_full_or_closed_standard_output(db, redirection, status, lines):
    store_pages(db, [make_page("http://a.test/")])
    env = os.environ | {"WEBMINE_CRAWL": db.name, "PYTHONUNBUFFERED": ""}
    command = ["sh", "-c", f'"$0" -m webmine status --json {redirection}', sys.executable]
    result = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert (result.returncode, len(result.stderr.splitlines())) == (status, lines), result.stderr
