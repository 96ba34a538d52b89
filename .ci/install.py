"""Installs the checkout into its .venv at the pinned versions. Called by venv.sh."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

IMPORT_ALL = """
import contextlib, importlib, pkgutil, scrapy, webmine
for package in (webmine, scrapy):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if not module.name.endswith("__main__"):
            with contextlib.suppress(ImportError):
                importlib.import_module(module.name)
"""


def succeeds(*command: object) -> bool:
    try:
        return not subprocess.run(list(map(str, command)), capture_output=True).returncode
    except OSError:
        return False


def find_pip(python: Path) -> list[str]:
    if succeeds(python, "-m", "pip", "--version") or succeeds(python, "-m", "ensurepip"):
        return [str(python), "-m", "pip"]
    # Debian ships Python without ensurepip, but the system's pip can fill a venv too.
    borrowed = [sys.executable, "-m", "pip", "--python", str(python)]
    if succeeds(*borrowed, "--version"):
        return borrowed
    sys.exit("This Python has no pip: install it (on Debian, `apt-get install python3-venv`).")


def install_with_uv(folder: Path, arguments: list[str], checkout: str) -> bool:
    """uv takes a fifth of pip's time. Where it cannot be had or fails, pip is left to try."""
    pip, uv = [sys.executable, "-m", "pip"], folder / "uv" / "bin" / "uv"
    pinned = ["--constraint", Path(checkout, "constraints.txt")]
    if not (uv.exists() or succeeds(*pip, "install", *pinned, "--target", folder / "uv", "uv")):
        return False
    # uv does not read pip's configuration, which may name a mirror.
    listed = subprocess.run([*pip, "config", "list"], capture_output=True, text=True).stdout
    mirror = dict(re.findall(r"^\S+\.(index-url|cert)='(.*)'$", listed, re.M))
    names = {"index-url": "UV_DEFAULT_INDEX", "cert": "SSL_CERT_FILE"}
    environment = {names[key]: value for key, value in mirror.items()} | os.environ
    command = [uv, "pip", "install", "--python", folder, *arguments, "pip"]
    return not subprocess.run(
        command, cwd=checkout, env=environment, capture_output=True
    ).returncode


def install_with_pip(python: Path, arguments: list[str], checkout: str) -> bool:
    command = [*find_pip(python), "install", "-qq", "--disable-pip-version-check", "--no-compile"]
    return not subprocess.run([*command, *arguments], cwd=checkout).returncode


def install(checkout: str, checksum: str, size: str, extras: str = "") -> None:
    folder = Path(checkout, ".venv")
    python, stamp = folder / "bin" / "python", folder / "installed"
    # Two first runs at once take turns, and the second finds the work done.
    fcntl.flock(os.open(checkout, os.O_RDONLY), fcntl.LOCK_EX)
    done = stamp.read_text().splitlines() if stamp.exists() else []
    pins = f"{checkout} {checksum} {size} "
    works = succeeds(python, "-c", "import sys; sys.exit(sys.version_info < (3, 11))")
    if works and pins + extras in done and (folder / "bin" / "webmine").exists():
        return
    print(f"Installing webmine and its libraries in {folder}...")
    moved = any(not line.startswith(f"{checkout} ") for line in done)
    stamp.unlink(missing_ok=True)
    if is_new := moved or not works:
        venv.create(folder, clear=True, symlinks=True)
    arguments = ["--constraint", "constraints.txt", "--editable", f".[{extras}]" if extras else "."]
    if not (
        install_with_uv(folder, arguments, checkout)
        or install_with_pip(python, arguments, checkout)
    ):
        # The cause may be this Python, and a .venv that stayed would keep it.
        if is_new:
            shutil.rmtree(folder)
        sys.exit("pip could not install webmine: fix what it says above, then run this again.")
    # Compiling every module takes longer than all the rest, and Python compiles those it uses.
    # Where it is told not to, they are compiled now, once.
    if os.environ.get("PYTHONDONTWRITEBYTECODE"):
        succeeds(python, "-E", "-c", IMPORT_ALL)
    stamp.write_text(f"{pins}\n{pins}{extras}\n")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    try:
        install(*sys.argv[1:])
    except OSError as error:
        sys.exit(f".venv could not be set up ({error}): use a checkout that you can write to.")
    except KeyboardInterrupt:
        sys.exit(130)
