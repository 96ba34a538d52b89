"""WebGraph's BVGraph format (Boldi and Vigna, "The WebGraph Framework I"), with its default codes.

A node's record holds its out-degree, then its successors in three groups: those copied from the
list of a node shortly before it, runs of consecutive numbers, and the residuals, as gaps.
Bits are strings of "0" and "1" until they are written.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby, pairwise
from typing import BinaryIO

from webmine.graph.arrays import LinkGraph
from webmine.graph.exports.text import write_lines
from webmine.utils.iterables import batched

_WINDOW = 7
_MAX_REFERENCE_CHAIN = 3
_MIN_INTERVAL = 4
_ZETA_K = 3


def write_bvgraph(
    graph: LinkGraph, bits: BinaryIO, offsets: BinaryIO, properties: BinaryIO
) -> None:
    lengths = [0]

    def measured(codes: Iterable[str]) -> Iterator[str]:
        for record in codes:
            lengths.append(len(record))
            yield record

    _write_bits(bits, measured(records(graph.successors())))
    _write_bits(offsets, map(_gamma, lengths))
    values = {
        "graphclass": "it.unimi.dsi.webgraph.BVGraph",
        "version": 0,
        "nodes": len(graph.names),
        "arcs": len(graph.targets),
        "windowsize": _WINDOW,
        "maxrefcount": _MAX_REFERENCE_CHAIN,
        "minintervallength": _MIN_INTERVAL,
        "zetak": _ZETA_K,
        "compressionflags": "",
        "length": sum(lengths),
        "bitsperlink": round(sum(lengths) / max(len(graph.targets), 1), 3),
    }
    write_lines(properties, ["#BVGraph properties", *(f"{k}={v}" for k, v in values.items())])


def _write_bits(file: BinaryIO, pieces: Iterable[str]) -> None:
    """Write the highest bit of each byte first, and pad with zeros to a whole number of words."""
    rest = ""
    for some in batched(pieces):
        bits = rest + "".join(some)
        whole = len(bits) // 64 * 64
        file.write(int(bits[:whole] or "0", 2).to_bytes(whole // 8))
        rest = bits[whole:]
    file.write(int(rest.ljust(64, "0"), 2).to_bytes(8))


def records(successor_lists: Iterable[list[int]]) -> Iterator[str]:
    """Yield each node's shortest record, given the choices made for the nodes before it."""
    recent: deque[tuple[list[int], int]] = deque(maxlen=_WINDOW)
    for node, successors in enumerate(successor_lists):
        best, chain_length = "", 0
        if successors:
            best = _unary(0) + _uncopied(node, successors)
            wanted = set(successors)
            for distance, (reference, chain) in enumerate(recent, 1):
                if chain < _MAX_REFERENCE_CHAIN and not wanted.isdisjoint(reference):
                    rest = _uncopied(node, sorted(wanted.difference(reference)))
                    record = _unary(distance) + _copy_blocks(reference, wanted) + rest
                    if len(record) < len(best):
                        best, chain_length = record, chain + 1
        recent.appendleft((successors, chain_length))
        yield _gamma(len(successors)) + best


def _copy_blocks(reference: list[int], wanted: set[int]) -> str:
    """Code how many of *reference* to copy and to skip, by turns. The last block is implied."""
    blocks = [len(list(run)) for _, run in groupby(reference, wanted.__contains__)][:-1]
    if reference[0] not in wanted:
        blocks.insert(0, 0)
    # Only the first block can be empty, so the others are stored less one.
    stored = [*blocks[:1], *(block - 1 for block in blocks[1:])]
    return "".join(map(_gamma, [len(blocks), *stored]))


def _uncopied(node: int, successors: list[int]) -> str:
    if not successors:
        return ""
    intervals, residuals = _split_intervals(successors)
    bits = [_gamma(len(intervals))]
    end = None
    for start, length in intervals:
        bits.append(_gamma(_natural(start - node) if end is None else start - end - 1))
        bits.append(_gamma(length - _MIN_INTERVAL))
        end = start + length
    if residuals:
        bits.append(_zeta(_natural(residuals[0] - node)))
        bits += [_zeta(after - before - 1) for before, after in pairwise(residuals)]
    return "".join(bits)


def _split_intervals(numbers: list[int]) -> tuple[list[tuple[int, int]], list[int]]:
    """Return the long runs, each as its start and its length, and the numbers outside them."""
    intervals, residuals, first = [], [], 0
    for at in range(1, len(numbers) + 1):
        if at == len(numbers) or numbers[at] != numbers[at - 1] + 1:
            if at - first >= _MIN_INTERVAL:
                intervals.append((numbers[first], at - first))
            else:
                residuals += numbers[first:at]
            first = at
    return intervals, residuals


def _natural(signed: int) -> int:
    return 2 * signed if signed >= 0 else -2 * signed - 1


def _unary(number: int) -> str:
    return "0" * number + "1"


@lru_cache(maxsize=4096)
def _gamma(number: int) -> str:
    digits = f"{number + 1:b}"
    return "0" * (len(digits) - 1) + digits


@lru_cache(maxsize=65536)
def _zeta(number: int) -> str:
    """Code the magnitude in steps of k bits, then the number in minimal binary."""
    number += 1
    magnitude = (number.bit_length() - 1) // _ZETA_K
    least, width = 1 << magnitude * _ZETA_K, (magnitude + 1) * _ZETA_K
    digits = f"{number - least:0{width - 1}b}" if number < 2 * least else f"{number:0{width}b}"
    return _unary(magnitude) + digits
