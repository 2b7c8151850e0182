"""Analyses a head into its parts, feature points and units, all in face space."""

from functools import cache, cached_property

import numpy as np

from ..maths import Floats, Ints, Mask, lengths, smoothstep
from ..model import point_names as fp
from ..model.feature_points import FEATURE_POINTS, Landmarks
from .attachments import Attachments
from .cutouts import find_cutouts
from .eyeballs import Eyeball, find_eyeball
from .fit import Fit
from .mouth import Mouth, is_in_mouth
from .placement import Geometry, place
from .surface import Surface, open_edges
from .template import template

_SPINE_TOP = np.array([[0.0, 74.0, -50.0]])  # This is on the template.
# These feature points are the vertices nearest to a place that is given in millimetres: from the
# tongue's tip for the tongue, and from the middle of the lips for the teeth and gums.
_FROM_TONGUE_TIP = {
    fp.TONGUE_TIP: (0, 0, 0),
    fp.TONGUE_MIDDLE: (0, 22, 12),
    fp.TONGUE_LEFT: (24, 22, 3),
    fp.TONGUE_RIGHT: (-24, 22, 3),
}
_UPPER_JAW_POINTS = {fp.UPPER_GUM: (0, 4, 9), fp.UPPER_TEETH_EDGE: (0, 4, -6)}
_LOWER_JAW_POINTS = {fp.LOWER_TEETH_EDGE: (0, 4, 3), fp.LOWER_GUM: (0, 4, -10)}
# The head's weight fades down the neck, below a line from under the chin to behind the spine's top.
_BEHIND_CHIN, _UNDER_CHIN, _BEHIND_SPINE, _UNDER_SPINE, _NECK_FADE = 35, 8, 60, 12, 46
_CHEEK_FROM_CORNER, _CHEEK_TRIANGLES = np.array([8, 0, 12]), 30
_MOUTH_CENTRE_DEPTH, _MOUTH_RADIUS = 20, 58
# A mouth with this many open edges within so many millimetres of the lips has no cavity.
_MIN_RIM_EDGES, _RIM_REACH = 6, 35
_CROWN_RADIUS = 20


@cache
def template_jaw_shares() -> Floats:
    """Return how fully each of the template's vertices goes with the jaw, judged by `jawOpen`."""
    opened = template().shape("jawOpen")
    rigid = opened.of_jaw(template().surface.points)
    shares = (opened.skin * rigid).sum(axis=1) / (lengths(rigid) ** 2 + 4.0)
    return np.clip(shares / shares[template().landmarks[fp.CHIN]], 0.0, 1.0)


