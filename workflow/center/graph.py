"""Laying out a dependency graph from left to right."""

from collections import defaultdict
from dataclasses import dataclass
from graphlib import TopologicalSorter
from statistics import fmean

WIDTH, HEIGHT = 216, 58
_ACROSS, _DOWN, _MARGIN = WIDTH + 56, HEIGHT + 20, 4


@dataclass(frozen=True)
class Layout:
    corners: dict[int, tuple[int, int]]
    edges: str
    """One SVG path."""
    width: int
    height: int


def lay_out(nodes: list[int], edges: tuple[tuple[int, int], ...]) -> Layout:
    """Each node stands one column after its last parent, as near to its parents' rows as there is room."""
    parents: dict[int, list[int]] = {node: [] for node in nodes}
    for parent, child in edges:
        parents[child].append(parent)
    depth: dict[int, int] = {}
    columns = defaultdict(list)
    for node in TopologicalSorter(parents).static_order():
        depth[node] = max((depth[parent] + 1 for parent in parents[node]), default=0)
        columns[depth[node]].append(node)

    row: dict[int, float] = {}
    for _, column in sorted(columns.items()):
        wished = {node: fmean([row[parent] for parent in parents[node]] or [0]) for node in column}
        free = 0.0
        for node in sorted(column, key=lambda node: (wished[node], node)):
            row[node] = max(free, wished[node] - (len(column) - 1) / 2)
            free = row[node] + 1

    corners = {node: (_MARGIN + depth[node] * _ACROSS, _MARGIN + round(row[node] * _DOWN)) for node in nodes}
    return Layout(
        corners,
        "".join(_curve(corners[parent], corners[child]) for parent, child in edges),
        width=max((x for x, _ in corners.values()), default=0) + WIDTH + _MARGIN,
        height=max((y for _, y in corners.values()), default=0) + HEIGHT + _MARGIN,
    )


def _curve(parent: tuple[int, int], child: tuple[int, int]) -> str:
    x, y, to_x, to_y = parent[0] + WIDTH, parent[1] + HEIGHT // 2, child[0], child[1] + HEIGHT // 2
    return f"M{x} {y}H{to_x - 56}C{to_x - 28} {y} {to_x - 28} {to_y} {to_x - 2} {to_y}m-5-4 5 4-5 4"
