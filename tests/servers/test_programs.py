import os
import subprocess

import pytest

from webmine.servers import programs
from webmine.servers.programs import MONGODB, find_program, python_command


@pytest.fixture
def mongod_on_path(tmp_path, monkeypatch):
    """Puts a program on PATH that only tells its version."""
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def put(version):
        program = tmp_path / "mongod"
        program.write_text(f"#!/bin/sh\necho db version v{version}\n")
        program.chmod(0o755)
        return program

    return put


@pytest.mark.parametrize("series", [None, "8.2"])
def test_a_program_on_path_serves_a_new_home_or_one_of_its_series(mongod_on_path, series):
    program = mongod_on_path("8.2.1")
    assert find_program(MONGODB, series) == (program, "8.2")


@pytest.mark.parametrize(("version", "series"), [("8.2.1", "8.0"), ("4.4.6", None), ("?", None)])
def test_one_of_another_series_or_too_old_is_passed_over(mongod_on_path, version, series):
    program = mongod_on_path(version)
    found, found_series = find_program(MONGODB, series)
    assert found != program
    assert found.exists()
    assert found_series == "8.0"


def test_a_home_asks_for_its_series_and_a_failed_install_names_the_way_out(tmp_path, webmine):
    folder = tmp_path / "home" / "mongodb"
    (folder / "data").mkdir(parents=True)
    (folder / "data" / "WiredTiger").touch()
    (folder / "series").write_text("7.9")
    env = {
        "WEBMINE_HOME": str(folder.parent),
        "WEBMINE_CONDA_CHANNEL": (tmp_path / "empty-mirror").as_uri(),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }
    progress, message = webmine.run("services", "start", env=env, expect=1).stderr.splitlines()
    assert progress.startswith("Installing MongoDB 7.9")
    assert "MongoDB 7.9 could not be installed" in message
    assert "WEBMINE_MONGO_URI" in message


def test_a_backport_beside_webmine_does_not_hide_the_standard_library(tmp_path, monkeypatch):
    packages = tmp_path / "packages"
    packages.mkdir()
    (packages / "colorsys.py").write_text("raise SystemExit('the backport')")
    (packages / "probe.py").write_text("import colorsys\nmain = print")
    # As site-packages is, the folder is on the path already, after the standard library.
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.path.append({str(packages)!r})")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(programs, "__file__", str(packages / "webmine/servers/programs.py"))
    assert subprocess.check_output(python_command("probe", "fine"), text=True) == "fine\n"
