"""Hubs and authorities: the limit of Kleinberg's iteration, started with all hubs equal.

igraph's own HITS picks at random among equally good answers. The Lanczos method, used here, never
leaves the space that the iteration itself spans. It has the same limit and needs far fewer steps.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from webmine.graph.arrays import LinkGraph
from webmine.graph.ids import Floats

NO_LINKS = "HITS is not unique, since the graph has no links: all hubs and authorities score 0."
NOT_UNIQUE = (
    "HITS is not unique, since separate parts of the graph tie for the lead: "
    "these scores are the limit from equal hubs."
)
NOT_CONVERGED = "HITS had not settled when it was stopped: its scores are approximate."

_STEPS = 20
_RESTARTS = 50
_TOLERANCE = 1e-12
_TIE = 1e-9
_NOISE = 1e-12


class Hits(NamedTuple):
    """Hub and authority scores. Each vector sums to 1, unless the graph has no edges."""

    hubs: Floats
    authorities: Floats
    warnings: list[str]


def hits(graph: LinkGraph) -> Hits:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    size, edges = len(graph.names), len(graph.targets)
    if not edges:
        return Hits(np.zeros(size), np.zeros(size), [NO_LINKS] if size > 1 else [])
    ones, starts = np.ones(edges), np.concatenate([[0], np.cumsum(graph.out_degrees)])
    links = csr_array((ones, graph.targets, starts), (size, size))
    with threadpool_limits(1):
        start = graph.in_degrees.astype(np.float64)
        authorities, settled = _dominant(lambda vector: links.T @ (links @ vector), start)

    # With each node split into a hub and an authority, every connected part has one best answer
    # (Perron and Frobenius). So the whole has one unless several parts are equally strong.
    split = csr_array(
        (ones, graph.targets + size, np.pad(starts, (0, size), "edge")), (2 * size,) * 2
    )
    count, parts = connected_components(split, directed=False)
    mass = np.bincount(parts[size:], authorities**2, count)
    passed_on = np.bincount(parts[:size], (links @ authorities) ** 2, count)
    strength = np.divide(passed_on, mass, np.zeros(count), where=mass > _NOISE**2)
    leading = strength > strength.max() * (1 - _TIE)

    authorities = np.where(leading[parts[size:]] & (authorities > 0), authorities, 0)
    hubs = links @ authorities
    warnings = [NOT_UNIQUE] if leading.sum() > 1 else []
    if not settled:
        warnings.append(NOT_CONVERGED)
    return Hits(hubs / hubs.sum(), authorities / authorities.sum(), warnings)


def _dominant(multiply: Callable[[Floats], Floats], start: Floats) -> tuple[Floats, bool]:
    """Return the unit vector that repeated multiplying tends to, and whether it was reached."""
    vector = start / np.linalg.norm(start)
    basis = np.empty((_STEPS, len(vector)))
    for _ in range(_RESTARTS):
        projected = np.zeros((_STEPS, _STEPS))
        for step in range(1, _STEPS + 1):
            basis[step - 1] = vector
            known, product = basis[:step], multiply(vector)
            projected[step - 1, :step] = known @ product
            product -= projected[step - 1, :step] @ known
            product -= (known @ product) @ known  # Once more, for what rounding left.
            values, mixes = np.linalg.eigh(projected[:step, :step])
            length = np.linalg.norm(product)
            settled = bool(length * abs(mixes[-1, -1]) < _TOLERANCE * values[-1])
            if settled:
                break
            vector = product / length
        vector = mixes[:, -1] @ known
        if settled:
            break
    return vector * np.sign(vector.sum()), settled
