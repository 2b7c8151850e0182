"""The first step of a shape: carries the template's motion to a head, at its features' sizes."""

from functools import cached_property

import numpy as np

from ...maths import Floats, lengths, smoothstep
from ...model import point_names as fp
from ...model.units import Shape
from ..anatomy.fit import template_openings
from ..anatomy.head import Head
from ..anatomy.jaw import template_jaw_shares
from ..anatomy.openings import PARTED, Opening
from ..anatomy.template import TemplateShape, template
from .drawn import MouthForm, drawn_reach
from .tidying import EvenLips

_MOUTH_SCALE_REACH, _EYE_SCALE_REACH = 50.0, 18.0  # These are millimetres.
_WIDE_MOUTH = 1.25  # No person's is wider than this many of the template's.
_PASSES, _TALLEST = 10, 1.25
_PURSED = 0.3  # Lips that are pursed are narrower by this share.
_NARROWEST, _ROUNDING_REACH, _MOST_ROUNDING = 0.8, 0.55, 9.0  # The last is in millimetres.
_CORNER_LIFT, _MIN_SMILE = 0.9, 0.4
_DRAWN_ARC = 1.4  # A drawn line runs on past the corners, and has to go on rising there.
_SMILING = (0.03, 0.15), (1.0, 0.5)  # The corners are so many widths up, and this much is left.


class Carrier:
    def __init__(self, head: Head, emphasis: Floats) -> None:
        """`emphasis` scales each skin vertex's motion."""
        self._head, self._lips = head, EvenLips(head.skin, head.lips, head.fit.misfits)
        self._scale = (local_scale := _local_scale(head)) * emphasis[:, None]
        # A tall eye's lids travel further, but a brow that did so would rise in a peak.
        self._unscaled = 1 / np.maximum(local_scale, 1)
        # A face that is far from the template would crack where its nearest places there jump.
        self._ironing = 0.8 * smoothstep(1, 4, head.fit.misfits) * (head.fit.sides == 0)
        self._straightening = _straightening(head)
        self._reaches = {"Brows": self._unscaled}
        self._reaches |= _drawn_reaches(head) if head.style.is_drawn else {}

    def carried(self, shape: Shape, motion: TemplateShape, side: str) -> tuple[Floats, Floats]:
        """Return the offsets of the skin, and of the mouth's parts."""
        head = self._head
        # The jaw's part is rigid, and is applied afresh, so that chin and teeth stay together.
        theirs = template_jaw_shares()[:, None] * motion.of_jaw(template().surface.points)
        of_jaw = head.jaw.shares[:, None] * head.jaw.offsets(motion, head.skin.points)
        scale = self._scale * self._reaches.get(shape.component, 1.0)
        skin = self._lips.evened(head.fit.carry_motion(motion.skin - theirs) * scale + of_jaw)
        if head.style.is_evened and shape.component in ("Brows", "Nose"):
            skin = head.skin.smoothed(skin, _PASSES, self._ironing)
        if (
            head.style.is_drawn and shape.component == "Eyes"
        ):  # A tall eye is wide already, and has no more to show.
            widens = skin[:, 2] * (head.skin.points[:, 2] - head.lids[side].middle[2]) > 0
            skin[widens, 2] *= self._unscaled[widens, 2] ** 1.5
        if shape.component != "Eyes" and "arc" not in shape.recipe:
            skin[:, 2] += self._straightening * _narrowing(head, skin)
        if (share := shape.recipe.get("unsmiles")) and _lift(head.lips) > 0:
            aside = (head.skin.points[:, 0] - head.lips.middle[0]) / head.lips.width
            half = smoothstep(-0.3, 0.3, aside if side == "L" else -aside)
            skin[:, 2] += share * half * self._straightening
        if (ratio := shape.recipe.get("round")) and not head.is_stuck_on("mouth"):
            rounding = head.fit.unlikeness * _rounding(head, skin, ratio)
            rounding[:, 1] = self._form.slid(rounding)
            skin += rounding
        if reach := shape.recipe.get("arc"):
            skin[:, 2] = _lifted_in_an_arc(head, skin, side, reach)
            skin *= _smile_left(head)
        if head.style.is_drawn and shape.component == "Lips":
            skin[:, 1] = of_jaw[:, 1] + self._form.slid(skin - of_jaw)
        elif head.is_stuck_on("eye"):  # It has no ridges or hollows to move.
            skin[:, 1] = of_jaw[:, 1]
        mouth = head.mouth.jaw[:, None] * head.jaw.offsets(motion, head.mouth.points)
        return skin, mouth

    @cached_property
    def _form(self) -> MouthForm:
        return MouthForm(self._head.skin, self._head.lips)


def _drawn_reaches(head: Head) -> dict[str, Floats]:
    eyes = np.maximum(*(drawn_reach(head.skin, lids) for lids in head.lids.values()))
    reaches = {"Lips": drawn_reach(head.skin, head.lips), "Eyes": eyes}
    if head.is_stuck_on("brow"):
        reaches["Brows"] = np.zeros_like(eyes)
    if head.is_stuck_on("mouth"):
        reaches["Lips"] = np.zeros_like(eyes)
    return reaches


