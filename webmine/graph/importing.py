"""Imports igraph without Matplotlib, which it would load only for drawing."""

import importlib
import sys


def import_igraph_without_plotting() -> None:
    """Save a measured 0.4 s at the end of each crawl. The Python API must not call this."""
    if "igraph" in sys.modules or "matplotlib" in sys.modules:
        return
    sys.modules["matplotlib"] = None  # type: ignore[assignment]  # Makes its import fail.
    try:
        importlib.import_module("igraph")
    finally:
        del sys.modules["matplotlib"]
