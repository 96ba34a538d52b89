"""Draws a report's plots. Compared crawls share each plot's axes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse, Polygon
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from webmine.report.canvas import INK, MUTED, SERIES, Plot, new_axes
from webmine.report.figures import Figures
from webmine.report.labels import language_name, leading, percent
from webmine.report.links import quantile

_MAX_BARS = 40
_MAX_LANGUAGES = 12
# Up to here, a histogram shows all values. Beyond, the top 1% would squeeze the rest.
_SHORT_TAIL = 30


def draw_plots(crawls: list[Figures]) -> Iterator[Plot]:
    for name, title, x_label, unit in (
        ("links_per_page", "Links per page", "Links on the page", "pages"),
        ("link_occurrences", "How often a link occurs", "Pages that link to the URL", "URLs"),
    ):
        stem = name.replace("_", "-")
        yield Plot(stem, _histogram(crawls, name, title, x_label, unit))
        yield Plot(f"{stem}-loglog", _log_log(crawls, name, f"{title}, log-log", x_label, unit))
    yield Plot("languages", _languages(crawls))
    yield Plot("harvest", _harvest(crawls))
    yield Plot("depth", _histogram(crawls, "depth", "Depth", "Links from a seed", "pages"))
    yield Plot("bow-tie", _bow_tie(crawls))


def _series(crawls: list[Figures], key: str) -> Iterator[tuple[Any, Any, dict[str, Any]]]:
    """Yield a histogram's values, heights and style. Crawls differ in size, so compared ones
    are drawn as shares.
    """
    for crawl, colour in zip(crawls, SERIES, strict=False):
        values, counts = np.array(crawl[key]["distribution"], int).reshape(-1, 2).T
        heights = counts / max(counts.sum(), 1) if len(crawls) > 1 else counts
        yield values, heights, {"color": colour, "label": crawl["name"]}


def _histogram(crawls: list[Figures], key: str, title: str, x_label: str, unit: str) -> Axes:
    largest = max(crawl[key]["max"] for crawl in crawls)
    common = max(quantile(crawl[key]["distribution"], 0.99) for crawl in crawls)
    # Occurrences keep a bar each for once, twice and so on.
    last = min(largest, _SHORT_TAIL if key == "link_occurrences" else max(common, _SHORT_TAIL))
    width = _round_up((last + 1) / _MAX_BARS)
    bars = last // width + 1
    if largest >= bars * width:
        x_label += f" (last bar: {(bars - 1) * width:,} to {largest:,})"
    elif width > 1:
        x_label += f" (in steps of {width:,})"
    axes = new_axes(title)
    each = 0.84 * width / len(crawls)
    for number, (values, heights, style) in enumerate(_series(crawls, key)):
        binned = np.bincount(np.minimum(values // width, bars - 1), heights, bars)
        left = np.arange(bars) * width - 0.5 + 0.08 * width + number * each
        axes.bar(left[binned > 0], binned[binned > 0], each, align="edge", linewidth=0, **style)
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5], min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=len(crawls) == 1, steps=[1, 2, 5]))
    return _labelled(axes, crawls, x_label, unit)


def _round_up(number: float) -> int:
    """Return the next of 1, 2, 5, 10, 20 and so on."""
    power: int = 10 ** max(0, math.floor(math.log10(number)))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= number)


def _log_log(crawls: list[Figures], key: str, title: str, x_label: str, unit: str) -> Axes:
    axes = new_axes(title)
    xs, ys = [1.0], list[float]()
    for (values, heights, style), marker in zip(_series(crawls, key), "o^", strict=False):
        x, y = values[values > 0], heights[values > 0]
        axes.plot(x, y, marker, markersize=4.5, markeredgewidth=0, alpha=0.75, **style)
        xs, ys = [*xs, *x], [*ys, *y]
    axes.set(xlim=_decades(xs), ylim=_decades(ys or [1.0]), xscale="log", yscale="log")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_minor_locator(NullLocator())
    axes.grid(axis="x")
    return _labelled(axes, crawls, x_label, unit)


def _decades(values: list[float]) -> tuple[float, float]:
    """Return limits that leave a margin and take in at least two powers of ten."""
    low: float = 10 ** math.floor(math.log10(min(values)))
    return low / 1.3, max(max(values), 10 * low) * 1.3


def _labelled(axes: Axes, crawls: list[Figures], x_label: str, unit: str) -> Axes:
    compared = len(crawls) > 1
    axes.set_xlabel(x_label)
    axes.set_ylabel(f"Share of {unit}" if compared else unit[0].upper() + unit[1:])
    axes.xaxis.set_major_formatter(FuncFormatter(_count))
    axes.yaxis.set_major_formatter(FuncFormatter(_share if compared else _count))
    return _with_legend(axes, crawls)


def _with_legend(axes: Axes, crawls: list[Figures]) -> Axes:
    if len(crawls) > 1:
        axes.figure.legend(loc="upper right", bbox_to_anchor=(0.98, 0.935), ncols=2)
    return axes


def _count(value: float, _: object = None) -> str:
    return f"{value / 1e6:g}M" if value >= 1e6 else f"{value:,g}"


def _share(value: float, _: object = None) -> str:
    return f"{np.format_float_positional(value * 100, 6, trim='-')}%"


def _languages(crawls: list[Figures]) -> Axes:
    codes = leading([crawl["languages"] for crawl in crawls], _MAX_LANGUAGES)
    counts = [[crawl["languages"].get(code, 0) for code in codes] for crawl in crawls]
    names = [language_name(code) for code in codes]
    others = [crawl["pages"] - sum(each) for crawl, each in zip(crawls, counts, strict=True)]
    if any(others):
        names.append("Others")
        counts = [[*each, other] for each, other in zip(counts, others, strict=True)]
    axes = new_axes("Languages", left=0.26)
    each = (0.76 if len(names) > 4 else 0.56) / len(crawls)
    for number, (crawl, colour) in enumerate(zip(crawls, SERIES, strict=False)):
        shares = np.array(counts[number]) / max(crawl["pages"], 1)
        rows = np.arange(len(names)) + (number - (len(crawls) - 1) / 2) * each
        bars = axes.barh(rows, shares, each, color=colour, label=crawl["name"], linewidth=0)
        if len(crawls) * len(names) <= _MAX_LANGUAGES + 1:
            axes.bar_label(bars, list(map(percent, shares)), padding=3, color=MUTED, size=9)
    axes.set_yticks(range(len(names)), names, color=INK)
    axes.set(ylim=(max(len(names), 1) - 0.4, -0.6), xlabel="Share of pages")
    axes.margins(x=0.14)
    axes.set_xlim(left=0)
    axes.grid(visible=False, axis="y")
    axes.grid(axis="x")
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]))
    axes.xaxis.set_major_formatter(FuncFormatter(_share))
    return _with_legend(axes, crawls)


def _harvest(crawls: list[Figures]) -> Axes:
    language = language_name(crawls[0]["harvest"]["language"])
    axes = new_axes(f"{language} as the crawl goes on")
    for crawl, colour, dashes in zip(crawls, SERIES, ("-", (0, (4, 1.2))), strict=False):
        pages, wanted = np.array(crawl["harvest"]["curve"]).reshape(-1, 2).T
        axes.plot(pages, wanted / pages, color=colour, linestyle=dashes, label=crawl["name"])
    axes.set(xlim=(0, max(1, *(crawl["pages"] for crawl in crawls))), ylim=(0, 1.02))
    axes.set(xlabel="Pages fetched", ylabel="Share of the pages so far")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5]))
    axes.xaxis.set_major_formatter(FuncFormatter(_count))
    axes.yaxis.set_major_formatter(FuncFormatter(_share))
    return _with_legend(axes, crawls)


def _bow_tie(crawls: list[Figures]) -> Axes:
    """A diagram of the four parts, not to scale. The larger a part, the stronger its colour."""
    axes = new_axes("The bow-tie", left=0.04)
    axes.set(xlim=(-5, 5), ylim=(-3.9, 2), position=(0.04, 0.02, 0.92, 0.82))
    axes.set_axis_off()
    parts = {
        "in": (Polygon([(-4.9, 1.9), (-1.5, 0.6), (-1.5, -0.6), (-4.9, -1.9)]), -3.45, 0.0),
        "core": (Ellipse((0, 0), 3.1, 3.1), 0.0, 0.0),
        "out": (Polygon([(4.9, 1.9), (1.5, 0.6), (1.5, -0.6), (4.9, -1.9)]), 3.45, 0.0),
        "rest": (Ellipse((0, -2.85), 4.2, 1.9), 0.0, -2.85),
    }
    for part, (shape, x, y) in parts.items():
        counts = [crawl["graph"]["bow_tie"][part] for crawl in crawls]
        shares = [n / max(c["graph"]["nodes"], 1) for n, c in zip(counts, crawls, strict=True)]
        colour = SERIES[0] if len(crawls) == 1 else MUTED
        shape.set(facecolor=colour, linewidth=0, alpha=0.08 + 0.17 * max(shares))
        axes.add_patch(shape)
        top = y + 0.22 * len(crawls)
        name = {"in": "In →", "out": "→ Out"}.get(part, part.title())
        axes.text(x, top, name, ha="center", va="center", weight="bold", size=11)
        for line, (count, share) in enumerate(zip(counts, shares, strict=True)):
            text = f"{count:,} · {percent(share)}"
            colour = INK if len(crawls) == 1 else SERIES[line]
            axes.text(x, top - 0.46 * (line + 1), text, ha="center", va="center", color=colour)
    for crawl, colour in zip(crawls, SERIES, strict=False):
        axes.plot([], [], "s", color=colour, label=crawl["name"])
    return _with_legend(axes, crawls)
