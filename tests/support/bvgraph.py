"""Reads WebGraph's BVGraph files. It shares no code with the writer."""

from itertools import accumulate
from pathlib import Path


class Bits:
    def __init__(self, path):
        data = Path(path).read_bytes()
        self.bits = f"{int.from_bytes(data):0{len(data) * 8}b}"
        self.at = 0

    def fixed(self, width):
        self.at += width
        return int(self.bits[self.at - width : self.at] or "0", 2)

    def unary(self):
        start, self.at = self.at, self.bits.index("1", self.at) + 1
        return self.at - start - 1

    def gamma(self):
        width = self.unary()
        return (1 << width) + self.fixed(width) - 1

    def zeta(self, k):
        magnitude = self.unary()
        least = 1 << (magnitude * k)
        number = self.fixed(magnitude * k + k - 1)
        return (least + number if number < least else 2 * number + self.fixed(1)) - 1


def signed(number):
    return -(number + 1) // 2 if number % 2 else number // 2


def read_properties(base):
    lines = Path(f"{base}.properties").read_text().splitlines()
    return dict(line.split("=", 1) for line in lines if not line.startswith("#"))


def read_bvgraph(base):
    """Return the successor lists, having checked them against the offsets and the properties."""
    properties = read_properties(base)
    assert properties["compressionflags"] == ""
    nodes, window, shortest, k = (
        int(properties[key]) for key in ("nodes", "windowsize", "minintervallength", "zetak")
    )
    bits, gaps = Bits(f"{base}.graph"), Bits(f"{base}.offsets")
    lists, chains, offsets = [], [], [0]
    for node in range(nodes):
        degree = bits.gamma()
        distance = bits.unary() if degree else 0
        assert distance <= window
        chains.append(chains[-distance] + 1 if distance else 0)
        found = _copied(bits, lists[-distance]) if distance else []
        if len(found) < degree:
            end = None
            for _ in range(bits.gamma()):
                start = node + signed(bits.gamma()) if end is None else end + bits.gamma() + 1
                end = start + bits.gamma() + shortest
                found += range(start, end)
        if len(found) < degree:
            found.append(node + signed(bits.zeta(k)))
        while len(found) < degree:
            found.append(found[-1] + bits.zeta(k) + 1)
        lists.append(sorted(found))
        offsets.append(bits.at)
    assert list(accumulate(gaps.gamma() for _ in offsets)) == offsets
    assert sum(map(len, lists)) == int(properties["arcs"])
    assert max(chains, default=0) <= int(properties["maxrefcount"])
    return lists


def _copied(bits, reference):
    blocks = [bits.gamma() + (number > 0) for number in range(bits.gamma())]
    edges = [0, *accumulate(blocks), len(reference)]
    return [
        node for at in range(0, len(edges) - 1, 2) for node in reference[edges[at] : edges[at + 1]]
    ]
