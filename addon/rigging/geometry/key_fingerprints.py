"""Tells a key that has been sculpted from one that has only been carried along by other edits.

Editing the Basis, applying a transform or sorting the vertices changes every key's coordinates. The
sums of a key's offsets, taken back through that transform, stay as they were.
"""

import zlib
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...maths import Floats
from .relocation import Anchors, find_transform

_ANCHORS = 48
_ROUNDING = float(np.finfo(np.float32).eps)


def checksum(points: NDArray) -> int:
    return zlib.crc32(points.tobytes())


class Fingerprints:
    """One mesh's fingerprints, as `stored` has them. An older file has only the checksums."""

    def __init__(self, rest: NDArray, stored: dict[str, Any]) -> None:
        self._rest, self._stored = rest, stored

    @property
    def count_changed(self) -> bool:
        return self._stored.get("vertex_count", len(self._rest)) != len(self._rest)

    def matches(self, name: str, points: NDArray) -> bool:
        if (stored := self._stored["checksums"][name]) == checksum(points):
            return True
        # Edit Mode turns -0.0 into 0.0 in every key but the Basis.
        as_made = np.where((points == self._rest).all(axis=1, keepdims=True), self._rest, points)
        if stored == checksum(as_made):
            return True
        expected = self._stored.get("sums", {}).get(name)
        return expected is not None and any(
            self._has_sums(points, np.array(expected), back) for back in self._ways_back
        )

    def updated(self, keys: Iterable[tuple[str, NDArray]]) -> dict[str, Any]:
        """Return the stored document with these keys' fingerprints, and the mesh's, taken anew."""
        checksums = dict(self._stored.get("checksums", {}))
        sums = {}
        for name, points in keys:
            checksums[name] = checksum(points)
            sums[name] = _sums(self._offsets(points)).tolist()
        # The anchors are spread by the golden ratio, which no mesh's own order falls in with.
        picked = np.unique((np.arange(_ANCHORS) * 0.618034 % 1 * len(self._rest)).astype(int))
        anchors = {"vertices": picked.tolist(), "places": self._rest[picked].tolist()}
        taken = {"checksums": checksums, "sums": sums, "anchors": anchors}
        return self._stored | taken | {"vertex_count": len(self._rest)}

    @cached_property
    def _anchors(self) -> Anchors:
        return Anchors(*(np.array(self._stored["anchors"][name]) for name in Anchors._fields))

    @cached_property
    def _ways_back(self) -> list[Floats]:
        """Return matrices to try on offsets: identity, and the inverse of the mesh's transform."""
        matrix = find_transform(self._rest, self._anchors)
        if matrix is None or np.array_equal(matrix, np.eye(4)):
            return [np.eye(3)]
        return [np.eye(3), np.linalg.pinv(matrix[:3, :3])]

    @cached_property
    def _noise(self) -> float:
        return _ROUNDING * float(np.abs(self._rest).max())

    def _offsets(self, points: NDArray) -> Floats:
        offsets = points - self._rest
        return offsets[np.einsum("vc,vc->v", offsets, offsets) > (3 * self._noise) ** 2].astype(
            float
        )

    def _has_sums(self, points: NDArray, expected: Floats, back: Floats) -> bool:
        offsets = self._offsets(points)
        earlier_noise = _ROUNDING * np.abs(self._anchors.places).max()
        noise = max(self._noise * float(np.linalg.norm(back, 2)), earlier_noise)
        allowed = noise * (4 * len(offsets) ** 0.5 + 8)
        if not np.array_equal(back, np.eye(3)):  # The transform is itself known only so well.
            allowed += 8 * noise / self._anchors.extent * expected[3:].sum()
        return bool(np.abs(_sums(offsets @ back.T) - expected).max() <= allowed)


def _sums(offsets: Floats) -> Floats:
    return np.concatenate([offsets.sum(axis=0), np.abs(offsets).sum(axis=0)])
