"""The look of the plots, and their forms as files and inside a page."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from threading import Lock
from typing import Any

import matplotlib
from markupsafe import Markup, escape
from matplotlib.axes import Axes
from matplotlib.figure import Figure

SERIES = ("#1d66c2", "#c85a0a")
INK, MUTED, _RULE, _PAPER = "#1b2430", "#596575", "#dfe4ea", "#ffffff"

# Inside a page, the colours give way to those of theme.css, and so follow dark mode.
_VARIABLES = {
    SERIES[0]: "first",
    SERIES[1]: "second",
    INK: "ink",
    MUTED: "muted",
    _RULE: "rule",
    _PAPER: "card",
}
_STYLE: Any = {
    "font.size": 10,
    "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
    "text.color": INK,
    "text.parse_math": False,
    "axes.axisbelow": True,
    "axes.edgecolor": MUTED,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.labelcolor": MUTED,
    "axes.labelpad": 6,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.color": _RULE,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "ytick.left": False,
    "legend.frameon": False,
    "legend.columnspacing": 1,
    "legend.handlelength": 1.4,
    "legend.handletextpad": 0.5,
    "lines.linewidth": 2,
    "svg.fonttype": "none",
    "svg.hashsalt": "webmine",
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
}
# Matplotlib's settings are global, and the search site draws in threads.
_DRAWING = Lock()


@contextmanager
def drawing() -> Iterator[None]:
    """Make and save plots inside this block. The user's matplotlibrc plays no part."""
    with _DRAWING, matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        yield


def new_axes(title: str, left: float = 0.16) -> Axes:
    # Fixed margins: an automatic layout would draw everything twice.
    figure = Figure(figsize=(5.2, 3.6), label=title)
    figure.text(0.025, 0.935, title, size=12, weight="bold")
    return figure.add_axes((left, 0.14, 0.955 - left, 0.7))


class Plot:
    """A figure that can be saved as a file or embedded in a page."""

    def __init__(self, name: str, axes: Axes) -> None:
        self.name = name
        figure = axes.figure
        assert isinstance(figure, Figure)
        self.figure = figure

    def as_file(self, kind: str) -> bytes:
        return self._svg if kind == "svg" else self._saved(kind)

    def as_markup(self) -> Markup:
        svg = self._svg.decode()
        svg = re.sub(
            r"(?s)<metadata>.*?</metadata>|<style.*?</style>", "", svg[svg.index("<svg") :]
        )
        svg = re.sub(r'(?<=<g) id="[^"]*"|font-family: [^;"]*;?', "", svg)
        svg = re.sub(r'( id="|href="#|url\(#)', rf"\1{self.name}-", svg)
        for colour, variable in _VARIABLES.items():
            svg = svg.replace(colour, f"var(--{variable})")
        label = escape(self.figure.get_label())
        return Markup(svg.replace("<svg", f'<svg role="img" aria-label="{label}"', 1))

    @cached_property
    def _svg(self) -> bytes:
        return self._saved("svg", metadata={"Date": None})

    def _saved(self, kind: str, **options: Any) -> bytes:
        file = io.BytesIO()
        self.figure.savefig(file, format=kind, **options)
        return file.getvalue()
