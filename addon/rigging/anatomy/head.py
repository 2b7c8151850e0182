"""Analyses a head into its parts, feature points and units, all in face space."""

from functools import cached_property, partial

import numpy as np

from ...maths import Floats, Ints, Mask, lengths, smoothstep
from ...model import point_names as fp
from ...model.feature_points import FEATURE_POINTS, Landmarks
from ..geometry.bvh import SurfaceBVH
from ..geometry.surface import open_edges
from ..shapes.folded_lids import Folds
from ..shapes.lids import Lids
from .attachments import Attachments
from .cutouts import find_cutouts
from .eyeballs import Eyeball, chosen_eyeball, find_eyeball, with_highlights
from .fit import Fit
from .jaw import Jaw
from .mouth import Mouth, is_in_mouth, joined_teeth
from .openings import PARTED, TALL_EYE, is_open
from .part_roles import (
    AUTO,
    EYE,
    HEAD,
    IN_MOUTH,
    LASHES,
    LOWER_TEETH,
    SKIN,
    TONGUE,
    UPPER_TEETH,
    commonest,
    is_rigid,
)
from .placement import Geometry, place
from .shown_mouth import SLIT, ShownMouth
from .style import PORTRAIT, modelled_style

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
# A mouth with this many open edges within so many millimetres of the lips has no cavity.
_MIN_RIM_EDGES, _RIM_REACH = 6, 35
_CROWN_RADIUS, _HELD_FADE = 20, 12.0
_CAVITY_DEPTH = 100.0


