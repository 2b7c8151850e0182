"""The wire shapes that the controls are drawn with. Each is about 1 in radius, and faces +Z."""

import numpy as np

from ..maths import Floats


def _arc(first: float, last: float, steps: int) -> Floats:
    angles = np.radians(np.linspace(first, last, steps + 1))
    return np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])


def _crescent(sign: int) -> list[Floats]:
    outer, inner = _arc(0, 180, 12) * [1, 0.45, 1], _arc(180, 0, 12) * [1, 0.15, 1]
    return [(np.vstack([outer, inner]) - [0, 0.3, 0]) * [1, sign, 1]]


_CIRCLE = _arc(0, 360, 24)
STROKES: dict[str, list[Floats]] = {
    "circle": [_CIRCLE],
    "diamond": [_arc(0, 360, 4)],
    "triangle": [_arc(90, 450, 3)],
    "bar": [_arc(45, 405, 4) * [1.4, 0.5, 1]],
    "arch": _crescent(1),
    "bowl": _crescent(-1),
    "halo": [_arc(0, 360, 48)[:, [0, 2, 1]], _arc(35, 145, 16) * [1, 0.35, 1]],
    "eyes": [_CIRCLE * 0.25 + [across, 0, 0] for across in (-0.75, 0.75)],
    "smiley": [
        _CIRCLE,
        _arc(205, 335, 8) * 0.6,
        *(_CIRCLE * 0.1 + [across, 0.3, 0] for across in (-0.35, 0.35)),
    ],
    "balloon": [np.vstack([_arc(250, 580, 20) * [1, 0.75, 1], [[-0.9, -1, 0], [-0.34, -0.7, 0]]])],
    "dial": [_CIRCLE, np.array([[0, 0, 0], [0.55, 0.55, 0]])],
    "dots": [_CIRCLE * 0.2 + [across, 0, 0] for across in (-0.7, 0, 0.7)],
}
