"""How the teeth, tongue, lashes and brows move with a key that was sculpted on the skin alone."""

from functools import cached_property

import numpy as np

from ...maths import Floats, smoothstep
from ...model.channels import Pose
from ...model.units import VISEMES
from ..anatomy.head import Head
from ..anatomy.part_roles import HEAD
from ..anatomy.template import template
from .muscle_shapes import MuscleShapes

_JAW_MOTIONS = ("jawOpen", "jawForward", "jawLeft")
# Nearer to the lips than this many millimetres, muscles move the skin more than the bone does.
_LIP_REACH = 30.0
_MIN_SHARE = 0.08  # Less of a jaw's whole motion than this is a lip's pull on the chin.


class Following:
    def __init__(self, head: Head) -> None:
        self._head = head
        away = smoothstep(_LIP_REACH / 3, _LIP_REACH, head.lips.distance)
        # A drawn mouth often opens over a chin that stays, so there the teeth go by the lip.
        telling = 1 - away if head.style.is_drawn else away
        self._weights = (telling * smoothstep(0.5, 0.9, head.jaw.shares))[:, None]
        motions = [template().shape(name) for name in _JAW_MOTIONS]
        on_skin = [
            self._weights * head.jaw.shares[:, None] * head.jaw.offsets(motion, head.skin.points)
            for motion in motions
        ]
        self._to_amounts = np.linalg.pinv(np.reshape(on_skin, (len(motions), -1)).T)
        self._in_mouth = np.array(
            [head.mouth.jaw[:, None] * head.jaw.offsets(own, head.mouth.points) for own in motions]
        )

    def offsets(self, sculpted: Floats, meaning: Pose) -> Floats:
        """Return offsets of all of the head's points, from a key's offsets of them."""
        head, skin = self._head, sculpted[self._head.placement.is_skin]
        mouth = self._with_the_jaw(skin) + self._tongue(meaning) if skin.any() else 0.0
        offsets = head.whole(skin, mouth)
        offsets[head.roles == HEAD] = 0.0
        return offsets

    @cached_property
    def _shapes(self) -> MuscleShapes:
        return MuscleShapes(self._head)

    def _with_the_jaw(self, skin: Floats) -> Floats:
        """Return offsets of the mouth's parts, by how far the skin over the jaw has moved."""
        amounts = self._to_amounts @ (self._weights * skin).ravel()
        amounts[0] = max(amounts[0], 0.0)  # Teeth that have met close no further.
        amounts *= smoothstep(_MIN_SHARE / 2, _MIN_SHARE, np.abs(amounts))
        return np.tensordot(amounts, self._in_mouth, 1)

    def _tongue(self, meaning: Pose) -> Floats | float:
        """Return what the tongue does by itself in a viseme, which the skin cannot show."""
        head = self._head
        if len(meaning) != 1 or (viseme := VISEMES.get(next(iter(meaning)))) is None:
            return 0.0
        _, ours = next(self._shapes.made([viseme]))
        own = ours[head.mouth.vertices] - self._with_the_jaw(ours[head.placement.is_skin])
        return own * head.mouth.tongue[:, None]
