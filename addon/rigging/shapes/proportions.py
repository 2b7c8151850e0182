"""iFACE's component-level geometry controls: keys that resize the ears, nose, eyes and mouth."""

from collections.abc import Iterator

import numpy as np

from ...maths import Floats, lengths, smoothstep
from ...model import point_names as fp
from ..anatomy.head import Head

_GROWTH = 0.25  # A feature grows by this much at its key's full value.


def proportion_shapes(head: Head) -> Iterator[tuple[str, Floats]]:
    skin, points = head.skin.points, head.feature_points
    ears = np.zeros_like(skin)
    for names in (
        (
            fp.LEFT_EAR_TOP,
            fp.LEFT_EAR_BACK,
            fp.LEFT_EARLOBE,
            fp.LEFT_EAR_LOWER_ROOT,
            fp.LEFT_EAR_UPPER_ROOT,
        ),
        (
            fp.RIGHT_EAR_TOP,
            fp.RIGHT_EAR_BACK,
            fp.RIGHT_EARLOBE,
            fp.RIGHT_EAR_LOWER_ROOT,
            fp.RIGHT_EAR_UPPER_ROOT,
        ),
    ):
        rim = head.skin.path([head.fit.landmarks[name] for name in names[:3]])
        root = (points[names[3]] + points[names[4]]) / 2
        ears += smoothstep(42, 12, head.skin.distance(rim, 42))[:, None] * (skin - root)
    yield "size_ears", head.whole(_GROWTH * ears)

    base = (points[fp.RIGHT_NOSE_BASE] + points[fp.LEFT_NOSE_BASE]) / 2
    nose = smoothstep(
        30, 14, lengths((skin - (points[fp.NOSE_TIP] + base) / 2 - [0, 0, 8]) * [1, 0.8, 0.8])
    )
    nose *= smoothstep(
        2, 12, np.min([part.distance for part in head.fit.openings.values()], axis=0)
    )
    yield "size_nose", head.whole(_GROWTH * nose[:, None] * (skin - base))

    around = [
        smoothstep(2.4, 1.3, lengths(skin - ball.centre) / ball.radius)[:, None]
        * (skin - ball.centre)
        for ball in head.eyeballs.values()
    ]
    eyes = head.whole(_GROWTH * np.sum(around, axis=0))
    for ball in head.eyeballs.values():  # Eyeballs grow about their centres, where the bones are.
        eyes[ball.vertices] = _GROWTH * (head.points[ball.vertices] - ball.centre)
    yield "size_eyes", eyes

    # Wider and fuller, but no deeper, so that the lips stay in front of the teeth.
    mouth = smoothstep(30, 6, head.lips.distance)[:, None] * (skin - head.lips.middle) * [1, 0, 1]
    yield "size_mouth", head.whole(_GROWTH * mouth)
