"""./run, on a stand-in project that installs in a moment and needs no package index."""

import shutil
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """
import zipfile

FILES = {
    "standin.py": "import os, sys\\ndef main(): print(os.getcwd(), sys.argv[1:]); return 3",
    "standin-1.dist-info/METADATA": "Metadata-Version: 2.1\\nName: standin\\nVersion: 1",
    "standin-1.dist-info/WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true",
    "standin-1.dist-info/entry_points.txt": "[console_scripts]\\nwebmine = standin:main",
    "standin-1.dist-info/RECORD": "",
}

def build_editable(folder, *_, **__):
    with zipfile.ZipFile(f"{folder}/standin-1-py3-none-any.whl", "w") as wheel:
        for name, text in FILES.items():
            wheel.writestr(name, text)
    return "standin-1-py3-none-any.whl"
"""


@pytest.mark.slow
def test_it_runs_from_anywhere_and_installs_only_when_the_pins_change(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    project = tmp_path / "my checkout"
    shutil.copytree(CHECKOUT / ".ci", project / ".ci")
    shutil.copy(CHECKOUT / "run", project)
    (project / "pyproject.toml").write_text(PYPROJECT)
    (project / "backend.py").write_text(BACKEND)
    (project / "constraints.txt").write_text("")
    (tmp_path / "link").symlink_to("my checkout/run")

    def start():
        command = ["./link", "two words"]
        return subprocess.Popen(
            command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    def installs(*processes):
        outputs = [process.communicate() for process in processes]
        for process, (stdout, stderr) in zip(processes, outputs, strict=True):
            assert (process.returncode, stdout) == (3, f"{tmp_path} ['two words']\n"), stderr
        return sum("Installing" in stderr for _, stderr in outputs)

    (project / "constraints.txt").write_text("not a constraint\n")
    assert "could not install" in start().communicate()[1]
    assert not (project / ".venv").exists()
    (project / "constraints.txt").write_text("")
    assert installs(start(), start()) == 1
    assert installs(start()) == 0
    (project / "constraints.txt").write_text("other==2\n")
    assert installs(start()) == 1
