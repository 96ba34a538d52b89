"""The secret that opens /admin. It is a file of this machine, and no part of any crawl."""

from __future__ import annotations

import secrets
from contextlib import suppress

from webmine import servers
from webmine.config import Config
from webmine.utils.files import replacing

_BYTES = 16


def admin_secret(config: Config, *, new: bool = False) -> str:
    """Return the secret. One is generated if there is none, or one that could be guessed."""
    path, secret = servers.home(config) / "admin-secret", ""
    with suppress(FileNotFoundError):
        secret = path.read_text(errors="replace").strip()
    if new or len(secret) < 2 * _BYTES:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, private=True) as file:
            file.write(f"{(secret := secrets.token_hex(_BYTES))}\n".encode())
    return secret
