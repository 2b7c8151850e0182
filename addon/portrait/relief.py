"""Gives a flat face the depth of the template's, and says how much of the picture is head."""

from functools import cache

import numpy as np

from ..maths import Floats, lengths, smoothstep
from ..model import point_names as fp
from ..model.feature_points import IBUG
from ..rigging.anatomy.fit import template_openings
from ..rigging.anatomy.template import template
from ..rigging.geometry.alignment import Warp
from .face_plane import FacePlane

# Lengths are millimetres. The background is as deep as the neck's joint, so turns barely shift it.
BACKGROUND = 74.0
_FLATTENED = 0.75  # With its whole depth, a turned face would smear its cheek.
_HEAD_MIDDLE, _HEAD_RADII = np.array([0.0, 0.0]), np.array([82.0, 120.0])
_SAMPLE_STEP, _SLACK, _NECK_FADE, _BORDER_FADE = 8.0, 3.0, 45.0, 30.0


@cache
def _template_relief() -> Floats:
    """Return points on the front of the template, and a ring of background round them."""
    across, up = np.arange(-64, 65, _SAMPLE_STEP), np.arange(-136, 81, _SAMPLE_STEP)
    front = template().surface.bvh.from_the_front(across, up).reshape(-1, 3)
    front = front[front[:, 1] < BACKGROUND]
    for opening in template_openings().values():
        gaps = (front - opening.middle)[:, ::2] / [0.6 * opening.width, 0.6 * opening.height + 2]
        front = front[lengths(gaps) > 1]
    turns = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    ring = _HEAD_MIDDLE + 1.35 * _HEAD_RADII * np.column_stack([np.cos(turns), np.sin(turns)])
    return np.vstack([front, np.insert(ring, 1, BACKGROUND, axis=1)])


class Relief:
    def __init__(self, plane: FacePlane) -> None:
        self._plane, theirs = plane, _template_relief()
        ours = np.insert(plane.from_template(theirs[:, ::2]), 1, 0.0, axis=1)
        self._to_template = Warp(ours, theirs, np.full(len(ours), _SLACK))

    def depths(self, places: Floats) -> Floats:
        depths, reach = self._on_template(places)
        raised = np.minimum(depths - BACKGROUND, 0) * smoothstep(1.45, 1.25, reach)
        return BACKGROUND + _FLATTENED * raised

    def head_shares(self, places: Floats) -> Floats:
        """Return how fully each place turns with the head. The picture's border stays."""
        plane, chin = self._plane, self._plane.points[fp.CHIN][1]
        room = plane.from_border(np.array([plane.points[name] for name in IBUG[36:]])).min()
        shares = smoothstep(2.0, 1.1, self._on_template(places)[1])
        shares *= smoothstep(chin - _NECK_FADE, chin, places[:, 1])
        return shares * smoothstep(0, min(_BORDER_FADE, 0.7 * room), plane.from_border(places))

    def _on_template(self, places: Floats) -> tuple[Floats, Floats]:
        """Return depths, and how far out the places are: 0 between the eyes, 1 on the outline."""
        points = self._to_template(np.insert(places, 1, 0.0, axis=1))
        return points[:, 1], lengths((points[:, ::2] - _HEAD_MIDDLE) / _HEAD_RADII)
