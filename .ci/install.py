"""Installs the checkout into its .venv at the pinned versions. Called by venv.sh."""

import fcntl
import os
import subprocess
import sys
import venv
from pathlib import Path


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
    print(f"Installing webmine and its libraries in {folder}; the first time takes a minute...")
    moved = any(not line.startswith(f"{checkout} ") for line in done)
    stamp.unlink(missing_ok=True)
    if moved or not works:
        venv.create(folder, clear=True, symlinks=True)
    options = ["-qq", "--disable-pip-version-check", "--constraint", "constraints.txt"]
    if not os.environ.get("PYTHONDONTWRITEBYTECODE"):
        # Compiling every module takes longer than all the rest; Python compiles those it uses.
        options.append("--no-compile")
    target = f".[{extras}]" if extras else "."
    command = [*find_pip(python), "install", *options, "--editable", target]
    if subprocess.run(command, cwd=checkout).returncode:
        sys.exit("pip could not install webmine: mend what it says above, then run this again.")
    # pip leaves an editable package alone, and this Python may be told never to compile it.
    succeeds(python, "-m", "compileall", "-q", Path(checkout, "webmine"))
    stamp.write_text(f"{pins}\n{pins}{extras}\n")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    try:
        install(*sys.argv[1:])
    except OSError as error:
        sys.exit(f".venv could not be set up ({error}): use a checkout that you can write to.")
    except KeyboardInterrupt:
        sys.exit(130)
