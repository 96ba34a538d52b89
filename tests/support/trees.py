"""A folder with all that makes trees awkward, and a real FTP server for it."""

import os
import threading
from contextlib import contextmanager

from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

from tests.support.documents import sample

ODD = "50% <b>#1? ü; a:b .txt"


def make_tree(folder):
    root = folder / "share"
    (root / "sub").mkdir(parents=True)
    (folder / "outside.txt").write_text("The platypus lives outside.")
    (root / "notes.txt").write_text("The wombat digs a burrow.")
    (root / "old.txt").write_text("The dodo is still here.")
    (root / ".hidden.txt").write_text("The platypus hides.")
    (root / ODD).write_text("An echidna has an odd name.")
    (root / os.fsdecode(b"caf\xe9.txt")).write_text("A numbat has an old name.")
    (root / "sub/letter.docx").write_bytes(sample("letter.docx"))
    (root / "sub/loop").symlink_to(root)
    (root / "out.txt").symlink_to(folder / "outside.txt")
    return root


@contextmanager
def ftp_server(root, login=None, without=(), lands_in="/", replies=None):
    authorizer = DummyAuthorizer()
    if login:
        authorizer.add_user(*login, str(root))
    else:
        authorizer.add_anonymous(str(root))
    commands = {name: how for name, how in FTPHandler.proto_cmds.items() if name not in without}
    options = {"authorizer": authorizer, "proto_cmds": commands, "auth_failed_timeout": 0}
    options |= {"unicode_errors": "surrogateescape"}
    options |= {"on_login": lambda handler, _: setattr(handler.fs, "cwd", lands_in)}
    for command, reply in (replies or {}).items():
        options[f"ftp_{command}"] = lambda handler, *_, reply=reply: handler.respond(reply)
    server = FTPServer(("127.0.0.1", 0), type("Handler", (FTPHandler,), options), ioloop=IOLoop())
    stopped = threading.Event()

    def run():
        while not stopped.is_set():
            server.ioloop.loop(timeout=0.05, blocking=False)
        server.close_all()

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield f"ftp://127.0.0.1:{server.address[1]}/"
    finally:
        stopped.set()
        thread.join()