class Head:
    def __init__(self, geometry: Geometry, landmarks: Landmarks) -> None:
        self.placement = placed = place(geometry, landmarks)
        self.points = placed.surface.points
        self.skin = placed.surface.subset(placed.is_skin)
        self.fit = Fit(self.skin, placed.landmarks)
        self.lips = self.fit.openings["mouth"]
        self.lids = {side: self.fit.openings[f"eye.{side}"] for side in "LR"}
        self.jaw_shares = self.fit.carry_jaw_shares(template_jaw_shares())

        self.eyeballs: dict[str, Eyeball] = {}
        parts = placed.loose_parts
        for side, lids in self.lids.items():
            self.eyeballs[side] = find_eyeball(self.points, parts, lids.middle, lids.width)
            taken = set(self.eyeballs[side].vertices.tolist())
            parts = [part for part in parts if part[0] not in taken]
        bvh = self.skin.bvh
        inner: list[Ints] = []
        outer: list[Ints] = []
        for part in parts:
            (inner if is_in_mouth(self.points[part], self.lips, bvh) else outer).append(part)
        self.mouth = Mouth(placed.surface, inner, self.lips)
        eyes = [(self.lids[side], self.eyeballs[side]) for side in "LR"]
        self._attachments = Attachments(self.points, outer, self.skin.points, bvh, eyes)

        self.cutouts = find_cutouts(placed, self.fit.landmarks)
        self.feature_vertices = self._feature_vertices()
        self.feature_points = self._feature_points()
        self.fapus = self._fapus()

    @cached_property
    def spacing(self) -> int:
        """About how far apart the vertices of the cheeks are, in whole millimetres from 2 to 8."""
        centres = np.abs(self.skin.points[self.skin.triangles[:, 0]])
        nearest = np.argsort(
            lengths(
                centres - np.abs(self.feature_points[fp.LEFT_MOUTH_CORNER] + _CHEEK_FROM_CORNER)
            )
        )[:_CHEEK_TRIANGLES]
        return int(np.clip(np.sqrt(2 * self.skin.areas[nearest].mean()), 2, 8))

    @cached_property
    def round_the_mouth(self) -> tuple[Mask, Surface]:
        near = (
            lengths(self.skin.points - self.lips.middle - [0, _MOUTH_CENTRE_DEPTH, 0])
            < _MOUTH_RADIUS
        )
        return near, self.skin.subset(near)

    def whole(self, skin: Floats, mouth: Floats | float = 0.0) -> Floats:
        """Return offsets of every vertex, from those of the skin and of the mouth's parts."""
        offsets = np.zeros_like(self.points)
        offsets[self.placement.is_skin] = skin
        offsets[self.mouth.vertices] = mouth
        self._attachments.follow(skin, offsets)
        return offsets

    def skull_shares(self) -> Floats:
        """Return how fully each vertex turns with the head, which fades down the neck."""
        chin, spine = self.feature_points[fp.CHIN], self.feature_points[fp.SPINE_TOP]
        _, y, z = self.points.T
        base = np.interp(
            y,
            [chin[1] + _BEHIND_CHIN, spine[1] + _BEHIND_SPINE],
            [chin[2] - _UNDER_CHIN, spine[2] - _UNDER_SPINE],
        )
        return smoothstep(-_NECK_FADE, 0, z - base)

    def mouth_lacks(self) -> list[str]:
        if any(cutout.name == "mouth" for cutout in self.cutouts):
            return []
        rim = (
            self.lips.distance[open_edges(self.skin.triangles)].max(axis=1, initial=0) < _RIM_REACH
        )
        # A bag with nothing in it was not made to hold teeth, and counts as none.
        lacks = {
            "opening": self.lips.is_sealed,
            "cavity": self.lips.is_sealed
            or rim.sum() >= _MIN_RIM_EDGES
            or not self.mouth.vertices.size,
            "teeth": not self.mouth.vertices.size,
        }
        return [part for part, is_lacking in lacks.items() if is_lacking]

    def warnings(self) -> list[str]:
        mouth_lacks = self.mouth_lacks()
        is_empty = "teeth" in mouth_lacks
        lacks = {
            "the landmarks had left and right swapped, which was put right": (
                self.placement.was_mirrored
            ),
            "the lips are sealed, so they stretch instead of parting (Fix Mouth cuts them)": (
                "opening" in mouth_lacks
            ),
            "the mouth is empty, with no teeth or tongue (Fix Mouth adds them)": is_empty,
            "no eyeballs were found, so gaze will not show": not any(
                eyeball.vertices.size for eyeball in self.eyeballs.values()
            ),
            "no tongue was found, so its keys were left out": (
                self.mouth.tongue_tip is None and not is_empty
            ),
        }
        return [message for message, applies in lacks.items() if applies]

    def _feature_vertices(self) -> dict[str, int]:
        """Return the vertex of `points` at each feature point that has one."""
        skin = np.flatnonzero(self.placement.is_skin)
        found = {
            name: skin[vertex]
            for name, vertex in self.fit.landmarks.items()
            if name in FEATURE_POINTS
        }
        for name, side in ((fp.LEFT_PUPIL, "L"), (fp.RIGHT_PUPIL, "R")):
            if (ball := self.eyeballs[side]).vertices.size:
                found[name] = ball.vertices[
                    lengths(self.points[ball.vertices] - ball.pupil).argmin()
                ]
        mouth = self.mouth
        wanted: dict[str, tuple[Floats, Mask]] = {}
        if mouth.tongue_tip is not None:
            tip, tongue = mouth.points[mouth.tongue_tip], mouth.tongue > 0.95
            wanted |= {name: (tip + place, tongue) for name, place in _FROM_TONGUE_TIP.items()}
        upper, lower = mouth.jaw < 0.5, (mouth.jaw >= 0.5) & (mouth.tongue == 0)
        for row, places in ((upper, _UPPER_JAW_POINTS), (lower, _LOWER_JAW_POINTS)):
            wanted |= {name: (self.lips.middle + place, row) for name, place in places.items()}
        for name, (near, among) in wanted.items():
            if among.any():
                found[name] = mouth.vertices[among][lengths(mouth.points[among] - near).argmin()]
        return {name: int(vertex) for name, vertex in found.items()}

    def _feature_points(self) -> dict[str, Floats]:
        points = {name: self.points[vertex] for name, vertex in self.feature_vertices.items()}
        points |= {
            fp.LEFT_PUPIL: self.eyeballs["L"].pupil,
            fp.RIGHT_PUPIL: self.eyeballs["R"].pupil,
        }
        points[fp.SPINE_TOP] = self.fit.warp(_SPINE_TOP)[0] * [0, 1, 1]
        over_crown = self.points[
            lengths((self.points - points[fp.SKULL_TOP])[:, :2]) < _CROWN_RADIUS
        ]
        points[fp.HAIR_TOP] = np.array([*points[fp.SKULL_TOP][:2], over_crown[:, 2].max()])
        return {name: points[name] for name in FEATURE_POINTS if name in points}

    def _fapus(self) -> dict[str, float]:
        points = self.feature_points
        return {
            # Lids that are modelled shut would leave the lid FAPs with no unit at all.
            "IRISD": max(float(points[fp.LEFT_UPPER_LID][2] - points[fp.LEFT_LOWER_LID][2]), 2.0),
            "ES": float(points[fp.LEFT_PUPIL][0] - points[fp.RIGHT_PUPIL][0]),
            "ENS": float(points[fp.LEFT_PUPIL][2] - points[fp.UNDER_NOSE][2]),
            "MNS": float(points[fp.UNDER_NOSE][2] - points[fp.UPPER_LIP_INNER][2]),
            "MW": float(points[fp.LEFT_MOUTH_CORNER][0] - points[fp.RIGHT_MOUTH_CORNER][0]),
        }
