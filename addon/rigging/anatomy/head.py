"""Analyses a head into its parts, feature points and units, all in face space."""

from functools import cache, cached_property, partial

import numpy as np

from ...maths import Floats, Ints, Mask, lengths, smoothstep
from ...model import point_names as fp
from ...model.feature_points import FEATURE_POINTS, Landmarks
from ..geometry.bvh import SurfaceBVH
from ..geometry.surface import Surface, open_edges
from ..shapes.drawn import MouthForm
from ..shapes.folded_lids import folds
from ..shapes.lids import Lids
from ..shapes.tidying import EvenLips, FrontFaces
from .attachments import Attachments
from .cutouts import find_cutouts
from .eyeballs import Eyeball, chosen_eyeball, find_eyeball, with_highlights
from .fit import Fit
from .mouth import Mouth, is_in_mouth, joined_teeth
from .muzzle import TO_HUMAN_JAW, is_muzzle, muzzle_jaw_shares
from .openings import PARTED, TALL_EYE, is_open
from .part_roles import (
    AUTO,
    EYE,
    HEAD,
    IN_MOUTH,
    LOWER_TEETH,
    SKIN,
    TONGUE,
    UPPER_TEETH,
    commonest,
    is_rigid,
)
from .placement import Geometry, place
from .shown_mouth import ShownMouth
from .template import TemplateShape, template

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
_CROWN_RADIUS, _HELD_FADE = 20, 12.0
_DETOUR = 1.7, 1.3  # Skin that is so many times further over the surface is not of the jaw.
_FACE_RADIUS, _FINE_FACE = 110.0, 2500  # A fine face has this many vertices within that radius.
_MIN_STUCK_ON_JAW, _MIN_JAW, _MIN_SMILE = 0.35, 0.8, 0.4
_SMILING = (0.03, 0.15), (1.0, 0.5)  # The corners are so many widths up, and this much is left.
_CAVITY_DEPTH, _LIP_REACH, _DRAGGED_LIP = 100.0, 30.0, 0.2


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
        self.points, self.is_portrait = placed.surface.points, geometry.is_portrait
        self.skin = placed.surface.subset(placed.is_skin)
        self.fit = Fit(self.skin, placed.landmarks)
        self.lips = self.fit.openings["mouth"]
        self.lips.is_sealed &= not self.is_portrait  # A small, round mouth may seem so.
        self.lids = {side: self.fit.openings[f"eye.{side}"] for side in "LR"}
        self.jaw_shares = self._jaw_shares()
        shares = np.zeros(len(self.points))
        shares[placed.welded_as] = 0 if geometry.lid_shares is None else geometry.lid_shares
        self.lid_shares = shares[placed.is_skin]

        # Each of `points` has one of `part_roles`: the user's choice, or else what is found here.
        self.roles = np.zeros(len(self.points), int)
        self.roles[placed.welded_as] = AUTO if geometry.roles is None else geometry.roles
        self.eyeballs: dict[str, Eyeball] = {}
        self.cutouts = find_cutouts(placed, self.fit.landmarks)
        stuck_on = {vertex for cutout in self.cutouts for vertex in cutout.vertices.tolist()}
        parts = self._find_eyeballs(
            [part for part in placed.loose_parts if part[0] not in stuck_on]
        )
        parts = self._find_mouth(parts, geometry.jaw_weights)
        eyes = [(self.lids[side], self.eyeballs[side]) for side in "LR"]
        chin = self.skin.points[self.fit.landmarks[fp.CHIN]]
        stays = partial(is_rigid, skin=self.skin.bvh, lips=self.lips, chin=chin)
        self._attachments = Attachments(self.points, parts, self.roles, self.skin, stays, eyes)

        for cutout in self.cutouts:
            self.roles[cutout.vertices] = SKIN
        self.roles[placed.is_skin & (self.roles == AUTO)] = SKIN
        self.feature_vertices = self._feature_vertices()
        self.feature_points = self._feature_points()
        self.fapus = self._fapus()

    @cached_property
    def fold_leaders(self) -> Ints:
        return folds(self.skin, self.lid_shares)

    @cached_property
    def _shown_mouth(self) -> ShownMouth:
        stretches = self.lips.height > PARTED and not self.mouth.vertices.size
        return ShownMouth(self.skin, self.lips, stretches)

    @cached_property
    def _freedom(self) -> Floats:
        """A column that is 0 on skin that is held rigid, and 1 away from it and on the margins."""
        held = np.flatnonzero(self.roles[self.placement.is_skin] == HEAD)
        from_held = np.minimum(self.skin.distance(held, _HELD_FADE), _HELD_FADE)
        from_margins = np.min([own.distance for own in self.fit.openings.values()], axis=0)
        from_margins[self.lid_shares > 0] = from_margins[self.fold_leaders[self.lid_shares > 0]] = 0
        room = np.clip(from_held + from_margins, 1e-6, _HELD_FADE)
        return smoothstep(0, 1, from_held / room)[:, None]

    @property
    def has_hidden_eyes(self) -> bool:
        """Whether both are held rigid, as behind dark glasses that are part of the skin."""
        middles = [self.feature_vertices[name] for name in (fp.LEFT_UPPER_LID, fp.RIGHT_UPPER_LID)]
        return bool((self.roles[middles] == HEAD).all())

    def has_folded_lids(self, side: str) -> bool:
        return bool(self.lid_shares[self.lids[side].upper.vertices].any())

    def _jaw_shares(self) -> Floats:
        lips, landmarks = self.lips, self.fit.landmarks
        if is_muzzle(lips):
            return muzzle_jaw_shares(self.skin, lips, landmarks[fp.NOSE_TIP], landmarks[fp.CHIN])
        shares = self.fit.carry_jaw_shares(template_jaw_shares())
        upper, lower = shares[[landmarks[fp.UPPER_LIP_INNER], landmarks[fp.LOWER_LIP_INNER]]]
        if lower > upper > _DRAGGED_LIP:  # Over long edges each lip has dragged the other along.
            near = smoothstep(_LIP_REACH, _LIP_REACH / 3, lips.distance)
            shares += near * (np.interp(shares, [upper, lower], [0, 1]) - shares)
        if self.lids["L"].height > TALL_EYE:
            # A cartoon's chest may lie where a person's throat does, and its upper lip hang low.
            straight = lengths(self.skin.points - lips.middle) + _LIP_REACH / 3
            shares *= smoothstep(*_DETOUR, lips.distance / straight)
            shares *= 1 - smoothstep(_LIP_REACH, 0, lips.distance) * smoothstep(
                0.5, 0.7, lips.upperness
            )
        return shares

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
        has_inside = all(cutout.name != "mouth" for cutout in self.cutouts)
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
    def is_stylised(self) -> bool:
        """Whether it is drawn, not lifelike, so that wrinkles would look out of place on it."""
        return not self.is_portrait and (bool(self.cutouts) or self.lids["L"].height > TALL_EYE)

    @cached_property
    def front_faces(self) -> FrontFaces | None:
        """The faces to keep from turning over. A fine face with eyeballs needs no such care."""
        has_eyeballs = all(ball.vertices.size for ball in self.eyeballs.values())
        if self.is_coarse or self.is_stylised or self.lips.is_sealed:
            return FrontFaces(self.skin, np.ones(len(self.skin), bool))
        if has_eyeballs or self.is_portrait:
            return None
        return FrontFaces(self.skin, self.lips.distance < _LIP_REACH)

    @cached_property
    def even_lips(self) -> EvenLips:
        return EvenLips(self.skin, self.lips, self.fit.misfits)

    @cached_property
    def mouth_form(self) -> MouthForm:
        return MouthForm(self.skin, self.lips)

    @cached_property
    def lid_motions(self) -> dict[str, Lids]:
        triangles, found = self.placement.surface.triangles, {}
        for side, ball in self.eyeballs.items():
            own = triangles[np.isin(triangles[:, 0], ball.vertices)]
            seen = SurfaceBVH(self.points, own) if len(own) else None
            found[side] = Lids(self.skin, self.lids[side], ball, seen)
        return found

    @cached_property
    def is_coarse(self) -> bool:
        return not self.is_portrait and bool(
            np.count_nonzero(lengths(self.skin.points - self.lips.middle) < _FACE_RADIUS)
            < _FINE_FACE
        )

    @cached_property
    def jaw_scale(self) -> float:
        """A drawn face with a short chin opens its jaw less, or its mouth would leave its face."""
        if not self.is_stylised:
            return 1.0
        own, theirs = (
            at(fp.LOWER_LIP_INNER)[2] - at(fp.CHIN)[2]
            for at in (self.feature_points.__getitem__, template().position)
        )
        is_stuck_on = any(cutout.name == "mouth" for cutout in self.cutouts)
        return float(np.clip(own / theirs, _MIN_STUCK_ON_JAW if is_stuck_on else _MIN_JAW, 1.0))

    @cached_property
    def room_to_smile(self) -> float:
        """How far the mouth's corners are below the eyes, as a share of the template's."""
        own, theirs = (
            at(fp.LEFT_LOWER_LID)[2] - at(fp.LEFT_MOUTH_CORNER)[2]
            for at in (self.feature_points.__getitem__, template().position)
        )
        return max(float(own / theirs), _MIN_SMILE)

    @cached_property
    def smile_left(self) -> float:
        """The share of a smile that is still to come, on a face that smiles at rest."""
        top = self.skin.points[self.fit.landmarks[fp.UPPER_LIP_INNER], 2]
        lift = self.lips.corners[:, 2].mean() - (top + self.lips.middle[2]) / 2
        return float(np.interp(lift / self.lips.width, *_SMILING))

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

    def with_the_jaw(self, motion: TemplateShape, points: Floats) -> Floats:
        """Return the offsets that points on the jaw bone have in one of the template's shapes."""
        if is_muzzle(self.lips):
            return motion.of_jaw(points + TO_HUMAN_JAW)
        return self.jaw_scale * motion.of_jaw(points)

    def whole(self, skin: Floats, mouth: Floats | float = 0.0) -> Floats:
        """Return offsets of every vertex, from those of the skin and of the mouth's parts."""
        offsets = np.zeros_like(self.points)
        offsets[self.placement.is_skin] = skin = self._shown_mouth.carried(skin * self._freedom)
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
