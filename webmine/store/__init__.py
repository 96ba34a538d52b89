"""Crawls in MongoDB. The only package that imports pymongo; docs/storage.md has the schema."""

import sys
import warnings

# pymongo imports a class that cryptography has deprecated, and every command would say so.
warnings.filterwarnings("ignore", "DSA is deprecated", module="pymongo")


def spare_openssl_import() -> None:
    """Save a third of a quick command's time. Only TLS to a user's own server needs pyOpenSSL."""
    sys.modules.setdefault("pymongo.pyopenssl_context", None)  # type: ignore[arg-type]
