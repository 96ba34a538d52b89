"""The operating system's limits on this process."""

import sys
from contextlib import suppress

_OPEN_FILES = 64_000


def allow_many_open_files() -> None:
    """Raise the soft limit, which is as low as 256 on macOS, as far as the hard one allows."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
