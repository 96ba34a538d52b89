"""A real OpenSearch from conda-forge, and a proxy that gives it TLS, a login and faults."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from base64 import b64encode
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

import requests

from tests.support.commands import wait_until
from webmine.errors import WebmineError
from webmine.servers.programs import ServerProgram, installed

OPENSEARCH = ServerProgram(
    "OpenSearch", "opensearch", "opensearch", "3.5", (3, 5), "WEBMINE_OPENSEARCH_URL"
)
NOBODY = 65534
SETTINGS = """
discovery.type: single-node
network.host: 127.0.0.1
http.port: 0
transport.port: 0
node.portsfile: true
cluster.routing.allocation.disk.threshold_enabled: false
"""
# Made for a quick start and little CPU, not for speed.
JAVA_OPTIONS = "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1"


class Node(NamedTuple):
    url: str
    data: Path

    def ask(self, method, path, **body):
        answer = requests.request(method, f"{self.url}/{path}", json=body or None)
        assert answer.ok, answer.text
        return answer.json()


class Proxy:
    """Passes requests on to a node. *fault* may answer in its place, given the path and body."""

    def __init__(self, node, tls=None, login=None):
        self.fault = lambda path, body: None
        self._node, self._login = node, login
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.proxy, self._server.block_on_close = self, False
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.host = f"127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def answer(self, method, path, headers, body):
        expected = self._login and f"Basic {b64encode(self._login.encode()).decode()}"
        if headers["Authorization"] != expected:
            return 401, "Unauthorized"
        return self.fault(path, body) or self.pass_on(method, path, body)

    def pass_on(self, method, path, body):
        kind = {"Content-Type": "application/json"}
        answer = requests.request(method, self._node.url + path, data=body, headers=kind)
        return answer.status_code, answer.text

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def handle(self):
        with suppress(OSError):
            super().handle()

    def do_GET(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        status, text = self.server.proxy.answer(self.command, self.path, self.headers, body)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    do_POST = do_PUT = do_DELETE = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


def install():
    return installed(OPENSEARCH, OPENSEARCH.pinned_series, "conda-forge")


@contextmanager
def running_opensearch():
    """Yield a new server. OpenSearch refuses to run as root, so then the user nobody runs it."""
    prefix = install()
    with tempfile.TemporaryDirectory(prefix="webmine-opensearch-") as name:
        folder, home, java = Path(name), Path(name) / "home", prefix / "lib" / "jvm"
        _mirror(prefix / "libexec" / "opensearch", home, "config", "logs", "data", "plugins")
        shutil.copytree(prefix / "libexec" / "opensearch" / "config", home / "config")
        (home / "config" / "opensearch.yml").write_text(SETTINGS)
        writable = [home / each for each in ("logs", "data", "plugins", "extensions")]
        for each in writable:
            each.mkdir(exist_ok=True)
        user = {}
        if os.getuid() == 0:
            # root's cache is closed to other users.
            _mirror(prefix / "lib", folder / "lib")
            java, user = folder / "lib" / "jvm", {"user": NOBODY, "group": NOBODY}
            for each in (folder, home, *writable, home / "config", *(home / "config").rglob("*")):
                os.chown(each, NOBODY, NOBODY)
        env = {"OPENSEARCH_JAVA_HOME": str(java), "OPENSEARCH_JAVA_OPTS": JAVA_OPTIONS}
        env |= {"OPENSEARCH_TMPDIR": name, "PATH": os.defpath}
        log, ports = folder / "output", home / "logs" / "http.ports"
        with log.open("w") as output:
            command = [home / "bin" / "opensearch"]
            server = subprocess.Popen(command, env=env, stdout=output, stderr=output, **user)
        try:
            wait_until(lambda: ports.exists() or server.poll() is not None, 240)
            assert server.poll() is None, log.read_text()[-3000:]
            url = f"http://{ports.read_text().split()[0]}"
            requests.get(f"{url}/_cluster/health?wait_for_status=green").raise_for_status()
            yield Node(url, home / "data")
        finally:
            server.kill()
            server.wait()


def _mirror(source, target, *left_out):
    def link(old, new):
        with suppress(OSError):
            return os.link(old, new)
        return shutil.copy2(old, new)

    def ignore(folder, _names):
        return left_out if Path(folder) == source else ()

    shutil.copytree(source, target, symlinks=True, ignore=ignore, copy_function=link)


if __name__ == "__main__":
    try:
        install()
    except WebmineError as error:
        sys.exit(str(error))
