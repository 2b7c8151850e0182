"""AU, viseme and ARKit keys: the template's motion, carried to a head and fitted to its anatomy."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from ...maths import Floats, lengths, smoothstep
from ...model import point_names as fp
from ...model.units import SHAPES, Shape
from ..anatomy.fit import template_openings
from ..anatomy.head import Head, template_jaw_shares
from ..anatomy.openings import PARTED, Opening
from ..anatomy.part_roles import EYE, LASHES
from ..anatomy.template import TemplateShape, template
from ..checks.appearance_checks import roughness
from .drawn import drawn_reach
from .folded_lids import unfolded
from .muscles import NO_FOLDS, sculpt
from .retraction import Retraction, keep_in_front
from .tidying import Mirror

# Lengths are millimetres in face space.
_TONGUE_LENGTH, _TONGUE_ARCH_DEPTH, _TONGUE_ARCH_WIDTH = 55.0, 28.0, 16.0
# Closed lids and lips pass each other by this much, so that no gap shows between their vertices.
_LID_OVERLAP, _LIP_OVERLAP = 0.7, 0.8
_LIP_CLOSING_REACH, _CORRECTIVE_REACH, _CORRECTIVE_UPPER_SHARE = 18.0, 25.0, 0.3
_BROW_MIDDLES = {"L": fp.LEFT_BROW_MIDDLE, "R": fp.RIGHT_BROW_MIDDLE}
_CLEAN_LID = 3.2  # This is in degrees of roughness.
_CARVED_PASSES = 6
_CORNER_LIFT = 0.9
_DRAWN_ARC = 1.4  # A drawn line runs on past the corners, and has to go on rising there.
_MAX_PORTRAIT_SCALE = 1.3
_WIDE_MOUTH = 1.25  # No person's is wider than this many of the template's.
_MOUTH_SCALE_REACH, _EYE_SCALE_REACH = 50.0, 18.0


def muscle_shapes(
    head: Head, shapes: Iterable[Shape], emphasis: Floats
) -> Iterator[tuple[str, Floats]]:
    """Yield each shape's channels with their offsets.

    `emphasis` scales each skin vertex's motion.
    """
    local_scale = _local_scale(head)
    scale = local_scale * emphasis[:, None]
    eyes = {
        side: Retraction(head.skin, head.points, ball.vertices, head.lids[side])
        for side, ball in head.eyeballs.items()
    }
    # A tall eye's lids travel further, but a brow that did so would rise in a peak.
    reaches = {"Brows": 1 / np.maximum(local_scale, 1)}
    reaches |= _drawn_reaches(head) if head.is_stylised else {}
    teeth, mirror, on_the_left = None, _mirror(head, emphasis), np.zeros_like(head.points)
    if head.is_stylised:
        teeth = Retraction(
            head.skin, head.points, head.mouth.vertices[head.mouth.tongue == 0], head.lips
        )
    for shape in shapes:
        if shape.component == "Tongue" and head.mouth.tongue_tip is None:
            continue
        left = _sculpted(head, shape.name)
        is_of_eye = "close lids" in shape.recipe or (
            head.is_stylised and shape.component in ("Eyes", "Brows")
        )
        is_of_eye &= not ("gaze" in shape.recipe and head.lid_shares.any())
        for channel, side in zip(shape.channels, "LR", strict=False):
            motion = left if side == "L" else template().mirrored(left)
            offsets = _fitted(head, shape, motion, side, scale * reaches.get(shape.component, 1.0))
            for part in filter(None, (eyes[side] if is_of_eye else None, teeth)):
                # A lid goes straight, and on its way would cut through a round eye.
                is_lid = part is not teeth and head.has_folded_lids(side)
                offsets[part.vertices, 1] += max(
                    part.needed(share * offsets[head.placement.is_skin], share * offsets) / share
                    for share in ((0.5, 0.75, 1.0) if is_lid else (1.0,))
                )
            if mirror and not shape.sided:
                offsets = (offsets + mirror.image(offsets, offsets)) / 2
            elif mirror and side == "R":
                offsets = mirror.image(on_the_left, offsets)
            on_the_left = offsets
            yield channel, offsets.copy()


def _mirror(head: Head, emphasis: Floats) -> Mirror | None:
    """Return the mirror of a drawn or coarse head, unless the user has made its sides differ."""
    if not (head.is_stylised or head.is_coarse):
        return None
    sides = np.zeros(len(head.points), int)
    sides[head.placement.is_skin] = head.fit.sides
    sides[head.mouth.vertices] = np.where(head.mouth.jaw > 0.5, -1, 1)
    mirror = Mirror.of(head.placement.surface, head.placement.is_skin, head.skin, sides)
    if mirror and head.lid_shares.any():  # The rows of a fold lie too close to be told apart.
        is_added = head.roles == EYE
        is_added[head.placement.is_skin] = head.lid_shares > 0
        mirror.spare(is_added)
    everywhere = np.ones(len(head.points))
    everywhere[head.placement.is_skin] = emphasis
    return mirror if mirror and mirror.is_even(everywhere) else None


def _drawn_reaches(head: Head) -> dict[str, Floats]:
    eyes = np.maximum(*(drawn_reach(head.skin, lids) for lids in head.lids.values()))
    reaches = {"Lips": drawn_reach(head.skin, head.lips), "Eyes": eyes}
    if any(cutout.name.startswith("brow") for cutout in head.cutouts):
        reaches["Brows"] = np.zeros_like(eyes)
    return reaches


def _sculpted(head: Head, name: str) -> TemplateShape:
    is_smooth = head.is_stylised or head.is_coarse or head.is_portrait
    return sculpt(name, NO_FOLDS if is_smooth else head.spacing, head.is_stylised)


def _local_scale(head: Head) -> Floats:
    """Return each vertex's scale, since a wide mouth or a large eye must move further."""
    scale = np.ones_like(head.skin.points)
    for name, ours in head.fit.openings.items():
        theirs = template_openings()[name]
        wider = ours.width / theirs.width
        if head.is_stylised and name == "mouth":  # A tiny mouth grows as it speaks or smiles.
            wider = max(wider, wider**0.5)
        taller = ours.height / theirs.height if name != "mouth" else wider
        if name == "mouth" and not head.is_portrait and wider > _WIDE_MOUTH:
            wider = (wider * _WIDE_MOUTH) ** 0.5
            taller = min(wider, head.room_to_smile)
        near = smoothstep(
            _MOUTH_SCALE_REACH if name == "mouth" else _EYE_SCALE_REACH, 4, ours.distance
        )
        most = _MAX_PORTRAIT_SCALE if head.is_portrait else 3.0
        scale += near[:, None] * (np.clip([wider, wider, taller], 0.3, most) - 1)
    return scale


