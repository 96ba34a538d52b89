"""Converts the HTTP client's exceptions to FetchError."""

from __future__ import annotations

import errno
import os

import aiohttp
from scrapy import exceptions
from yarl import URL

from webmine.errors import FetchError, UsageError

# By OpenSSL's codes: self-signed, signed by an unknown authority, and an issuer that is missing.
_CERTIFICATE_FIXES = dict.fromkeys((18, 19), "put it in WEBMINE_CA_FILE, or ") | dict.fromkeys(
    (20, 21), "put its authority's or its intermediate certificate in WEBMINE_CA_FILE, or "
)
_OLD_SERVER = " (for a very old server, see Certificates in docs/fetching.md)"
_HANDSHAKE_FIXES = {
    "WRONG_VERSION_NUMBER": " (that port may want http://)",
    "TLSV1_ALERT_PROTOCOL_VERSION": _OLD_SERVER,
    "UNSUPPORTED_PROTOCOL": _OLD_SERVER,
    "LEGACY_SIGALG_DISALLOWED_OR_UNSUPPORTED": _OLD_SERVER,
    "DH_KEY_TOO_SMALL": _OLD_SERVER,
}


class FetchTimeoutError(FetchError, exceptions.DownloadTimeoutError):
    """A download that took too long."""


class FetchDnsError(FetchError, exceptions.CannotResolveHostError):
    """A host name with no address."""


class FetchRefusedError(FetchError, exceptions.DownloadConnectionRefusedError):
    """A server that cannot be connected to."""


class FetchFailedError(FetchError, exceptions.DownloadFailedError):
    """Any other failure that may be gone at the next attempt."""


class FetchDataLossError(FetchFailedError, exceptions.ResponseDataLossError):
    """A body that ends early."""


def for_scrapy(error: FetchError) -> FetchError:
    """Return the error in a class that RetryMiddleware and a spider's errbacks know."""
    if not error.retry or isinstance(error, FetchDataLossError):
        return error
    kinds: dict[str, type[FetchError]] = {"timeout": FetchTimeoutError, "dns": FetchDnsError}
    refused = error.reason in ("connection", "proxy") and error.host_wide
    kind = kinds.get(error.reason, FetchRefusedError if refused else FetchFailedError)
    return kind(error.reason, error.detail, retry=True, host_wide=error.host_wide)


def proxy_refusal(status: int, *, host_wide: bool = True) -> FetchError:
    return FetchError("proxy", f"the proxy said {status}", retry=host_wide, host_wide=host_wide)


def as_fetch_error(error: Exception, url: str) -> FetchError:
    """Convert an exception, leaving out any message that could hold a proxy's password."""
    match error:
        case FetchError():
            return error
        case aiohttp.ClientHttpProxyError():
            return proxy_refusal(error.status)
        case aiohttp.ClientSSLError():
            failure, site = _handshake_failure(error), URL(url, encoded=True)
            if (error.host, error.port) == (site.raw_host, site.port):
                return failure
            detail = f"TLS with the proxy: {failure.detail}"
            return FetchError("proxy", detail, retry=True, host_wide=True)
        case aiohttp.ClientConnectorError():
            reason = (
                "proxy" if isinstance(error, aiohttp.ClientProxyConnectionError) else "connection"
            )
            cause = (
                os.strerror(error.errno) if error.errno and error.errno > 0 else "cannot connect"
            )
            fix = " on this machine (raise `ulimit -n`)" * (error.errno == errno.EMFILE)
            detail = f"{error.host}:{error.port}: {cause}{fix}"
            return FetchError(reason, detail, retry=True, host_wide=True)
        case aiohttp.ClientResponseError():
            return FetchError("bad-response", " ".join(error.message.split())[:200], retry=True)
        case aiohttp.ServerTimeoutError():
            return FetchError(
                "timeout", "the server fell silent (WEBMINE_IDLE_TIMEOUT)", retry=True
            )
        case UsageError():
            return FetchError("proxy" if "proxy" in str(error) else "bad-request", str(error))
        case ValueError():
            return FetchError("bad-request", "the URL or a header cannot be sent")
        case aiohttp.ServerDisconnectedError():
            return FetchError("connection", "the server hung up without an answer", retry=True)
    return FetchError("connection", str(error) or type(error).__name__, retry=True)


def _handshake_failure(error: aiohttp.ClientSSLError) -> FetchError:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        cause = getattr(error.certificate_error, "verify_message", "it cannot be verified")
        fix = _CERTIFICATE_FIXES.get(getattr(error.certificate_error, "verify_code", 0), "")
        detail = f"{cause} ({fix}set DOWNLOAD_VERIFY_CERTIFICATES=false)"
        return FetchError("certificate", detail, host_wide=True)
    cause = getattr(error.os_error, "reason", None) or "the handshake failed"
    return FetchError("tls", cause + _HANDSHAKE_FIXES.get(cause, ""), retry=True, host_wide=True)


def too_large(url: str) -> exceptions.DownloadCancelledError:
    """Return Scrapy's error for a spider's download that is over its limit."""
    return exceptions.DownloadCancelledError(f"{url} is larger than DOWNLOAD_MAXSIZE")
