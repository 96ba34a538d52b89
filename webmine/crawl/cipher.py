"""Encrypts what a spider's requests hold, since passwords and cookies are among it."""

from __future__ import annotations

import hashlib
import hmac
import os
import pickle
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from webmine import servers
from webmine.config import Config

_NONCE_BYTES = 12


class Cipher:
    """Authenticated encryption of Python values. Only what this key sealed is ever unpickled."""

    def __init__(self, secret: str) -> None:
        keys = hashlib.pbkdf2_hmac("sha512", secret.encode(), b"webmine requests", 20_000)
        self._aes, self._digest_key = AESGCM(keys[:32]), keys[32:]
        self.key_id = self.digest(b"key id")[:8].hex()

    @classmethod
    def from_config(cls, config: Config) -> Cipher:
        return cls(config["WEBMINE_SECRET_KEY"] or _own_secret(servers.home(config) / "secret-key"))

    def seal(self, value: Any) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._aes.encrypt(nonce, pickle.dumps(value, protocol=5), None)

    def open(self, sealed: bytes) -> Any:
        return pickle.loads(self._aes.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None))

    def digest(self, *parts: bytes) -> bytes:
        """Return a keyed hash, against which nobody without the key can test a guess."""
        return hmac.digest(self._digest_key, b"\0".join(parts), "sha256")


def _own_secret(path: Path) -> str:
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with NamedTemporaryFile("w", dir=path.parent) as draft:
            print(secrets.token_urlsafe(32), file=draft, flush=True)
            os.fsync(draft.fileno())
            # A link never replaces a file, so of two workers that start at once, one key wins.
            with suppress(FileExistsError):
                path.hardlink_to(draft.name)
    return path.read_text().strip()
