"""Debian's handbook and the Apache and Python manuals: about 6,500 real pages in 26 languages.

python -m benchmarks.corpus [--port N]    serves them until Ctrl-C
"""

from __future__ import annotations

import argparse
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from platformdirs import user_cache_path

# Folder on the site: the Debian package, and where that keeps its pages.
MANUALS = {
    "handbook": ("debian-handbook", "usr/share/doc/debian-handbook/html"),
    "apache": ("apache2-doc", "usr/share/doc/apache2-doc/manual"),
    "python": ("python3.11-doc", "usr/share/doc/python3.11/html"),
}
# About 3,700 small pages with few links.
SMALL_MANUALS = {
    "postgresql": ("postgresql-doc-15", "usr/share/doc/postgresql-doc-15/html"),
    "gnuplot": ("gnuplot-doc", "usr/share/doc/gnuplot/htmldocs"),
    "cmake": ("cmake-doc", "usr/share/doc/cmake-data/html"),
}
DISALLOWED = ("/python/_sources/", "/python/search.html", "/python/whatsnew/2.", "/cmake/_sources/")

# With no master process nginx stays the user who started it, and so can read that user's cache.
_NGINX_CONF = """
daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections 1000; }}
http {{
    types {{
        text/html html; text/plain txt; text/css css; text/javascript js;
        image/png png; image/gif gif; image/svg+xml svg;
    }}
    default_type application/octet-stream;
    log_format brief '$status $request_uri';
    access_log "{access_log}" brief;
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    sendfile on;
    keepalive_requests 100000;
    server {{ listen 127.0.0.1:{port}; root site; }}
}}
"""


def corpus_folder(manuals: dict[str, tuple[str, str]] = MANUALS) -> Path:
    """Return the folder that holds the manuals, fetching them on first use."""
    folder = user_cache_path("webmine", ensure_exists=True) / "debian-corpus"
    with FileLock(folder.with_suffix(".lock")):
        for name, (package, pages) in manuals.items():
            if not (folder / name).exists():
                folder.mkdir(exist_ok=True)
                _unpack(package, pages, folder / name)
    return folder


def corpus_files() -> list[Path]:
    """Return the corpus's pages. Its folder may hold the small manuals too."""
    return sorted(file for name in MANUALS for file in (corpus_folder() / name).rglob("*.html"))


def _unpack(package: str, pages: str, target: Path) -> None:
    print(f"Fetching Debian's {package} into {target}", file=sys.stderr)
    with TemporaryDirectory(dir=target.parent) as scratch:
        try:
            command = ["apt-get", "download", package]
            subprocess.run(command, cwd=scratch, check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError):
            sys.exit(
                f"`apt-get download {package}` failed: use Debian 12 and run `apt-get update`, "
                f"or copy that package's {pages} to {target}."
            )
        subprocess.run(["dpkg-deb", "-x", *Path(scratch).glob("*.deb"), scratch], check=True)
        Path(scratch, pages).rename(target)


def sections() -> list[str]:
    """Name the parts that the index page links: two manuals, and the handbook by language."""
    languages = sorted(path.name for path in (corpus_folder() / "handbook").iterdir())
    return [f"handbook/{language}" for language in languages] + ["python", "apache"]


def serve_corpus(
    only: Sequence[str] | None = None, *, access_log: Path | None = None, port: int = 0
) -> AbstractContextManager[str]:
    """Serve the corpus, or *only* some of its ``sections()``."""
    folders = {name: corpus_folder() / name for name in MANUALS}
    return serve(folders, [f"{name}/index.html" for name in only or sections()], access_log, port)


@contextmanager
def serve(
    folders: Mapping[str, Path],
    linked: Sequence[str],
    access_log: Path | None = None,
    port: int = 0,
) -> Iterator[str]:
    """Serve folders with nginx, and yield the URL of an index page with the *linked* paths.

    Each line of *access_log* is a status and a path.
    """
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not nginx:
        sys.exit("nginx is not installed: run `apt-get install nginx-light`.")
    with TemporaryDirectory(prefix="webmine-corpus-") as scratch:
        _lay_out(Path(scratch, "site"), folders, linked)
        port = port or free_port()
        log = access_log.absolute() if access_log else "access.log"
        Path(scratch, "nginx.conf").write_text(_NGINX_CONF.format(access_log=log, port=port))
        command = [nginx, "-p", scratch, "-c", "nginx.conf", "-e", "error.log"]
        with subprocess.Popen(command) as server:
            try:
                wait_for_port(port, server)
                yield f"http://127.0.0.1:{port}/"
            finally:
                server.terminate()


def _lay_out(site: Path, folders: Mapping[str, Path], linked: Sequence[str]) -> None:
    site.mkdir()
    for name, folder in folders.items():
        (site / name).symlink_to(folder)
    items = "".join(
        f'<li><a href="{path}">{path.removesuffix("/index.html")}</a>\n' for path in linked
    )
    (site / "index.html").write_text(
        f"<!doctype html><title>Debian documentation</title><ul>\n{items}</ul>"
    )
    rules = "".join(f"Disallow: {prefix}\n" for prefix in DISALLOWED)
    (site / "robots.txt").write_text(f"User-agent: *\n{rules}")


def free_port() -> int:
    """Return one below those that the system hands out, lest it is gone before a server binds."""
    while True:
        port = 20_000 + secrets.randbelow(12_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def wait_for_port(port: int, server: subprocess.Popen[bytes]) -> None:
    while server.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    raise RuntimeError(f"{server.args!r} ended before it listened on port {port}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Serve the Debian corpus until Ctrl-C.")
    parser.add_argument("--port", type=int, default=0, help="default: any free port")
    parser.add_argument("--access-log", type=Path, metavar="FILE")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        serve_corpus(access_log=options.access_log, port=options.port) as url,
    ):
        print(url, flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
