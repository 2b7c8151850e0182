"""A triangle mesh as a graph: distance and paths over the surface, islands, smoothing."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...maths import Floats, Ints, Mask, lengths, normalised
from .bvh import SurfaceBVH


class Surface:
    def __init__(self, points: Floats, triangles: Ints) -> None:
        self.points = points
        self.triangles = triangles

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def normals(self) -> Floats:
        a, b, c = np.moveaxis(self.points[self.triangles], 1, 0)
        sums = (
            np.bincount(self.triangles.ravel(), axis.repeat(3), len(self))
            for axis in np.cross(b - a, c - a).T
        )
        return normalised(np.column_stack([*sums]))

    @cached_property
    def bvh(self) -> SurfaceBVH:
        return SurfaceBVH(self.points, self.triangles)

    @cached_property
    def areas(self) -> Floats:
        a, b, c = np.moveaxis(self.points[self.triangles], 1, 0)
        return lengths(np.cross(b - a, c - a)) / 2

    def samples(self, count: int) -> tuple[Floats, Floats]:
        """Return points spread evenly by area, and the normals there. Always the same ones."""
        total = np.cumsum(self.areas)
        corners = self.triangles[
            np.searchsorted(total, (np.arange(count) + 0.5) / count * total[-1])
        ]
        shares = np.random.default_rng(0).dirichlet([1, 1, 1], count)[..., None]
        normals = normalised((self.normals[corners] * shares).sum(axis=1))
        return (self.points[corners] * shares).sum(axis=1), normals

    def subset(self, keep: Mask) -> "Surface":
        """Return the kept vertices, in their order, with the triangles that they span."""
        renumbered = np.cumsum(keep) - 1
        whole = keep[self.triangles].all(axis=1)
        return Surface(self.points[keep], renumbered[self.triangles[whole]])

    def islands(self, among: Mask | None = None) -> Ints:
        """Return for each vertex the lowest that it is connected to, by edges `among` some."""
        sides = self._sides if among is None else self._sides[among[self._sides].all(axis=1)]
        return connected(len(self), sides)

    def edge_lengths(self, vertices: Ints) -> Floats:
        """Return how far each of these vertices is from its neighbours, on average."""
        first, _, length = self._graph
        totals = np.concatenate([[0], np.cumsum(length)])[first]
        return np.diff(totals)[vertices] / np.maximum(np.diff(first)[vertices], 1)

    def distance(self, seeds: ArrayLike, limit: float = np.inf) -> Floats:
        """Return distance over the surface from the nearest seed vertex; infinite past `limit`."""
        return self.flood(seeds, limit)[0]

    def flood(self, seeds: ArrayLike, limit: float = np.inf) -> tuple[Floats, Ints]:
        """Return distances as `distance` does, and each vertex's nearest seed, or -1."""
        first, neighbour, length = self._graph
        front = np.unique(np.asarray(seeds, dtype=int))
        distance = np.full(len(self), np.inf)
        origin = np.full(len(self), -1)
        distance[front], origin[front] = 0.0, front
        while front.size:
            source, link = front.repeat(first[front + 1] - first[front]), self._links(front)
            target, offer = neighbour[link], distance[source] + length[link]
            better = np.flatnonzero((offer < distance[target] - 1e-9) & (offer <= limit))
            source, target, offer = source[better], target[better], offer[better]
            np.minimum.at(distance, target, offer)
            won = offer == distance[target]
            origin[target[won]] = origin[source[won]]
            front = _distinct(target[won])
        return distance, origin

    def path(self, stops: Sequence[int]) -> Ints:
        """Return the vertices of the shortest way through `stops`, jumping where there is none."""
        first, neighbour, length = self._graph
        way = [stops[0]]
        for start, end in pairwise(stops):
            direct = float(lengths(self.points[start] - self.points[end]))
            remaining = self.distance([end], limit=1.3 * direct)
            if not np.isfinite(remaining[start]):
                remaining = self.distance([end], limit=4.0 * direct)
            while way[-1] != end and np.isfinite(remaining[start]):
                links = slice(first[way[-1]], first[way[-1] + 1])
                # The power prefers two short steps to one long one, so no vertex is skipped.
                cost = remaining[neighbour[links]] + length[links] * (1 + 0.02 * length[links])
                cost[remaining[neighbour[links]] >= remaining[way[-1]]] = np.inf
                way.append(int(neighbour[links][cost.argmin()]) if cost.min() < np.inf else end)
            if way[-1] != end:
                way.append(end)
        return np.array(way)

    def smoothed(self, values: Floats, passes: int, amount: float | Floats = 0.5) -> Floats:
        """Blend each vertex's row of `values` towards its neighbours' mean."""
        first, neighbour, _ = self._graph
        columns = values.reshape(len(self), -1).T.copy()
        is_live = self._has_links & (np.asarray(amount) > 0)
        # Most shapes are zero nearly everywhere, and each pass spreads them by only one link.
        if np.count_nonzero(is_set := columns.any(axis=0)) < np.count_nonzero(is_live) / 2:
            is_live &= self._grown(is_set, passes)
        live = np.flatnonzero(is_live)
        counts, around = first[live + 1] - first[live], neighbour[self._links(live)]
        starts = np.cumsum(counts) - counts
        rate = amount[live] if isinstance(amount, np.ndarray) else amount
        for column in columns if live.size else ():
            for _ in range(passes):
                means = np.add.reduceat(column.take(around), starts) / counts
                column[live] += rate * (means - column[live])
        return columns.T.reshape(values.shape)

    def _grown(self, marked: Mask, steps: int) -> Mask:
        grown, front = marked.copy(), marked
        for _ in range(steps):
            before = grown.copy()
            grown[self._graph[1][self._links(np.flatnonzero(front))]] = True
            front = grown & ~before
        return grown

    @cached_property
    def _has_links(self) -> Mask:
        return np.diff(self._graph[0]) > 0

    def _links(self, vertices: Ints) -> Ints:
        """Return all the links of these vertices, one vertex after another."""
        first = self._graph[0]
        counts = first[vertices + 1] - first[vertices]
        links = np.repeat(first[vertices] - np.cumsum(counts) + counts, counts)
        return links + np.arange(len(links))

    @cached_property
    def _sides(self) -> Ints:
        return _low_and_high(self.triangles.ravel(), self.triangles[:, [1, 2, 0]].ravel())

    @cached_property
    def _graph(self) -> tuple[Ints, Ints, Floats]:
        """The mesh as a graph: each vertex's first link, then each link's far end and length.

        Links also join the far corners of two triangles that share a side. Without them
        distance depends on direction, and a round region comes out as a diamond.
        """
        size = len(self)
        sides = self._sides.astype(np.int64)
        codes = sides[:, 0] * size + sides[:, 1]
        order = np.argsort(codes)
        opposite = self.triangles[:, [2, 0, 1]].ravel()[order]
        shared = np.flatnonzero(np.diff(codes[order]) == 0)
        pairs = np.concatenate([sides, np.stack([opposite[shared], opposite[shared + 1]], 1)])
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        near, far = np.divmod(_distinct(np.ravel([pairs @ [size, 1], pairs @ [1, size]])), size)
        first = np.searchsorted(near, np.arange(size + 1))
        return first, far, lengths(self.points[near] - self.points[far])


