"""Draws the template's face onto a surface with no landmarks to go by: rigidly, then freely."""

from functools import cache

import numpy as np

from ...maths import Floats, Ints, lengths, normalised, smoothstep, transformed
from ..anatomy.fit import template_openings
from ..anatomy.template import template
from ..geometry.alignment import Warp, similarity
from ..geometry.bvh import SurfaceBVH
from ..geometry.surface import Surface

_FACE_CENTRE, _FACE_REACH = np.array([0.0, 0.0, -35.0]), np.array([100.0, 85.0, 115.0])
# Each pass has a slack for the warp, and a cost for a turn of the normal, in millimetres.
_PASSES = ((900, 14), (400, 14), (200, 12), (100, 10), (50, 9), (25, 8), (12, 7))
_SLACK_PER_STEP, _PIN_SLACK, _TARGETS = 100, 0.3, 14000
_BACK, _TOP, _BOTTOM, _MIDDLE_WIDTH, _MIDDLE_TOP, _CLOSER = 32, 48, -108, 30, 10, 0.6
_OFF_LIDS, _OFF_LIPS, _RIGID_SPACING, _FREE_SPACING = 2, 1.5, 16.0, 8.0
_ALIKE, _MAX_GAP, _MIN_MATCHES = 0.5, 14, 12  # The first is a cosine between normals.
_TRUSTED_FACING, _TRUSTED_GAP = (0.3, 0.9), (20, 5)  # Trust rises from the first to the second.


@cache
def face_samples(spacing: float) -> Ints:
    """Return evenly spread vertices of the template's face that show from in front or below."""
    surface = template().surface
    x, y, z = surface.points.T
    near = np.flatnonzero((y < _BACK) & (z < _TOP) & (z > _BOTTOM))
    bvh = surface.bvh
    lids = np.minimum(*(template_openings()[f"eye.{side}"].distance for side in "LR"))
    lifted = surface.points + 0.3 * surface.normals
    outward = normalised(surface.normals + [0, -0.5, 0])
    # The middle of the face holds the features, so it is sampled more closely.
    cell = np.where((np.abs(x) < _MIDDLE_WIDTH) & (z < _MIDDLE_TOP), _CLOSER, 1.0) * spacing
    near = near[
        (lids[near] > _OFF_LIDS) & (template_openings()["mouth"].distance[near] > _OFF_LIPS)
    ]
    seen = np.array([vertex for vertex in near if bvh.hit(lifted[vertex], outward[vertex]) is None])
    cells = np.column_stack([np.round(surface.points[seen] / cell[seen, None]), cell[seen]])
    return seen[np.unique(cells, axis=0, return_index=True)[1]]


def refine_alignment(
    matrix: Floats, surface: Surface, bvh: SurfaceBVH, passes: int
) -> tuple[float, Floats]:
    """Improve a guess at the matrix from face space. Returns how like a face that is, up to 1."""
    samples = face_samples(_RIGID_SPACING)
    points, normals = template().surface.points[samples], template().surface.normals[samples]
    for remaining in range(passes, -1, -1):
        scale = float(np.linalg.norm(matrix[:3, 0]))
        found = bvh.anchors(transformed(matrix, points))
        theirs = normalised(found.sample(surface.normals)) @ matrix[:3, :3] / scale
        agreement = (theirs * normals).sum(axis=1)
        agreement *= np.sign(np.median(agreement))
        good = (agreement > _ALIKE) & (found.gaps < _MAX_GAP * scale)
        if not remaining or good.sum() < _MIN_MATCHES:
            break
        matrix = similarity(points[good], found.sample(surface.points)[good], snap=False)
    likeness = smoothstep(_ALIKE, 1.0, agreement) * smoothstep(_MAX_GAP, 0, found.gaps / scale)
    return float(likeness.mean()), matrix


class FreeFit:
    """Warps the template in face space, matching by place and by normal, so a nose slides onto a
    nose.
    """

    def __init__(self, skin: Surface, bvh: SurfaceBVH) -> None:
        on_face = (np.abs(skin.points - _FACE_CENTRE) < _FACE_REACH).all(axis=1)
        part = Surface(skin.points, skin.triangles[on_face[skin.triangles].any(axis=1)])
        self._places, self._normals = part.samples(_TARGETS)
        samples = face_samples(_FREE_SPACING)
        self.source = template().surface.points[samples]
        self._source_normals = template().surface.normals[samples]
        facing = bvh.anchors(self.source).sample(skin.normals) * self._source_normals
        self._normals *= np.sign(facing.sum())
        self._pins = np.zeros((2, 0, 3))
        self.warp = Warp(self.source[:1], self.source[:1], np.ones(1))
        for slack, turn_cost in _PASSES:
            self._improve(slack, turn_cost)

    def pin(self, source: Floats, target: Floats) -> None:
        """Fix these points, and let the rest settle round them."""
        self._pins = np.concatenate([self._pins, [source, target]], axis=1)
        for slack, turn_cost in _PASSES[2:]:
            self._improve(slack, turn_cost)

    def _improve(self, slack: float, turn_cost: float) -> None:
        # A stiff warp is as well led by a few of the samples, and is solved far sooner.
        step = 1 + int(slack // _SLACK_PER_STEP)
        source, normals = self.source[::step], self._source_normals[::step]
        moved = self.warp(source)
        ours = np.hstack([moved, turn_cost * normals]).astype(np.float32)
        theirs = np.hstack([self._places, turn_cost * self._normals]).astype(np.float32)
        halves = 0.5 * (theirs**2).sum(axis=1)
        best = np.concatenate(
            [(rows @ theirs.T - halves).argmax(axis=1) for rows in np.array_split(ours, 32)]
        )
        facing = (self._normals[best] * normals).sum(axis=1)
        gaps = lengths(self._places[best] - moved)
        trust = smoothstep(*_TRUSTED_FACING, facing) * smoothstep(*_TRUSTED_GAP, gaps) + 1e-3
        self.warp = Warp(
            np.vstack([source, self._pins[0]]),
            np.vstack([self._places[best], self._pins[1]]),
            np.concatenate([slack / step / trust, np.full(self._pins.shape[1], _PIN_SLACK)]),
        )
