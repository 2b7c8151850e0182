"""Finds an upright animal's face: an eye on each side, and a mouth that runs round a muzzle.

It makes the twelve clicks that a user would. The work is done with the character facing -Y.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np

from ...errors import MienError
from ...maths import Floats, lengths, normalised, transformed
from ...model import point_names as fp
from ...model.feature_points import TWIN
from ...rotations import about_axis
from ..anatomy.placement import Geometry
from ..geometry.surface import Surface
from ..geometry.symmetry import Plane, section, symmetry_planes
from .clues import Clues, Detection
from .coarseness import given_coarseness
from .guided import from_clicks
from .muzzle_mouth import mouths
from .side_eyes import Eye, bulges_in, eyeball_opening

_LEFT, _BACK, _UP = np.eye(3)
_MIRROR = np.array([-1.0, 1.0, 1.0])
# Horns and ears can make a head as wide as it is long, and then its principal axes tell nothing.
_HEADINGS = about_axis(2, np.radians(np.arange(0, 180, 15)))[:, 0]
_MAX_LEAN, _MAX_PIECES = 0.1, 60
_HEIGHT_SHARES = (1.0, 0.5, 0.25)  # A nose is the foremost point of one of these top shares.
_VIEW_SHARES, _VIEW_NORMAL = (1.4, 1.0, 0.7, 0.5, 0.3, 0.15), np.array([0.866, -0.5, 0.0])
# These lengths are shares of the distance between the eyes.
_MUZZLE_LENGTH, _EYE_RADIUS, _MAX_UNEVENNESS = (0.5, 3.0), (0.04, 0.35), 0.05
_NOSE_DEPTH, _MAX_NOSE_WIDTH, _LONG_JAW = 0.15, 0.9, 0.55
_PITCH = np.radians([-70, 10])  # The line from the eyes to the nose lies between these.
_MAX_BACKWARDS = np.sin(np.radians(3))  # Eyes look sideways or ahead, which tells nose from nape.
_SIDEWAYS = np.sin(np.radians(40))
_TRACED, _GUESSED = 0.7, 0.4
_GUESSED_POINTS = {fp.CHIN, fp.LEFT_BROW_MIDDLE, TWIN[fp.LEFT_BROW_MIDDLE]}


def by_muzzle(clues: Clues) -> Detection | None:
    for animal in _animals(clues):
        for nose in animal.noses():
            if (eye := animal.eye_for(nose)) and (clicks := animal.clicks(nose, eye)):
                with suppress(MienError):
                    return _detection(clues, clicks)
    return None


class _Animal:
    """A character as it would be if it faced one way. Its greatest length is 1."""

    def __init__(self, clues: Clues, to_world: Floats, skin_label: int, head: Surface) -> None:
        self._clues, self._to_world, self._is_skin = clues, to_world, clues.island == skin_label
        to_own = np.linalg.inv(to_world)
        self._whole = Surface(transformed(to_own, clues.surface.points), clues.surface.triangles)
        self._skin = self._whole.subset(self._is_skin)
        self._head = Surface(transformed(to_own, head.points), head.triangles)

    def noses(self) -> list[Floats]:
        if not len(midline := np.vstack(section(self._head, Plane(_LEFT, 0.0)))):
            return []
        (_, y, z), found = midline.T, set()
        for level in z.max() - np.ptp(z) * np.array(_HEIGHT_SHARES):
            row = int(np.where(z >= level, y, np.inf).argmin())
            # A slope that the level merely cuts through is no nose.
            if y[row] <= y[np.abs(z - z[row]) < 0.3 * (z.max() - z[row]) + 1e-9].min():
                found.add(row)
        return [midline[row] for row in sorted(found)]

    def eye_for(self, nose: Floats) -> Eye | None:
        """Return the left eye, unless there is none, or more than one thing that could be it."""
        bulges = (
            eye
            for width in _VIEW_SHARES
            for eye in bulges_in(
                self._whole.bvh, nose + width * np.array([0.1, 0.3, 0.2]), _VIEW_NORMAL, width
            )
        )
        for candidates in (self._eyeballs, bulges):
            if eyes := [eye for eye in candidates if self._may_be_eye(eye, nose)]:
                eye = max(eyes, key=lambda own: own.radius)
                is_alone = all(lengths(own.middle - eye.middle) < eye.radius for own in eyes)
                return eye if is_alone else None
        return None

    def clicks(self, nose: Floats, eye: Eye) -> dict[str, Floats] | None:
        """Return the places of `guided.PROMPTS` in the world, if there is a mouth."""
        between, apart, bvh = eye.middle * [0, 1, 1], 2 * eye.middle[0], self._skin.bvh
        mouth = next(mouths(bvh, nose, between, apart), None)
        if mouth is None or not self._is_muzzle(nose, between, apart):
            return None
        # On a flat face with its eyes in front, the crease under the nose would pass for a mouth.
        if abs(eye.axis[0]) < _SIDEWAYS and (between - mouth.lower_lip)[1] < _LONG_JAW * apart:
            return None
        across = np.cross(_UP, eye.axis) * np.sign(eye.axis @ _VIEW_NORMAL)
        inner, outer, lower, upper = (
            eye.rim[(eye.rim @ way).argmax()] for way in (-across, across, -_UP, _UP)
        )
        guesses = [upper + 1.2 * eye.radius * _UP, between - 0.3 * apart * _BACK]
        brow, bridge = bvh.anchors(np.array(guesses)).sample(self._skin.points)
        places = {
            fp.NOSE_TIP: nose,
            fp.NOSE_BRIDGE: bridge * [0, 1, 1],
            fp.UPPER_LIP_OUTER: mouth.upper_lip,
            fp.UPPER_LIP_INNER: mouth.middle,
            fp.LOWER_LIP_OUTER: mouth.lower_lip,
            fp.CHIN: mouth.chin,
            fp.LEFT_MOUTH_CORNER: mouth.corner,
            fp.LEFT_EYE_INNER: inner,
            fp.LEFT_UPPER_LID: upper,
            fp.LEFT_EYE_OUTER: outer,
            fp.LEFT_LOWER_LID: lower,
            fp.LEFT_BROW_MIDDLE: brow,
        }
        return {name: transformed(self._to_world, place) for name, place in places.items()}

    @cached_property
    def _eyeballs(self) -> list[Eye]:
        low, high = self._clues.island_bounds(self._whole.points)
        labels, counts = np.unique(self._clues.island[~self._is_skin], return_counts=True)
        labels, sizes = labels[np.argsort(-counts)], high - low
        is_round = sizes[labels].min(axis=1) > 0.6 * sizes[labels].max(axis=1)
        centres = (low + high)[labels] / 2
        balls = (
            self._whole.subset(self._clues.island == label)
            for label in labels[is_round & (low[labels, 0] > 0)][:_MAX_PIECES]
            if lengths(centres - (low + high)[label] * _MIRROR / 2).min()
            < 0.25 * sizes[label].max()
        )
        return [eye for ball in balls if (eye := eyeball_opening(self._skin.bvh, ball))]

    def _may_be_eye(self, eye: Eye, nose: Floats) -> bool:
        apart, (_, ahead, up) = 2 * eye.middle[0], (nose - eye.middle) * [1, -1, 1]
        return bool(
            _MUZZLE_LENGTH[0] * apart < np.hypot(ahead, up) < _MUZZLE_LENGTH[1] * apart
            and _EYE_RADIUS[0] * apart < eye.radius < _EYE_RADIUS[1] * apart
            and eye.axis[1] * np.sign(eye.axis[0]) < _MAX_BACKWARDS
            and _PITCH[0] < np.arctan2(up, ahead) < _PITCH[1]
        )

    def _is_muzzle(self, nose: Floats, eyes: Floats, apart: float) -> bool:
        """A muzzle is narrower than the eyes are apart, and is not turned aside from the body."""
        skin = self._skin
        near = skin.points[lengths(skin.points - (nose + eyes) / 2) < lengths(nose - eyes)]
        gaps = skin.bvh.anchors(near[:: len(near) // 200 + 1] * _MIRROR).gaps
        side = skin.bvh.place(nose + apart * np.array([2, _NOSE_DEPTH, 0]), -_LEFT)
        is_narrow = side is not None and 2 * side[0] < _MAX_NOSE_WIDTH * apart
        return bool(is_narrow and gaps.size and np.quantile(gaps, 0.8) < _MAX_UNEVENNESS * apart)


def _animals(clues: Clues) -> Iterator[_Animal]:
    """Yield the character facing each way along its upright plane of symmetry."""
    surface, on_head = clues.surface, clues.rig.on_head
    is_head = (clues.may_be_skin if on_head is None else clues.may_be_skin & on_head)[clues.sources]
    firsts = surface.triangles[:, 0]
    areas = np.bincount(clues.island[firsts], surface.areas * is_head[firsts])
    head = surface.subset(is_head & (clues.island == areas.argmax()))
    if not head.areas.any():
        return
    middle, size = head.points.mean(axis=0), np.ptp(head.points, axis=0).max()
    planes = symmetry_planes(head, head.bvh, _HEADINGS)
    planes = [own for own in planes if abs(own.normal[2]) < _MAX_LEAN]
    for plane, side in ((plane, side) for plane in planes[:1] for side in (1, -1)):
        left, to_world = side * plane.normal, np.eye(4)
        back = normalised(np.cross(_UP, left))
        to_world[:3, :3] = np.column_stack([left, back, np.cross(left, back)]) * size
        to_world[:3, 3] = middle - plane.heights(middle) * plane.normal
        yield _Animal(clues, to_world, int(areas.argmax()), head)


def _detection(clues: Clues, clicks: dict[str, Floats]) -> Detection:
    whole = clues.geometry
    owner = whole.owners[clues.sources[lengths(clues.surface.points - clicks[fp.CHIN]).argmin()]]
    is_own = whole.owners == owner
    own = Surface(whole.points, whole.triangles).subset(is_own)
    face = Geometry(own.points, own.triangles, whole.owners[is_own])
    landmarks, first = from_clicks(face, clicks), int(is_own.argmax())
    vertices = {
        name: first + (at if isinstance(at, int) else int(lengths(own.points - at).argmin()))
        for name, at in landmarks.items()
    }
    confidence = {name: _GUESSED if name in _GUESSED_POINTS else _TRACED for name in vertices}
    return Detection(vertices, confidence, given_coarseness(face, landmarks))
