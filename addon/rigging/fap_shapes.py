"""FAP keys. Each moves its feature point by exactly its full-scale value times its FAPU."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from ..face.faps import KEYED_FAPS, RADIANS_PER_UNIT, STEPS_PER_FAPU, Fap
from ..face.feature_points import FEATURE_POINTS, RIGHT_OF
from ..maths import Floats, lengths, normalised, pitched_down, smoothstep
from .head import Head
from .regions import Region

_JAW_HINGE = np.array(
    [[0.0, 74.0, -46.0]]
)  # on the template; behind the joint, which slides forward
_PUPIL, _IRIS = 0.141, 0.396  # their radii, as parts of an eyeball's


def fap_shapes(head: Head, regions: Mapping[str, Region]) -> Iterator[tuple[str, Floats]]:
    shaper = _Shaper(head, regions)
    for fap in KEYED_FAPS:
        if fap.point in head.feature_vertices:
            yield fap.key, shaper.mechanisms[fap.mechanism](fap)


def _turn_that_lowers(point: Floats, drop: float) -> float:
    """The angle of `pitched_down` that lowers `point`, given from the axis, by `drop`."""
    radius = np.hypot(point[1], point[2])
    return float(
        np.arcsin(point[2] / radius) - np.arcsin(np.clip((point[2] - drop) / radius, -1, 1))
    )


class _Shaper:
    def __init__(self, head: Head, regions: Mapping[str, Region]) -> None:
        self._head, self._regions = head, regions
        chin = head.jaw_shares[head.fit.landmarks["2.1"]]
        self._jaw_shares = np.minimum(head.jaw_shares / max(chin, 0.05), 1.0)[:, None]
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

    def _travel(self, fap: Fap) -> float:
        return fap.full_scale * self._head.fapus[fap.unit] / STEPS_PER_FAPU

    @staticmethod
    def _side(fap: Fap) -> str:
        return "L" if fap.point in RIGHT_OF else "R"

    def _region(self, fap: Fap) -> Floats:
        head, region = self._head, self._regions[fap.point]
        centre = head.fit.landmarks[fap.point]
        weights = region.weights(head.skin.distance([centre], region.reach))
        # Distance along edges is slightly rough, which shading would show.
        weights = head.skin.smoothed(
            weights, 2, np.where(weights > 0, 0.5 * smoothstep(1.0, 0.8, weights), 0.0)
        )
        if region.side:
            weights *= head.lips.side(region.side)
        if FEATURE_POINTS[fap.point].component != "Lips":
            for lids in head.lids.values():
                weights *= smoothstep(1.0, 12.0, lids.distance)
        weights = np.minimum(weights / max(weights[centre], 0.05), 1.0)
        weights[centre] = 1.0
        return head.whole(weights[:, None] * fap.axis * self._travel(fap))

    def _jaw(self, fap: Fap) -> Floats:
        move = fap.axis * self._travel(fap)
        return self._head.whole(self._jaw_shares * move, self._head.mouth.jaw[:, None] * move)

    def _jaw_turn(self, fap: Fap) -> Floats:
        head = self._head
        hinge = head.fit.warp(_JAW_HINGE)[0]
        angle = _turn_that_lowers(head.feature_points[fap.point] - hinge, self._travel(fap))
        skin, mouth = (
            pitched_down(points - hinge, angle) + hinge - points
            for points in (head.skin.points, head.mouth.points)
        )
        return head.whole(skin * self._jaw_shares, mouth * head.mouth.jaw[:, None])

    def _lid(self, fap: Fap) -> Floats:
        """The whole margin turns about the eyeball, each part by its share of the gap."""
        head, side = self._head, self._side(fap)
        lids, eyeball = head.lids[side], head.eyeballs[side]
        name, margin = ("upper", lids.upper) if fap.direction == "down" else ("lower", lids.lower)
        centre = head.fit.landmarks[fap.point]
        # Away from the margin the profile widens, or the corners would crease the brow.
        x = lids.middle[0] + (head.skin.points[:, 0] - lids.middle[0]) / (1 + margin.distance / 14)
        gap = lids.upper.sample(head.skin.points, x) - lids.lower.sample(head.skin.points, x)
        weights = self._regions[fap.point].weights(margin.distance) * np.maximum(gap[:, 2], 0.0)
        weights *= smoothstep(0.3, 0.7, lids.side(name))
        weights = np.minimum(weights / max(weights[centre], 0.1), 1.3)
        weights[centre] = 1.0
        spokes = head.skin.points - eyeball.centre
        angle = _turn_that_lowers(spokes[centre], -fap.axis[2] * self._travel(fap))
        # Towards the corners the margin is nearer the axis, and must turn further.
        on_margin = margin.sample(spokes, x)
        further = np.hypot(*spokes[centre, 1:]) / np.maximum(np.hypot(*on_margin[:, 1:].T), 1.0)
        offsets = pitched_down(spokes, angle * weights * np.minimum(further, 1.6)) - spokes
        eyeball.keep_out(head.skin.points, offsets)
        return head.whole(offsets)

    def _eyeball(self, fap: Fap) -> Floats:
        head, side = self._head, self._side(fap)
        ball, move = head.eyeballs[side], fap.axis * self._travel(fap)
        beyond = np.maximum(lengths(head.skin.points - ball.centre) - 1.15 * ball.radius, 0.0)
        offsets = head.whole(self._regions[fap.point].weights(beyond)[:, None] * move)
        offsets[ball.vertices] = move
        return offsets

    def _pupil(self, fap: Fap) -> Floats:
        ball = self._head.eyeballs[self._side(fap)]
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
        weights = self._regions[fap.point].weights(np.abs(behind)) * head.mouth.tongue
        weights /= weights[np.searchsorted(head.mouth.vertices, head.feature_vertices[fap.point])]
        moves = weights[:, None] * fap.axis * self._travel(fap)
        return head.whole(np.zeros_like(head.skin.points), moves)

    def _tongue_roll(self, fap: Fap) -> Floats:
        head = self._head
        x = head.mouth.points[:, 0] - head.feature_points["6.1"][0]
        angle = fap.full_scale * RADIANS_PER_UNIT * np.abs(x) / head.feature_points["6.3"][0]
        moves = np.column_stack([x * (np.cos(angle) - 1), 0 * x, np.abs(x) * np.sin(angle)])
        return head.whole(np.zeros_like(head.skin.points), moves * head.mouth.tongue[:, None])
