"""How much of the gaze's angle an eye bone takes.

An anime iris is a card that swings about a joint far behind it. The whole angle would take it out
of the eye.
"""

from collections.abc import Callable, Iterable

import numpy as np
from bpy.types import Object, PoseBone

from ...maths import Floats, lengths, transformed
from ..common import meshes
from ..common.access import armature_object

_HUMAN_RADIUS = 18.0  # No real eye reaches further from its joint than this many millimetres.
_ROUND = 0.7  # A ball, or the front of one, has at least this share of its reach as its radius.
_known: dict[tuple[object, ...], float] = {}


def eye_gain(bone: PoseBone, measured: Callable[[], tuple[Iterable[Object], Floats]]) -> float:
    """Return the share of the gaze's angle by which an eye bone turns.

    `measured` gives the character's meshes and the matrix to face space. Reading weights is slow,
    so it is called only for a bone that is new or has been moved.
    """
    key = armature_object(bone).session_uid, bone.name, bone.bone.head_local[:]
    if key not in _known:
        _known[key] = _measure(bone, *measured())
    return _known[key]


def _measure(bone: PoseBone, objects: Iterable[Object], to_face: Floats) -> float:
    pieces = [
        transformed(to_face @ np.array(obj.matrix_world), meshes.rest_points(obj)[is_moved])
        for obj in objects
        if (is_moved := meshes.moves_with(obj, {bone.name})).any()
    ]
    if not pieces:
        return 1.0
    points = np.vstack(pieces)
    joint = np.array(armature_object(bone).matrix_world @ bone.bone.head_local)
    reach = lengths(points - transformed(to_face, joint)).max()
    share = lengths(points - points.mean(axis=0)).max() / max(reach, 1e-6)
    return 1.0 if reach < _HUMAN_RADIUS or share > _ROUND else round(max(float(share), 0.1), 2)
