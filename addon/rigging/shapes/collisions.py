"""The last step of a shape: keeps the skin, the eyeballs and the teeth out of each other."""

import numpy as np

from ...maths import Floats, lengths
from ...model.units import Shape
from ..anatomy.head import Head
from ..anatomy.part_roles import LASHES
from .retraction import Retraction, keep_in_front
from .tidying import FrontFaces

_MOUTH_CENTRE, _MOUTH_RADIUS, _LIP_REACH = np.array([0, 20, 0]), 58.0, 30.0  # In millimetres.
_STILL = 0.01


class Collisions:
    def __init__(self, head: Head) -> None:
        self._head, self._front_faces = head, _front_faces(head)
        self._near = lengths(head.skin.points - head.lips.middle - _MOUTH_CENTRE) < _MOUTH_RADIUS
        self._round_the_mouth = head.skin.subset(self._near)
        self._eyes = {
            side: Retraction(head.skin, head.points, ball.vertices, head.lids[side])
            for side, ball in head.eyeballs.items()
        }
        teeth = head.mouth.vertices[head.mouth.tongue == 0]
        self._teeth = (
            Retraction(head.skin, head.points, teeth, head.lips) if head.style.is_drawn else None
        )

    def cleared_skin(self, shape: Shape, skin: Floats) -> Floats:
        """Return offsets that take the skin over the teeth and eyeballs, and turn no face over."""
        head, near, skin = self._head, self._near, skin.copy()
        skin[near] += head.mouth.lips_pushed_out(
            self._round_the_mouth, skin[near], head.jaw.shares[near]
        )
        for side, ball in head.eyeballs.items():
            is_laid_on = "close lids" in shape.recipe and head.has_folded_lids(side)
            if ball.vertices.size and not is_laid_on:
                ball.keep_out(head.skin.points, skin)
        if "close lids" not in shape.recipe:
            if self._front_faces:
                skin = self._front_faces.unflipped(skin, "close lips" not in shape.recipe)
            skin = head.folds.kept(skin)
        if (
            head.style.is_flat
        ):  # Moving back would not show, but for the teeth that it lets through.
            skin[:, 1] = np.minimum(skin[:, 1], 0.0)
        return skin * (lengths(skin) >= _STILL)[:, None]

    def clear_parts(self, shape: Shape, side: str, offsets: Floats) -> None:
        """Change `offsets`, so that lashes stay on the skin, and eyeballs and teeth under it."""
        head, skin = self._head, offsets[self._head.placement.is_skin]
        is_of_eye = head.style.is_drawn and shape.component in ("Eyes", "Brows")
        is_of_eye = is_of_eye or "close lids" in shape.recipe
        if head.style.is_drawn:
            keep_in_front(
                head.skin, skin, head.points, offsets, np.flatnonzero(head.roles == LASHES)
            )
        if is_of_eye and not ("gaze" in shape.recipe and head.lid_shares.any()):
            # A folded lid goes straight, and on its way would cut through a round eye.
            shares = (0.5, 0.75, 1.0) if head.has_folded_lids(side) else (1.0,)
            eye = self._eyes[side]
            offsets[eye.vertices, 1] += max(
                eye.needed(by * skin, by * offsets) / by for by in shares
            )
        if self._teeth:
            offsets[self._teeth.vertices, 1] += self._teeth.needed(skin, offsets)


def _front_faces(head: Head) -> FrontFaces | None:
    """Return the faces to keep from turning over. A fine face with eyeballs needs no such care."""
    if head.style.is_evened or head.lips.is_sealed:
        return FrontFaces(head.skin, np.ones(len(head.skin), bool))
    if head.style.is_flat or all(ball.vertices.size for ball in head.eyeballs.values()):
        return None
    return FrontFaces(head.skin, head.lips.distance < _LIP_REACH)
