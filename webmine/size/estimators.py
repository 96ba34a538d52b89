"""The arithmetic of size estimates. Every interval is a 95% interval."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from statistics import NormalDist, median
from typing import NamedTuple

from scipy.special import bdtr, betaln

CONFIDENCE = 0.95

_TAIL = (1 - CONFIDENCE) / 2
# Half of chi-squared's quantile at one degree of freedom.
_LIKELIHOOD_DROP = NormalDist().inv_cdf(_TAIL) ** 2 / 2
# With one page in common, the interval ends at about 18 times the estimate.
_WIDEST = 100


class Estimate(NamedTuple):
    """An estimated value with its 95% interval."""

    value: float
    low: float | None = None
    high: float | None = None

    def rounded(self) -> dict[str, int | None]:
        return {
            "estimate": round(self.value),
            "low": None if self.low is None else math.floor(self.low),
            "high": None if self.high is None else math.ceil(self.high),
        }


def capture_recapture(first: int, second: int, both: int) -> Estimate:
    """Estimate a population from the sizes of two samples and of their overlap, at least 1.

    The value is Chapman's. The interval holds the sizes that a likelihood-ratio test on the
    hypergeometric law accepts: unlike a normal interval, it is right for a small overlap too.
    """
    seen = first + second - both
    likeliest = max(seen, first * second // both)

    def log_likelihood(size: int) -> float:
        return _log_choose(size - first, second - both) - _log_choose(size, second)

    floor = log_likelihood(likeliest) - _LIKELIHOOD_DROP
    below, above = range(seen, likeliest), range(likeliest, likeliest * _WIDEST)
    low = seen + bisect_left(below, True, key=lambda size: log_likelihood(size) >= floor)
    high = likeliest - 1 + bisect_left(above, True, key=lambda size: log_likelihood(size) < floor)
    chapman = (first + 1) * (second + 1) / (both + 1) - 1
    return Estimate(min(max(chapman, low), high), low, high)


def _log_choose(total: int, chosen: int) -> float:
    return -math.log(total + 1) - float(betaln(total - chosen + 1.0, chosen + 1.0))


def median_estimate(values: Sequence[float]) -> Estimate:
    """Return the median, between the order statistics that enclose it. That needs six values."""
    ordered = sorted(values)
    outside = bisect_left(range(len(ordered)), _TAIL, key=lambda k: bdtr(k, len(ordered), 0.5))
    if not outside:
        return Estimate(median(ordered))
    return Estimate(median(ordered), ordered[outside - 1], ordered[-outside])


def scaled(estimate: Estimate, by: Estimate) -> Estimate:
    """Multiply independent estimates, adding their relative errors in quadrature."""
    value = estimate.value * by.value
    if not (estimate.low and estimate.high and by.low and by.high):
        return Estimate(value)
    down = math.hypot(math.log(estimate.value / estimate.low), math.log(by.value / by.low))
    up = math.hypot(math.log(estimate.high / estimate.value), math.log(by.high / by.value))
    return Estimate(value, value / math.exp(down), value * math.exp(up))
