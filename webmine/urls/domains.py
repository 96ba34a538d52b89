"""Host names and the domains that they are registered under. Nothing here uses the network."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tldextract import TLDExtract


def hostname_of(host: str) -> str:
    """Return a host without its port, and an IPv6 address without its brackets."""
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def is_address(hostname: str) -> bool:
    return ":" in hostname or hostname.replace(".", "").isdigit()


@lru_cache(maxsize=16384)
def registered_domain(host: str) -> str:
    """Return example.co.uk for www.example.co.uk:8080. An address is its own domain."""
    name = hostname_of(host).lower().rstrip(".")
    if is_address(name) or "." not in name:
        return name
    suffix_labels = public_suffix(name).count(".") + 1
    return ".".join(name.split(".")[-suffix_labels - 1 :])


def public_suffix(hostname: str) -> str:
    """Return the name's ending in the Public Suffix List, or "" if it has none."""
    return _suffix_list()(hostname).suffix


@cache
def _suffix_list() -> TLDExtract:
    from tldextract import TLDExtract

    # With the private section, two users' sites under github.io are two domains.
    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
