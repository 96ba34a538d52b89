"""Crawls in MongoDB. The only package that imports pymongo; docs/storage.md has the schema."""

import atexit
import sys
import warnings

# pymongo imports a class that cryptography has deprecated, and every command would say so.
warnings.filterwarnings("ignore", "DSA is deprecated", module="pymongo")


def skip_exit_wait() -> None:
    """Drop pymongo's exit hook, which only waits for its sleeping daemon threads.

    No option of pymongo shortens that wait: `webmine crawls` takes 0.75 s with it and 0.2 s
    without. For the command line only; a program that uses the Python API keeps the hook.
    """
    monitor = sys.modules.get("pymongo.synchronous.monitor")
    if hook := getattr(monitor, "_shutdown_resources", None):
        atexit.unregister(hook)
