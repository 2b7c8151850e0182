"""Evens out what a coarse mesh does to a shape: lopsidedness, and faces that turn over."""

import numpy as np

from ...maths import Floats, Ints, Mask, lengths, smoothstep
from ..anatomy.openings import Opening, arches
from ..geometry.surface import Surface
from ..geometry.symmetry import Plane, refined_plane

_TWIN_GAP, _FACE_REACH = 0.3, 130.0  # These are millimetres.
_FACE_MIDDLE, _FACE_SIZE = np.array([0, -20, -40]), np.array([45, 40, 55])
_MIN_TWIN_SHARE, _PASSES = 0.8, 12
_ARCHES, _LIP_REACH, _LIP_EDGE = 4, 6.0, 2.0
_UNEVEN = 0.3, 0.8  # A lip's edge may stray so far.
_NUDGE = 0.05
_SLIVER = 0.1  # A face of fewer square millimetres does not show, whichever way it looks.


class Mirror:
    """The twin of each vertex, on a head whose two halves are alike."""

    def __init__(self, twins: Ints, has_twin: Mask, normal: Floats) -> None:
        self._twins, self._has_twin = twins, has_twin[:, None]
        self._flip = np.eye(3) - 2 * np.outer(normal, normal)

    @classmethod
    def of(cls, whole: Surface, is_skin: Mask, skin: Surface, sides: Ints) -> "Mirror | None":
        """`sides` has +1 for each vertex of an upper lip, lid or tooth, and -1 for a lower one."""
        # The bpy wheel has mathutils only once bpy itself is imported.
        from mathutils.kdtree import KDTree

        # Hair that is one piece with the skin is often parted on one side, so only the face counts.
        is_face = is_skin & (np.abs(whole.points - _FACE_MIDDLE) < _FACE_SIZE).all(axis=1)
        if not len(probes := whole.points[is_face]):
            return None
        plane = Plane(np.array([1.0, 0.0, 0.0]), 0.0)
        plane = refined_plane(plane, probes[:: len(probes) // 200 + 1], skin, skin.bvh)[1]
        # Vertices that lie together, as on shut lips, are told apart by where their neighbours are.
        points = whole.smoothed(whole.points, 1, _NUDGE)
        near = np.flatnonzero(lengths(points) < _FACE_REACH)
        tree = KDTree(len(near))
        for vertex, point in zip(near.tolist(), points[near].tolist(), strict=True):
            tree.insert(point, vertex)
        tree.balance()
        twins = np.arange(len(points))
        twins[near] = [tree.find(image)[1] for image in plane.mirrored(points[near]).tolist()]
        has_twin = lengths(whole.points[twins] - plane.mirrored(whole.points)) < _TWIN_GAP
        has_twin &= twins[twins] == np.arange(len(points))
        # On an uneven mesh, a vertex's only match may lie on the lip that it touches.
        has_twin &= sides * sides[twins] >= 0
        is_alike = has_twin[is_face].mean() > _MIN_TWIN_SHARE
        return cls(twins, has_twin, plane.normal) if is_alike else None

    def spare(self, vertices: Mask) -> None:
        """Leave these vertices, and their twins, as they come."""
        self._has_twin = self._has_twin & ~(vertices | vertices[self._twins])[:, None]

    def image(self, offsets: Floats, otherwise: Floats) -> Floats:
        return np.where(self._has_twin, offsets[self._twins] @ self._flip, otherwise)

    def is_even(self, values: Floats) -> bool:
        return bool(np.abs(values[self._twins] - values)[self._has_twin[:, 0]].max() < 0.05)


class EvenLips:
    """Makes each lip's edge move as one plain curve, and the skin beside it follow."""

    def __init__(self, skin: Surface, lips: Opening, misfits: Floats) -> None:
        """`misfits` says how far each vertex is from the template, whose own lips are right."""
        self._skin, self._fits = skin, []
        self._most = smoothstep(*_UNEVEN, misfits[lips.distance == 0].mean())
        self._own = np.flatnonzero(lips.distance < _LIP_REACH)
        for margin, side in ((lips.upper, 1), (lips.lower, -1)):
            along = np.interp(x := skin.points[margin.vertices, 0], x[[0, -1]], [0, 1])
            ends = np.zeros((len(x), len(x)))
            ends[:, 0], ends[:, -1] = 1 - along, along
            basis = arches(along, _ARCHES)
            fit = ends + basis @ np.linalg.pinv(basis) @ (np.eye(len(x)) - ends)
            pull = smoothstep(_LIP_REACH, _LIP_EDGE, margin.distance[self._own])
            pull *= smoothstep(0, 0.1, side * (lips.upperness[self._own] - 0.5))
            pull[margin.distance[self._own] == 0] = 1.0
            self._fits.append((margin, fit, pull[:, None]))
        near = smoothstep(_LIP_REACH, _LIP_REACH / 2, lips.distance)
        self._near = 0.8 * near * (lips.distance > 0)

    def evened(self, offsets: Floats) -> Floats:
        edges = [(margin.vertices, fit) for margin, fit, _ in self._fits]
        stray = max(lengths(fit @ offsets[own] - offsets[own]).max() for own, fit in edges)
        if not (need := float(self._most * smoothstep(*_UNEVEN, stray))):
            return offsets
        offsets, own = offsets.copy(), self._own
        for vertices, fit in edges:
            offsets[vertices] += need * (fit @ offsets[vertices] - offsets[vertices])
        offsets = self._skin.smoothed(offsets, _PASSES // 2, need * self._near)
        for margin, _, pull in self._fits:  # A ragged rim has more to it than the margin.
            along = margin.sample(offsets, self._skin.points[own, 0])
            offsets[own] += need * pull * (along - offsets[own])
        return offsets


class FrontFaces:
    """The faces that show their fronts at rest, of those that have a vertex `among` some."""

    def __init__(self, skin: Surface, among: Mask) -> None:
        facing = _facing(skin.points[skin.triangles])
        is_forward = skin.points[skin.triangles[:, 0], 1] < 0
        self._skin, self._outward = skin, np.sign((facing * skin.areas)[is_forward].sum())
        is_watched = (self._outward * facing > 0.2) & among[skin.triangles].any(axis=1)
        is_watched &= skin.areas > _SLIVER
        self._triangles = skin.triangles[is_watched]

    def unflipped(self, offsets: Floats, may_smooth: bool) -> Floats:
        """Even out the offsets of each face that would show its back.

        Smoothing looks better, but would part lips that have to meet.
        """
        skin = self._skin
        triangles = every = self._triangles[(lengths(offsets) > 0)[self._triangles].any(axis=1)]
        for number in range(2 * _PASSES):
            facing = self._outward * _facing((skin.points + offsets)[triangles])
            if not len(over := triangles[facing < -0.1]):
                break
            is_changed = np.zeros(len(offsets), bool)
            is_changed[over] = True
            triangles = every[is_changed[every].any(axis=1)]
            if may_smooth and number < _PASSES:
                amount = np.zeros(len(offsets))
                amount[over] = 0.5
                offsets = skin.smoothed(offsets, 1, amount)
            else:
                offsets = offsets.copy()
                offsets[over] += 0.25 * (offsets[over].mean(axis=1, keepdims=True) - offsets[over])
        return offsets


def _facing(corners: Floats) -> Floats:
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return normals[:, 1] / (lengths(normals) + 1e-12)