def _distinct(numbers: Ints) -> Ints:
    """Do as `np.unique`, which from NumPy 2.3 hashes, and is several times slower here."""
    numbers = np.sort(numbers)
    return np.concatenate([numbers[:1], numbers[1:][numbers[1:] != numbers[:-1]]])


def _low_and_high(a: Ints, b: Ints) -> Ints:
    return np.column_stack([np.minimum(a, b), np.maximum(a, b)])


def triangulated(corners: NDArray) -> NDArray:
    """Split rows of four corners (indices or UVs) into twice as many rows of three."""
    return np.concatenate([corners[:, [0, 1, 2]], corners[:, [0, 2, 3]]])


def connected(size: int, links: Ints) -> Ints:
    """Return for each of `size` items the lowest item that `links` join it to."""
    label, (a, b) = np.arange(size), links.T
    while (is_apart := a != b).any():
        a, b = a[is_apart], b[is_apart]
        np.minimum.at(label, np.maximum(a, b), np.minimum(a, b))
        while (label[label] != label).any():
            label = label[label]
        a, b = label[a], label[b]
    return label


def spots(places: Floats) -> Ints:
    """Number places in face space, alike where they coincide, as on the two sides of a seam."""
    return np.unique(places.round(3) + 0.0, axis=0, return_inverse=True)[1].ravel()


def open_edges(triangles: Ints) -> Ints:
    """Return the edges that only one triangle has, each in that triangle's direction."""
    sides = triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).astype(np.int64)
    codes = _low_and_high(*sides.T) @ [sides.max(initial=0) + 1, 1]
    _, first, uses = np.unique(codes, return_index=True, return_counts=True)
    return sides[first[uses == 1]]


def welded(points: Floats, triangles: Ints, owners: Ints) -> tuple[Surface, Ints]:
    """Join pairs of open edges that coincide within one owner, as at a glTF file's UV seams.

    Returns the joined surface, and each original vertex's place in it. Surfaces that merely touch,
    like lips at rest or a lid on its eyeball, stay apart.
    """
    edges = open_edges(triangles)
    grid = np.round(points[edges.ravel()] / (np.ptp(points, axis=0).max() * 1e-7 + 1e-30)) + 0.0
    keys = np.column_stack([grid, owners[edges.ravel()]])
    spots = np.unique(keys, axis=0, return_inverse=True)[1].reshape(-1, 2)
    edges = np.take_along_axis(edges, np.argsort(spots, axis=1), axis=1)
    _, seam, uses = np.unique(
        np.sort(spots, axis=1) @ [spots.size, 1], return_inverse=True, return_counts=True
    )
    paired = np.flatnonzero(uses[seam] == 2)
    pairs = edges[paired[np.argsort(seam[paired])]].reshape(-1, 2, 2)
    twin = connected(len(points), pairs.transpose(0, 2, 1).reshape(-1, 2))
    kept, place = np.unique(twin, return_inverse=True)
    return Surface(points[kept], place[triangles]), place
