"""AU, viseme and ARKit keys: carried from the template, brought into contact, and cleared."""

from collections.abc import Iterable, Iterator

import numpy as np

from ...maths import Floats
from ...model.units import SHAPES, Shape
from ..anatomy.head import Head
from ..anatomy.part_roles import EYE
from ..anatomy.template import TemplateShape, template
from .carrying import Carrier
from .collisions import Collisions
from .contacts import in_contact, shut_over, with_tongue
from .muscles import sculpt
from .tidying import Mirror


class MuscleShapes:
    def __init__(self, head: Head, emphasis: Floats | None = None) -> None:
        """`emphasis` scales each skin vertex's motion."""
        emphasis = np.ones(len(head.skin)) if emphasis is None else emphasis
        self._head, self._carrier = head, Carrier(head, emphasis)
        self._collisions, self._mirror = Collisions(head), _mirror(head, emphasis)

    def made(self, shapes: Iterable[Shape]) -> Iterator[tuple[str, Floats]]:
        """Yield each shape's channels with their offsets."""
        for shape in shapes:
            if shape.component == "Tongue" and self._head.mouth.tongue_tip is None:
                continue
            sides = [self._offsets(shape, side) for side in "LR"[: len(shape.channels)]]
            if self._mirror and shape.sided:
                sides[1] = self._mirror.image(sides[0], sides[1])
            elif self._mirror:
                sides[0] = (sides[0] + self._mirror.image(sides[0], sides[0])) / 2
            yield from zip(shape.channels, sides, strict=True)

    def _offsets(self, shape: Shape, side: str) -> Floats:
        head = self._head
        motion = sculpt(shape.name, head.style.finest_crease, head.style.is_drawn)
        motion = motion if side == "L" else template().mirrored(motion)
        skin, mouth = self._carrier.carried(shape, motion, side)
        skin = in_contact(head, shape, skin, side)
        if base := shape.recipe.get("over"):
            under = self._offsets(SHAPES[base], side)[head.placement.is_skin]
            return head.whole(shut_over(head, skin, under))
        mouth = with_tongue(head, shape.recipe.get("tongue"), mouth)
        offsets = head.whole(self._collisions.cleared_skin(shape, skin), mouth)
        _move_pieces(head, shape, motion, side, offsets)
        self._collisions.clear_parts(shape, side, offsets)
        return offsets


def _move_pieces(
    head: Head, shape: Shape, motion: TemplateShape, side: str, offsets: Floats
) -> None:
    """Fill in the offsets of what moves by itself: cutouts, and an eyeball that looks aside."""
    shuts = "close lips" in shape.recipe and not shape.sided
    for cutout in head.cutouts:
        room = head.jaw.scale if cutout.name == "mouth" else 1.0
        offsets[cutout.vertices] = cutout.offsets(
            motion.skin * [1, 1, room], shuts, shape.recipe.get("round")
        )
    if gaze := shape.recipe.get("gaze"):
        ball, (outward, up) = head.eyeballs[side], np.radians(gaze)
        across = outward if side == "L" else -outward
        for piece in (own for own in head.cutouts if own.name == f"eye.{side}"):
            offsets[piece.vertices] = piece.looking(across, up)
        offsets[ball.vertices] = ball.looking(head.points[ball.vertices], across, up)


def _mirror(head: Head, emphasis: Floats) -> Mirror | None:
    """Return the mirror of a drawn or coarse head, unless the user has made its sides differ."""
    if not head.style.is_evened:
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
