"""The first step of a shape: carries the template's motion to a head, at its features' sizes."""

import numpy as np

from ...maths import Floats, smoothstep
from ...model import point_names as fp
from ...model.units import Shape
from ..anatomy.fit import template_openings
from ..anatomy.head import Head
from ..anatomy.jaw import template_jaw_shares
from ..anatomy.template import TemplateShape, template
from .drawn import drawn_reach
from .lip_forms import LipForms
from .tidying import EvenLips

_MOUTH_SCALE_REACH, _EYE_SCALE_REACH = 50.0, 18.0  # These are millimetres.
_WIDE_MOUTH = 1.25  # No person's is wider than this many of the template's.
_MIN_SMILE = 0.4


class Carrier:
    def __init__(self, head: Head, emphasis: Floats) -> None:
        """`emphasis` scales each skin vertex's motion."""
        self._head, self._lips = head, EvenLips(head.skin, head.lips, head.fit.misfits)
        self._scale = (local_scale := _local_scale(head)) * emphasis[:, None]
        # A tall eye's lids travel further, but a brow that did so would rise in a peak.
        self._unscaled = 1 / np.maximum(local_scale, 1)
        self._forms = LipForms(head)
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
        if head.style.is_drawn and shape.component == "Eyes":
            # A tall eye is wide already, and has no more to show.
            widens = skin[:, 2] * (head.skin.points[:, 2] - head.lids[side].middle[2]) > 0
            skin[widens, 2] *= self._unscaled[widens, 2] ** 1.5
        skin = self._forms.formed(shape, skin, side)
        if head.style.is_drawn and shape.component == "Lips":
            skin[:, 1] = of_jaw[:, 1] + self._forms.face.slid(skin - of_jaw)
        elif head.is_stuck_on("eye"):  # It has no ridges or hollows to move.
            skin[:, 1] = of_jaw[:, 1]
        mouth = head.mouth.jaw[:, None] * head.jaw.offsets(motion, head.mouth.points)
        return skin, mouth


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
