"""AU, viseme and ARKit keys: the template's motion, carried to a head and fitted to its anatomy."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..maths import Floats, lengths, smoothstep
from ..model.units import SHAPES, Shape
from ..rotations import about_axis
from .fit import template_openings
from .head import Head, template_jaw_shares
from .muscles import sculpt
from .template import TemplateShape, template

# Lengths are millimetres in face space.
_TONGUE_LENGTH, _TONGUE_ARCH_DEPTH, _TONGUE_ARCH_WIDTH = 55.0, 28.0, 16.0
# Closed lids and lips pass each other by this much, so that no gap shows between their vertices.
_LID_OVERLAP, _LIP_OVERLAP = 0.7, 0.8
_LIP_CLOSING_REACH, _CORRECTIVE_REACH, _CORRECTIVE_UPPER_SHARE = 18.0, 25.0, 0.3
_MOUTH_SCALE_REACH, _EYE_SCALE_REACH = 50.0, 18.0


def muscle_shapes(
    head: Head, shapes: Iterable[Shape], emphasis: Floats
) -> Iterator[tuple[str, Floats]]:
    """Yield each shape's channels with their offsets.

    `emphasis` scales each skin vertex's motion.
    """
    scale = _local_scale(head) * emphasis[:, None]
    for shape in shapes:
        if shape.component == "Tongue" and head.mouth.tongue_tip is None:
            continue
        left = sculpt(shape.name, head.spacing)
        for channel, side in zip(shape.channels, "LR", strict=False):
            motion = left if side == "L" else template().mirrored(left)
            yield channel, _fitted(head, shape, motion, side, scale)


def _local_scale(head: Head) -> Floats:
    """Return each vertex's scale, since a wide mouth or a large eye must move further."""
    scale = np.ones_like(head.skin.points)
    for name, ours in head.fit.openings.items():
        theirs = template_openings()[name]
        wider = ours.width / theirs.width
        taller = wider if name == "mouth" else ours.height / theirs.height
        near = smoothstep(
            _MOUTH_SCALE_REACH if name == "mouth" else _EYE_SCALE_REACH, 4, ours.distance
        )
        scale += near[:, None] * (np.clip([wider, wider, taller], 0.3, 3.0) - 1)
    return scale


def _fitted(head: Head, shape: Shape, motion: TemplateShape, side: str, scale: Floats) -> Floats:
    # The jaw's part is rigid, and is applied afresh, so that chin and teeth stay together.
    of_jaw = template_jaw_shares()[:, None] * motion.of_jaw(template().surface.points)
    skin = head.fit.carry_motion(motion.skin - of_jaw) * scale
    skin += head.jaw_shares[:, None] * motion.of_jaw(head.skin.points)
    mouth = head.mouth.jaw[:, None] * motion.of_jaw(head.mouth.points)

    if closure := shape.recipe.get("close lids"):
        lids = head.lids[side]
        skin += lids.closing(skin, closure["upper"], 0.5 * lids.width, _LID_OVERLAP)
    if closure := shape.recipe.get("close lips"):
        skin += head.lips.closing(skin, closure["upper"], _LIP_CLOSING_REACH, _LIP_OVERLAP)
    if base := shape.recipe.get("over"):
        # A corrective: together with its base, the lips must meet.
        under = _fitted(head, SHAPES[base], sculpt(base, head.spacing), side, scale)[
            head.placement.is_skin
        ]
        return head.whole(
            skin
            + head.lips.closing(
                skin + under, _CORRECTIVE_UPPER_SHARE, _CORRECTIVE_REACH, _LIP_OVERLAP
            )
        )
    if (goal := shape.recipe.get("tongue")) and (tip := head.mouth.tongue_tip) is not None:
        points = head.mouth.points
        way = head.lips.middle + goal["tip"] - points[tip] - mouth[tip]
        behind = points[:, 1] - points[tip, 1]
        # It reaches with its whole length, but bends up or down near the tip.
        along = np.stack(
            [smoothstep(_TONGUE_LENGTH * part, 0, behind) for part in (0.7, 1, 0.6)], 1
        )
        arch = goal.get("arch", 0) * np.exp(
            -(((behind - _TONGUE_ARCH_DEPTH) / _TONGUE_ARCH_WIDTH) ** 2)
        )
        mouth += head.mouth.tongue[:, None] * (along * way + arch[:, None] * [0, 0, 1])

    near, lips = head.round_the_mouth
    skin[near] += head.mouth.lips_pushed_out(lips, skin[near], head.jaw_shares[near])
    for eyeball in head.eyeballs.values():
        eyeball.keep_out(head.skin.points, skin)
    skin[lengths(skin) < 0.01] = 0.0
    offsets = head.whole(skin, mouth)
    for cutout in head.cutouts:
        offsets[cutout.vertices] = cutout.offsets(motion.skin)
    if gaze := shape.recipe.get("gaze"):
        ball, (outward, up) = head.eyeballs[side], np.radians(gaze)[:, None]
        turn = (about_axis(2, outward if side == "L" else -outward) @ about_axis(0, -up))[0]
        offsets[ball.vertices] = (head.points[ball.vertices] - ball.centre) @ (turn - np.eye(3)).T
    return offsets