class Head:
    def __init__(self, geometry: Geometry, landmarks: Landmarks) -> None:
        self.placement = placed = place(geometry, landmarks)
        self.points = placed.surface.points
        self.skin = placed.surface.subset(placed.is_skin)
        self.fit = Fit(self.skin, placed.landmarks)
        self.lips = self.fit.openings["mouth"]
        self.lips.is_sealed &= not geometry.is_portrait  # A small, round mouth may seem so.
        self.lids = {side: self.fit.openings[f"eye.{side}"] for side in "LR"}
        shares = np.zeros(len(self.points))
        shares[placed.welded_as] = 0 if geometry.lid_shares is None else geometry.lid_shares
        self.lid_shares = shares[placed.is_skin]

        # Each of `points` has one of `part_roles`: the user's choice, or else what is found here.
        self.roles = np.zeros(len(self.points), int)
        self.roles[placed.welded_as] = AUTO if geometry.roles is None else geometry.roles
        self.eyeballs: dict[str, Eyeball] = {}
        self.cutouts = find_cutouts(placed, self.fit.landmarks)
        self.style = (
            PORTRAIT
            if geometry.is_portrait
            else modelled_style(self.skin, self.fit, bool(self.cutouts), geometry.style)
        )
        self.jaw = Jaw(self.skin, self.fit, self.style, self.is_stuck_on("mouth"))
        stuck_on = {vertex for cutout in self.cutouts for vertex in cutout.vertices.tolist()}
        parts = self._find_eyeballs(
            [part for part in placed.loose_parts if part[0] not in stuck_on]
        )
        parts = self._find_mouth(parts, geometry.jaw_weights)
        eyes = [(self.lids[side], self.eyeballs[side]) for side in "LR"]
        chin = self.skin.points[self.fit.landmarks[fp.CHIN]]
        stays = partial(is_rigid, skin=self.skin.bvh, lips=self.lips, chin=chin)
        self._attachments = Attachments(
            self.points, parts, self.roles, self.skin, stays, eyes, self.lid_shares > 0
        )

        for cutout in self.cutouts:
            self.roles[cutout.vertices] = SKIN
        self.roles[placed.is_skin & (self.roles == AUTO)] = SKIN
        self.feature_vertices = self._feature_vertices()
        self.feature_points = self._feature_points()
        self.fapus = self._fapus()

    @cached_property
    def folds(self) -> Folds:
        return Folds(self.skin, self.lid_shares, self.lids.values())

    @cached_property
    def _shown_mouth(self) -> ShownMouth | None:
        if self.lips.height <= (SLIT if self.style.is_flat else PARTED):
            return None
        return ShownMouth(self.skin, self.lips, stretches=not self.mouth.vertices.size)

    @cached_property
    def _freedom(self) -> Floats:
        """A column that is 0 on skin that is held rigid, and 1 away from it and on the margins."""
        held = np.flatnonzero(self.roles[self.placement.is_skin] == HEAD)
        from_held = np.minimum(self.skin.distance(held, _HELD_FADE), _HELD_FADE)
        from_margins = np.min([own.distance for own in self.fit.openings.values()], axis=0)
        from_margins[self.lid_shares > 0] = from_margins[self.folds.cut] = 0
        from_margins[self.roles[self.placement.is_skin] == LASHES] = 0
        room = np.clip(from_held + from_margins, 1e-6, _HELD_FADE)
        freedom = smoothstep(0, 1, from_held / room)
        # The held skin's edge is ragged, which a brow beside it would show.
        return self.skin.smoothed(freedom, 8, 0.8 * (from_held * from_margins > 0))[:, None]

    @property
    def has_hidden_eyes(self) -> bool:
        """Whether both are held rigid, as behind dark glasses that are part of the skin."""
        middles = [self.feature_vertices[name] for name in (fp.LEFT_UPPER_LID, fp.RIGHT_UPPER_LID)]
        return bool((self.roles[middles] == HEAD).all())

    def has_folded_lids(self, side: str) -> bool:
        return bool(self.lid_shares[self.lids[side].upper.vertices].any())

    def is_stuck_on(self, feature: str) -> bool:
        """Tell whether a `mouth`, `eye` or `brow`, or one such as `eye.L`, is a cutout."""
        return any(cutout.name.startswith(feature) for cutout in self.cutouts)

    def _find_eyeballs(self, parts: list[Ints]) -> list[Ints]:
        """Find the eyeballs, and return the other parts."""
        for side, lids in self.lids.items():
            on_side = [part for part in parts if self.points[part, 0].mean() * lids.middle[0] > 0]
            chosen = [part for part in on_side if commonest(self.roles[part]) == EYE]
            free = [part for part in parts if commonest(self.roles[part]) == AUTO]
            self.eyeballs[side] = ball = (
                chosen_eyeball(self.points, chosen, lids.width)
                if chosen
                else find_eyeball(self.points, free, lids.middle, lids.width)
            )
            if lids.height > TALL_EYE:
                self.eyeballs[side] = ball = with_highlights(ball, self.points, free)
            if self.has_folded_lids(side):
                self.eyeballs[side] = ball = ball.behind(lids.width)
            self.roles[ball.vertices] = EYE
            taken = set(ball.vertices.tolist())
            parts = [part for part in parts if part[0] not in taken]
        return parts

    def _find_mouth(self, parts: list[Ints], jaw_weights: Floats | None) -> list[Ints]:
        """Find the teeth and the tongue, and return the other parts."""
        bvh, is_skin = self.skin.bvh, self.placement.is_skin
        has_inside = not self.is_stuck_on("mouth")
        inner, outer = list[Ints](), list[Ints]()
        for part in parts:
            role = commonest(self.roles[part])
            is_inner = role in IN_MOUTH or (
                role == AUTO and has_inside and is_in_mouth(self.points[part], self.lips, bvh)
            )
            (inner if is_inner else outer).append(part)
        in_skin = np.flatnonzero(is_skin & np.isin(self.roles, IN_MOUTH))
        if has_inside and not inner:
            in_skin = np.union1d(
                in_skin, np.flatnonzero(is_skin)[joined_teeth(self.skin, bvh, self.lips)]
            )
        self.mouth = mouth = Mouth(
            self.placement.surface, [*inner, *[in_skin] * bool(in_skin.size)], self.lips, self.roles
        )
        if jaw_weights is not None:
            mouth.jaw = jaw_weights[
                np.unique(self.placement.welded_as, return_index=True)[1][mouth.vertices]
            ]
        self.roles[mouth.vertices] = np.select(
            [mouth.tongue > 0.5, mouth.jaw > 0.5], [TONGUE, LOWER_TEETH], UPPER_TEETH
        )
        return outer

    @cached_property
    def lid_motions(self) -> dict[str, Lids]:
        triangles, found = self.placement.surface.triangles, {}
        for side, ball in self.eyeballs.items():
            own = triangles[np.isin(triangles[:, 0], ball.vertices)]
            seen = SurfaceBVH(self.points, own) if len(own) else None
            found[side] = Lids(self.skin, self.lids[side], ball, seen)
        return found

    def whole(self, skin: Floats, mouth: Floats | float = 0.0) -> Floats:
        """Return offsets of every vertex, from those of the skin and of the mouth's parts."""
        offsets = np.zeros_like(self.points)
        skin = skin * self._freedom
        skin = self._shown_mouth.carried(skin) if self._shown_mouth else skin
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
        if self.is_stuck_on("mouth"):
            return []
        rim = (
            self.lips.distance[open_edges(self.skin.triangles)].max(axis=1, initial=0) < _RIM_REACH
        )
        back = self.skin.bvh.place(self.lips.middle + [0, _RIM_REACH / 3, 0], (0, 1, 0))
        has_back = back is not None and back[1] < self.lips.middle[1] + _CAVITY_DEPTH
        # A bag with nothing in it was not made to hold teeth, and counts as none.
        lacks = {
            "opening": self.lips.is_sealed,
            "cavity": self.lips.is_sealed
            or (rim.sum() >= _MIN_RIM_EDGES and not has_back)
            or not self.mouth.vertices.size,
            "teeth": not self.mouth.vertices.size,
        }
        return [part for part, is_lacking in lacks.items() if is_lacking]

    def warnings(self) -> list[str]:
        is_empty = "teeth" in self.mouth_lacks()
        mouth_lacks = [] if is_open(self.lips.height, self.lips.width) else self.mouth_lacks()
        lacks = {
            "the landmarks had left and right swapped, which was put right": (
                self.placement.was_mirrored
            ),
            "the lips are sealed, and stretch; rig without Keep Mesh to cut them": (
                "opening" in mouth_lacks
            ),
            "the mouth is empty, with no teeth; rig without Keep Mesh to add them": "teeth"
            in mouth_lacks,
            "no eyeballs were found, so gaze will hardly show": not (
                self.has_hidden_eyes or any(ball.vertices.size for ball in self.eyeballs.values())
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