def _with_closed_lids(head: Head, skin: Floats, side: str, upper_share: float) -> Floats:
    if any(cutout.name == f"eye.{side}" for cutout in head.cutouts):
        return 0 * skin
    if head.has_folded_lids(side):
        return unfolded(head.skin.points, head.lids[side], head.lid_shares, upper_share)
    if head.is_portrait:
        return _lowered_lashes(head, head.lids[side], upper_share)
    opening, lids, points = head.lids[side], head.lid_motions[side], head.skin.points
    # The template's own blink unfolds the lid's crease, and is best wherever it comes out clean.
    if head.eyeballs[side].vertices.size and not head.is_stylised:
        carried = skin + opening.closing(skin, upper_share, 0.5 * opening.width, _LID_OVERLAP)
        if opening.height < PARTED or roughness(head.skin, carried, opening) < _CLEAN_LID:
            return carried
    brow = points[head.fit.landmarks[_BROW_MIDDLES[side]]]
    closed = lids.closing(upper_share, brow) + skin * (1 - lids.share(points))[:, None]
    if not head.eyeballs[side].vertices.size and not head.is_coarse:
        # The rims of a carved eye would be pressed into ridges.
        amount = 0.6 * smoothstep(0.3, 2.0, lengths(closed)) * lids.share(points)
        depths = points[:, 1] + closed[:, 1]
        closed[:, 1] += head.skin.smoothed(depths, _CARVED_PASSES, amount) - depths
    return closed


def _lowered_lashes(head: Head, lids: Opening, upper_share: float) -> Floats:
    """A portrait's lashes come down alone and unfold a lid, so brows and glasses stay as drawn."""
    offsets = lids.closing(0 * head.skin.points, upper_share, 0.3 * lids.width, _LID_OVERLAP)
    is_lashes = (head.roles[head.placement.is_skin] == LASHES) & (lids.distance < lids.width)
    offsets[lids.upperness > 0.5] = 0.0
    offsets[is_lashes] = lids.upper.sample(
        lids.closing(offsets, 1.0, lids.width, _LID_OVERLAP), head.skin.points[is_lashes, 0]
    )
    return offsets


