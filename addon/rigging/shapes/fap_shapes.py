"""FAP keys. Each moves its feature point by exactly its full-scale value times its FAPU."""

from collections.abc import Callable, Iterator

import numpy as np

from ...maths import Floats, lengths, normalised, pitched_down
from ...model import point_names as fp
from ...model.faps import KEYED_FAPS, RADIANS_PER_UNIT, STEPS_PER_FAPU, Fap
from ..anatomy.head import Head
from ..anatomy.template import JAW_HINGE
from .influence import Influence, across_lid, side_of

_PUPIL, _IRIS = 0.141, 0.396  # These radii are fractions of the eyeball's.


def fap_shapes(head: Head, influence: Influence) -> Iterator[tuple[str, Floats]]:
    shaper = _Shaper(head, influence)
    for fap in KEYED_FAPS:
        if fap.point in head.feature_vertices:
            yield fap.key, shaper.mechanisms[fap.mechanism](fap)


def _turn_that_lowers(point: Floats, drop: float) -> float:
    """Return the angle of `pitched_down` that lowers `point`, given from the axis, by `drop`."""
    radius = np.hypot(point[1], point[2])
    return float(
        np.arcsin(point[2] / radius) - np.arcsin(np.clip((point[2] - drop) / radius, -1, 1))
    )


class _Shaper:
    def __init__(self, head: Head, influence: Influence) -> None:
        self._head, self._influence = head, influence
        chin = head.jaw.shares[head.fit.landmarks[fp.CHIN]]
        self._jaw_shares = np.minimum(head.jaw.shares / max(chin, 0.05), 1.0)[:, None]
        self.mechanisms: dict[str, Callable[[Fap], Floats]] = {
            "region": self._region,
            "jaw": self._jaw,
            "jaw turn": self._jaw_turn,
            "lid": self._lid,
            "eyeball": self._eyeball,
            "pupil": self._pupil,
            "tongue": self._tongue,
            "tongue roll": self._tongue_roll,
        }

    def _move(self, fap: Fap) -> Floats:
        return np.array(fap.axis) * self._travel(fap)

    def _travel(self, fap: Fap) -> float:
        region = self._influence.regions.get(fap.point)
        strength = region.strength if region else 1.0
        return strength * fap.full_scale * self._head.fapus[fap.unit] / STEPS_PER_FAPU

    def _region(self, fap: Fap) -> Floats:
        weights = self._influence.weights(fap.point)
        return self._head.whole(weights[:, None] * self._move(fap))

    def _jaw(self, fap: Fap) -> Floats:
        move = self._move(fap)
        return self._head.whole(self._jaw_shares * move, self._head.mouth.jaw[:, None] * move)

    def _jaw_turn(self, fap: Fap) -> Floats:
        head = self._head
        hinge = head.fit.warp(JAW_HINGE[None])[0]
        angle = _turn_that_lowers(head.feature_points[fap.point] - hinge, self._travel(fap))
        skin, mouth = (
            pitched_down(points - hinge, angle) + hinge - points
            for points in (head.skin.points, head.mouth.points)
        )
        return head.whole(skin * self._jaw_shares, mouth * head.mouth.jaw[:, None])

    def _lid(self, fap: Fap) -> Floats:
        head, side = self._head, side_of(fap.point)
        lids, eyeball = head.lids[side], head.eyeballs[side]
        margin = lids.upper if fap.direction == "down" else lids.lower
        centre, weights = head.fit.landmarks[fap.point], self._influence.weights(fap.point)
        spokes = head.skin.points - eyeball.centre
        angle = _turn_that_lowers(spokes[centre], -fap.axis[2] * self._travel(fap))
        # Towards the corners the margin is nearer the axis, and must turn further.
        on_margin = margin.sample(spokes, across_lid(head, fap.point))
        further = np.hypot(*spokes[centre, 1:]) / np.maximum(np.hypot(*on_margin[:, 1:].T), 1.0)
        offsets = pitched_down(spokes, angle * weights * np.minimum(further, 1.6)) - spokes
        eyeball.keep_out(head.skin.points, offsets)
        return head.whole(offsets)

    def _eyeball(self, fap: Fap) -> Floats:
        ball, move = self._head.eyeballs[side_of(fap.point)], self._move(fap)
        offsets = self._region(fap)
        offsets[ball.vertices] = move
        return offsets

    def _pupil(self, fap: Fap) -> Floats:
        ball = self._head.eyeballs[side_of(fap.point)]
        spokes = self._head.points[ball.vertices] - ball.centre
        across = spokes * [1, 0, 1]
        weights = np.interp(lengths(across) / ball.radius, [0, _PUPIL, _IRIS], [0, 1, 0])
        offsets = np.zeros_like(self._head.points)
        growth = weights * (spokes[:, 1] < 0) * self._travel(fap) / 2
        offsets[ball.vertices] = normalised(across) * growth[:, None]
        return offsets

    def _tongue(self, fap: Fap) -> Floats:
        head = self._head
        behind = head.mouth.points[:, 1] - head.feature_points[fap.point][1]
        weights = self._influence.regions[fap.point].weights(np.abs(behind)) * head.mouth.tongue
        weights /= weights[np.searchsorted(head.mouth.vertices, head.feature_vertices[fap.point])]
        moves = weights[:, None] * self._move(fap)
        return head.whole(np.zeros_like(head.skin.points), moves)

    def _tongue_roll(self, fap: Fap) -> Floats:
        head = self._head
        x = head.mouth.points[:, 0] - head.feature_points[fp.TONGUE_TIP][0]
        angle = (
            fap.full_scale * RADIANS_PER_UNIT * np.abs(x) / head.feature_points[fp.TONGUE_LEFT][0]
        )
        moves = np.column_stack([x * (np.cos(angle) - 1), 0 * x, np.abs(x) * np.sin(angle)])
        return head.whole(np.zeros_like(head.skin.points), moves * head.mouth.tongue[:, None])
