"""A watershed of the distance from walls: open spaces are its peaks, and doorways its passes."""

from dataclasses import dataclass

import numpy as np

from robomem.geometry import Array


@dataclass(frozen=True)
class Pass:
    """The widest place on the border of two basins. `cell` is a flat index."""

    a: int
    b: int
    clearance: float
    cell: int


def find_basins(clearance: Array, free: Array) -> tuple[Array, Array, list[Pass]]:
    """Each free cell's basin (-1 for the others), each basin's peak, and passes, widest first.

    The border of the arrays must not be free.
    """
    width = free.shape[1]
    cells = np.flatnonzero(free)
    order = np.argsort(clearance.ravel()[cells], kind="stable")
    cells = cells[order]  # from here on a cell goes by its rank, so that there are no ties
    rank = np.full(free.size, -1)
    rank[cells] = own = np.arange(len(cells))
    # Four neighbours, since eight would slip through a slanted wall.
    uphill = np.max([rank[cells + step] for step in (0, 1, -1, width, -width)], axis=0)
    while ((further := uphill[uphill]) != uphill).any():
        uphill = further
    peaks, basin = np.unique(uphill, return_inverse=True)

    borders = []
    for step in (1, -1, width, -width):
        other = rank[cells + step]
        lower = np.flatnonzero((other > own) & (basin[other] != basin))
        borders.append(np.c_[np.sort(np.c_[basin[lower], basin[other[lower]]], axis=1), lower])
    border = np.concatenate(borders)
    border = border[np.argsort(-border[:, 2], kind="stable")]
    widest = np.unique(border[:, 0] * len(peaks) + border[:, 1], return_index=True)[1]
    heights = clearance.ravel()[cells]
    passes = [
        Pass(a, b, float(heights[i]), int(cells[i])) for a, b, i in border[np.sort(widest)].tolist()
    ]
    basins = np.full(free.size, -1)
    basins[cells] = basin
    return basins.reshape(free.shape), heights[peaks], passes


class Regions:
    """Basins joined into larger regions, each known by one of its basins."""

    def __init__(self, peaks: Array, areas: Array) -> None:
        self._parent = list(range(len(peaks)))
        self.peak: list[float] = peaks.tolist()
        self.area: list[float] = areas.tolist()

    def of(self, basin: int) -> int:
        while (parent := self._parent[basin]) != basin:
            self._parent[basin] = self._parent[parent]
            basin = parent
        return basin

    def join(self, a: int, b: int) -> None:
        self._parent[b] = a
        self.peak[a] = max(self.peak[a], self.peak[b])
        self.area[a] += self.area[b]
