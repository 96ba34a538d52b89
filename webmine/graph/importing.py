"""Spares webmine's own processes the second that igraph spends importing Matplotlib."""

import importlib
import sys


def import_igraph_without_plotting() -> None:
    """igraph then cannot draw with Matplotlib, so the Python API must not call this."""
    if "igraph" in sys.modules or "matplotlib" in sys.modules:
        return
    sys.modules["matplotlib"] = None  # type: ignore[assignment]  # Makes its import fail.
    try:
        importlib.import_module("igraph")
    finally:
        del sys.modules["matplotlib"]