def _lifted_in_an_arc(head: Head, skin: Floats, side: str, reach: float) -> Floats:
    """Return Z offsets by which the lips curve evenly once both sides are used, and make no V."""
    corner = head.fit.landmarks[fp.LEFT_MOUTH_CORNER if side == "L" else fp.RIGHT_MOUTH_CORNER]
    centre, lips = head.lips.middle[0], head.lips
    along = (head.skin.points[:, 0] - centre) / (head.skin.points[corner, 0] - centre)
    middle = 2 * lips.upper.sample(skin, lips.middle[:1])[0, 2]
    most = _DRAWN_ARC if head.is_stylised else 1.0
    arc = middle + (_CORNER_LIFT * skin[corner, 2] - middle) * np.minimum(along**2, most)
    near = smoothstep(reach * lips.width, 0.06 * lips.width, lips.distance)
    near *= smoothstep(1.7, 1.0, np.abs(along))
    return skin[:, 2] + near * (arc * smoothstep(-0.7, 0.7, along) - skin[:, 2])


def _fitted(head: Head, shape: Shape, motion: TemplateShape, side: str, scale: Floats) -> Floats:
    # The jaw's part is rigid, and is applied afresh, so that chin and teeth stay together.
    of_jaw = template_jaw_shares()[:, None] * motion.of_jaw(template().surface.points)
    skin = head.fit.carry_motion(motion.skin - of_jaw) * scale
    skin += (with_jaw := head.jaw_shares[:, None] * head.with_the_jaw(motion, head.skin.points))
    mouth = head.mouth.jaw[:, None] * head.with_the_jaw(motion, head.mouth.points)

    skin = head.even_lips.evened(skin)
    if closure := shape.recipe.get("close lids"):
        skin = _with_closed_lids(head, skin, side, closure["upper"])
    if reach := shape.recipe.get("arc"):
        skin[:, 2] = _lifted_in_an_arc(head, skin, side, reach)
        skin *= head.smile_left
    if closure := shape.recipe.get("close lips"):
        closing = partial(
            head.lips.closing,
            upper_share=closure["upper"],
            reach=_LIP_CLOSING_REACH,
            overlap=_LIP_OVERLAP,
        )
        # A smile keeps shut lips shut, but must not shut a mouth that is modelled open.
        skin += closing(skin) - (
            closing(0 * skin) if shape.sided and head.lips.height > PARTED else 0
        )
    if head.is_stylised and shape.component == "Lips":
        skin[:, 1] = with_jaw[:, 1] + head.mouth_form.slid(skin - with_jaw)
    if base := shape.recipe.get("over"):
        # A corrective: together with its base, the lips must meet.
        under = _fitted(head, SHAPES[base], _sculpted(head, base), side, scale)[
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
    for eyeball in (ball for ball in head.eyeballs.values() if ball.vertices.size):
        eyeball.keep_out(head.skin.points, skin)
    if head.front_faces and "close lids" not in shape.recipe:
        skin = head.front_faces.unflipped(skin, may_smooth="close lips" not in shape.recipe)
    if head.lid_shares.any() and "close lids" not in shape.recipe:
        skin = skin[head.fold_leaders]
    if head.is_portrait:  # Moving back would not show, but for the teeth that it lets through.
        skin[:, 1] = np.minimum(skin[:, 1], 0.0)
    skin[lengths(skin) < 0.01] = 0.0
    offsets = head.whole(skin, mouth)
    for cutout in head.cutouts:
        room = head.jaw_scale if cutout.name == "mouth" else 1.0
        offsets[cutout.vertices] = cutout.offsets(motion.skin * [1, 1, room])
    if head.is_stylised:
        keep_in_front(head.skin, skin, head.points, offsets, np.flatnonzero(head.roles == LASHES))
    if gaze := shape.recipe.get("gaze"):
        ball, (outward, up) = head.eyeballs[side], np.radians(gaze)
        across = outward if side == "L" else -outward
        for piece in (own for own in head.cutouts if own.name == f"eye.{side}"):
            offsets[piece.vertices] = piece.looking(across, up)
        offsets[ball.vertices] = ball.looking(head.points[ball.vertices], across, up)
    return offsets
