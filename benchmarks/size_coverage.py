"""How often the 95% interval of ``estimate-size`` holds the true size.

    python -m benchmarks.size_coverage [TRIALS]

Each trial draws two independent samples from a corpus of known size.
"""

from __future__ import annotations

import random
import statistics
import sys

from webmine.cli.output import print_table
from webmine.size.estimators import capture_recapture

# The corpus and its two samples.
CASES = ((1000, 100, 100), (1000, 500, 400), (10_000, 500, 300), (100_000, 2000, 1000))


def trial_row(size: int, first: int, second: int, trials: int) -> list[object]:
    estimates, overlaps = [], []
    for seed in range(trials):
        chance = random.Random(seed)
        both = len(set(chance.sample(range(size), first)) & set(chance.sample(range(size), second)))
        overlaps.append(both)
        if both:
            estimates.append(capture_recapture(first, second, both))
    covered = sum(each.low <= size <= each.high for each in estimates) / trials
    mean = round(statistics.mean(each.value for each in estimates))
    return [size, first, second, round(statistics.mean(overlaps)), mean, f"{covered:.1%}"]


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    headers = ("corpus", "first", "second", "mean overlap", "mean estimate", "covered")
    print_table(headers, [trial_row(*case, count) for case in CASES])