def _local_scale(head: Head) -> Floats:
    """Return each vertex's scale, since a wide mouth or a large eye must move further."""
    scale = np.ones_like(head.skin.points)
    for name, ours in head.fit.openings.items():
        theirs = template_openings()[name]
        wider = ours.width / theirs.width
        if name == "mouth":
            (wider, taller), reach = _mouth_scale(head, wider), _MOUTH_SCALE_REACH
        else:
            taller, reach = ours.height / theirs.height, _EYE_SCALE_REACH
        own = np.clip([wider, wider, taller], 0.3, head.style.max_scale)
        scale += smoothstep(reach, 4, ours.distance)[:, None] * (own - 1)
    return scale


def _mouth_scale(head: Head, wider: float) -> tuple[float, float]:
    """Return how much further a mouth of so many times the template's width moves: across, up."""
    if head.style.is_drawn:  # A tiny mouth grows as it speaks or smiles.
        wider = max(wider, wider**0.5)
    if head.style.is_flat or wider <= _WIDE_MOUTH:
        return wider, wider
    room, usual = (
        at(fp.LEFT_LOWER_LID)[2] - at(fp.LEFT_MOUTH_CORNER)[2]
        for at in (head.feature_points.__getitem__, template().position)
    )
    wider = (wider * _WIDE_MOUTH) ** 0.5
    return wider, min(wider, max(float(room / usual), _MIN_SMILE))


def _lift(lips: Opening) -> float:
    return float(lips.corners[:, 2].mean() - lips.middle[2])


def _rounding(head: Head, skin: Floats, ratio: float) -> Floats:
    """Return what to add for the lips to make an ellipse, about so many times as wide as tall."""
    lips, x = head.lips, head.skin.points[:, 0]
    along = np.interp(x, lips.corners[:, 0], [-1, 1])
    upper, lower = (own.sample(head.skin.points + skin, x) for own in (lips.upper, lips.lower))
    middle = np.abs(along).argmin()
    height, now = max(float((upper - lower)[middle, 2]), 0), float(np.ptp(upper[:, 0]))
    width = min(max(ratio * height, _NARROWEST * now), now)
    height = min(max(height, width / ratio), _TALLEST * height)
    # It grows downwards, or it would bare the upper teeth.
    centre, rise = upper[middle] - [0, 0, height / 2], np.sqrt(1 - along**2) * height / 2
    moves = [
        centre + np.column_stack([along * width / 2, 0 * x, sign * rise]) - own
        for sign, own in ((1, upper), (-1, lower))
    ]
    share = smoothstep(0.3, 0.7, lips.upperness)[:, None]
    near = smoothstep(_ROUNDING_REACH * lips.width, 0, lips.distance)[:, None]
    rounding = (share * moves[0] + (1 - share) * moves[1]) * near * [1, 0, 1]
    rounding *= min(_MOST_ROUNDING / (lengths(rounding).max() + 1e-9), 1.0)
    return head.skin.smoothed(rounding, _PASSES, 0.8 * smoothstep(1, 4, lips.distance))


def _straightening(head: Head) -> Floats:
    """Return the Z offsets that would take a mouth's smile or frown away, as far as is unusual."""
    lips, x = head.lips, head.skin.points[:, 0]
    lift = _lift(lips)
    lift *= float(smoothstep(*_SMILING[0], abs(lift) / lips.width)) * (lips.height < PARTED)
    along = (x - lips.corners[:, 0].mean()) / (np.ptp(lips.corners[:, 0]) / 2)
    return lift * (0.3 - np.minimum(along**2, 1)) * smoothstep(0.5 * lips.width, 2, lips.distance)


def _narrowing(head: Head, skin: Floats) -> float:
    """Return how fully a shape purses the lips, which are then round however they rest."""
    right, left = skin[head.lips.upper.vertices[[0, -1]], 0]
    return float(np.clip((right - left) / (_PURSED * head.lips.width), 0, 1))


def _smile_left(head: Head) -> float:
    """Return the share of a smile that is still to come, on a face that smiles at rest."""
    lips, top = head.lips, head.feature_points[fp.UPPER_LIP_INNER][2]
    lift = lips.corners[:, 2].mean() - (top + lips.middle[2]) / 2
    return float(np.interp(lift / lips.width, *_SMILING))


def _lifted_in_an_arc(head: Head, skin: Floats, side: str, reach: float) -> Floats:
    """Return Z offsets by which the lips curve evenly once both sides are used, and make no V."""
    corner = head.fit.landmarks[fp.LEFT_MOUTH_CORNER if side == "L" else fp.RIGHT_MOUTH_CORNER]
    centre, lips = head.lips.middle[0], head.lips
    along = (head.skin.points[:, 0] - centre) / (head.skin.points[corner, 0] - centre)
    middle = 2 * lips.upper.sample(skin, lips.middle[:1])[0, 2]
    most = _DRAWN_ARC if head.style.is_drawn else 1.0
    arc = middle + (_CORNER_LIFT * skin[corner, 2] - middle) * np.minimum(along**2, most)
    near = smoothstep(reach * lips.width, 0.06 * lips.width, lips.distance)
    near *= smoothstep(1.7, 1.0, np.abs(along))
    return skin[:, 2] + near * (arc * smoothstep(-0.7, 0.7, along) - skin[:, 2])
