"""The block classifier: a small neural network over the features of each block.

``scripts/train_main_text.py`` makes the weights. They are trained on the Web Content Extraction
Benchmark (WCXB) by Murrough Foley, 2026, which is licensed under CC BY 4.0.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from webmine.parse.maintext.features import Floats

WEIGHTS = Path(__file__).with_name("weights.npz")

Network = Sequence[Floats]
"""A matrix for each layer. Its last column is the bias."""


@cache
def shipped_network() -> Network:
    with np.load(WEIGHTS) as stored:
        return list(stored.values())


def predict(network: Network, features: Floats) -> Floats:
    """Return each block's probability of being main text."""
    values = features
    for layer in network[:-1]:
        values = np.maximum(layer[:, :-1] @ values + layer[:, -1:], 0)
    logits = network[-1][0, :-1] @ values + network[-1][0, -1]
    scores: Floats = 0.5 + 0.5 * np.tanh(logits / 2)
    return scores
