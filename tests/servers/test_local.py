import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.error import HTTPError
from urllib.parse import unquote
from urllib.request import Request, urlopen

import psutil
import pytest
from pymongo import MongoClient

from tests.support.commands import wait_until
from webmine.config import Config
from webmine.errors import WebmineError
from webmine.servers import local_servers

USER = """
import sys
from webmine import servers
from webmine.config import Config
print(servers.mongo_uri(Config.load()), flush=True)
sys.stdin.read()
"""


@pytest.fixture
def home(tmp_path, webmine):
    """A home of this test's own, with a path that no socket address could hold."""
    folder = tmp_path / ("größere, längere Namen " * 5).strip()
    webmine.env["WEBMINE_HOME"] = str(folder)
    yield folder
    for server in local_servers(Config({"HOME": folder})):
        server.stop()


@pytest.fixture
def mongo(home):
    return local_servers(Config({"HOME": home}))[0]


@contextmanager
def user_of_mongo(home, **env):
    """A command that asks for MongoDB, prints its address, and lives until the block ends."""
    with subprocess.Popen(
        [sys.executable, "-c", USER],
        env=os.environ | {"WEBMINE_HOME": str(home)} | env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        yield process


def address_given_to(user):
    return user.stdout.readline().strip()


@pytest.mark.slow
def test_the_servers_start_in_the_users_encoding(home, webmine):
    webmine.run("services", "start", env={"LC_ALL": "C.UTF-8", "PYTHONUTF8": "0"})
    assert [row["state"] for row in webmine.json("services", "status")] == ["running"] * 2


@pytest.mark.slow
def test_concurrent_first_starts_share_one_private_pair_of_servers(home, webmine):
    assert [row["state"] for row in webmine.json("services", "status")] == ["stopped"] * 2
    assert not home.exists()
    loose = {"MEILI_HTTP_ADDR": "127.0.0.1:1", "LC_ALL": "xx_XX.UTF-8", "TMPDIR": "/gone"}
    starts = [webmine.start("services", "start", "--json", env=loose) for _ in range(3)]
    # These return only if no server has kept a command's pipes open.
    assert len({start.communicate()[0] for start in starts}) == 1
    assert [start.returncode for start in starts] == [0, 0, 0]

    mongo, meili = webmine.json("services", "status")
    socket_file = Path(unquote(mongo["address"].removeprefix("mongodb://")))
    for folder in (socket_file.parent, Path(mongo["folder"]), Path(meili["folder"])):
        assert folder.stat().st_mode & 0o077 == 0
    assert psutil.Process(mongo["pid"]).net_connections("inet") == []
    engine = psutil.Process(meili["pid"])
    assert {each.laddr.ip for each in engine.net_connections("inet")} == {"127.0.0.1"}
    assert Path(engine.environ()["TMPDIR"]).is_dir()
    assert "--no-analytics" in engine.cmdline()

    key = local_servers(Config({"HOME": home}))[1].key
    assert key not in " ".join(engine.cmdline())
    indexes = meili["address"] + "/indexes"
    assert urlopen(Request(indexes, headers={"Authorization": f"Bearer {key}"})).status == 200
    with pytest.raises(HTTPError, match="401"):
        urlopen(indexes)

    assert "Stopped MongoDB and Meilisearch" in webmine.run("services", "stop").stderr
    assert not psutil.pid_exists(mongo["pid"])
    assert not psutil.pid_exists(meili["pid"])
    assert "No server was running" in webmine.run("services", "stop").stderr


@pytest.mark.slow
def test_data_survives_crashes_of_the_server_its_supervisor_and_both(home, mongo):
    folder = mongo.folder
    with user_of_mongo(home) as user, MongoClient(address_given_to(user), journal=True) as client:
        notes = client.test.notes
        notes.insert_one({"_id": "kept"})
        crashed = folder.server.pid
        os.kill(crashed, signal.SIGKILL)
        wait_until(lambda: folder.server.pid not in (None, crashed) and folder.address)
        assert notes.find_one() == {"_id": "kept"}

        orphan = folder.server.pid
        os.kill(folder.supervisor.pid, signal.SIGKILL)
        wait_until(lambda: not folder.supervisor.held)
        with user_of_mongo(home) as second:
            assert address_given_to(second) == folder.address
        assert folder.supervisor.held
        assert folder.server.pid == orphan

        # After a reboot, the recorded ids may belong to any process.
        for lock in (folder.supervisor, folder.server):
            os.kill(lock.pid, signal.SIGKILL)
            wait_until(lambda lock=lock: not lock.held)
            lock.path.write_text(str(user.pid))
        assert not mongo.stop()
        assert user.poll() is None
        with user_of_mongo(home) as third, MongoClient(address_given_to(third)) as fresh:
            assert fresh.test.notes.find_one() == {"_id": "kept"}


@pytest.mark.slow
def test_a_server_outlives_ctrl_c_and_stops_only_when_nobody_uses_it(home, mongo):
    with user_of_mongo(home, WEBMINE_SERVER_IDLE_SECONDS="1") as first:
        address = address_given_to(first)
        pid = mongo.folder.server.pid
        assert not (home / "meilisearch").exists()
        with user_of_mongo(home) as second:
            assert address_given_to(second) == address
            os.killpg(first.pid, signal.SIGINT)
            first.wait()
            time.sleep(2)
            assert mongo.folder.server.pid == pid
    wait_until(lambda: not mongo.folder.supervisor.held)
    assert not psutil.pid_exists(pid)


def test_deleting_the_home_ends_its_server(home, mongo):
    with user_of_mongo(home) as user:
        address_given_to(user)
    pid = mongo.folder.server.pid
    shutil.rmtree(home, ignore_errors=True)
    wait_until(lambda: not psutil.pid_exists(pid))


def test_a_server_that_cannot_start_is_explained_in_one_line(home, mongo, webmine):
    mongo.folder.data.mkdir(parents=True)
    (mongo.folder.data / "storage.bson").write_bytes(b"damaged")
    (message,) = webmine.run("services", "start", expect=1).stderr.splitlines()
    assert "MongoDB did not start (Unable to read the storage engine metadata" in message
    assert str(mongo.folder.log) in message


def test_own_servers_are_not_started_and_their_passwords_not_shown(home, webmine):
    own = {
        "WEBMINE_MONGO_URI": "mongodb://me:secret@127.0.0.1:9/?tlsCertificateKeyFilePassword=secret",
        "WEBMINE_MEILI_URL": "http://127.0.0.1:9",
        "WEBMINE_MEILI_KEY": "secret",
    }
    table = webmine.run("services", "start", env=own).stdout
    assert table.count("external") == 2
    assert "mongodb://127.0.0.1:9/" in table
    assert "secret" not in table
    assert not home.exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="needs two users")
def test_a_file_that_root_has_left_in_a_users_home_is_named():
    with TemporaryDirectory(dir="/tmp") as home:
        (server := local_servers(Config({"HOME": home}))[0]).folder.path.mkdir()
        server.folder.users_lock.touch(mode=0o600)
        for path in (home, server.folder.path):
            os.chown(path, 65534, 65534)
        os.seteuid(65534)
        try:
            with pytest.raises(WebmineError, match=r"users\.lock belongs to .* chown -R 65534"):
                server.use()
        finally:
            os.seteuid(0)
