"""One level of Catmull-Clark on a closed quad mesh. Builds run without Blender."""

import numpy as np
from numpy.typing import NDArray

from addon.maths import Floats, Ints


def _means(values: Floats, groups: Ints) -> Floats:
    total = np.zeros((groups.max() + 1, values.shape[1]))
    np.add.at(total, groups, values)
    return total / np.bincount(groups)[:, None]


def _split(corners: NDArray, sides: NDArray, centres: NDArray) -> NDArray:
    """Return four quads for each, from what stands at its corners, sides and centre."""
    centres = np.broadcast_to(centres[:, None], corners.shape)
    split = np.stack([corners, sides, centres, np.roll(sides, 1, axis=1)], axis=2)
    return split.reshape(-1, *corners.shape[1:])


class Subdivision:
    """The old vertices keep their numbers; those of edges and faces follow."""

    def __init__(self, quads: Ints) -> None:
        self._coarse = quads
        sides = np.sort(np.stack([quads, np.roll(quads, -1, axis=1)], axis=-1), axis=-1)
        self._edges, edge_of = np.unique(sides.reshape(-1, 2), axis=0, return_inverse=True)
        self._edge_of = edge_of.ravel()
        first_edge = quads.max() + 1
        centres = first_edge + len(self._edges) + np.arange(len(quads))
        self.quads = _split(quads, first_edge + edge_of.reshape(-1, 4), centres)

    def of_vertices(self, values: Floats) -> Floats:
        centres = values[self._coarse].mean(axis=1)
        middles = values[self._edges].mean(axis=1)
        per_corner = np.repeat(centres, 4, axis=0)
        valence = np.bincount(self._coarse.ravel())[:, None]
        moved = (
            _means(per_corner, self._coarse.ravel())
            + 2 * _means(np.repeat(middles, 2, axis=0), self._edges.ravel())
            + (valence - 3) * values
        ) / valence
        return np.concatenate([moved, (middles + _means(per_corner, self._edge_of)) / 2, centres])

    @staticmethod
    def of_corners(uvs: Floats) -> Floats:
        return _split(uvs, (uvs + np.roll(uvs, -1, axis=1)) / 2, uvs.mean(axis=1))
