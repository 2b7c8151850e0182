"""Loose parts that ride on the skin: lashes on the lids' margins, the rest where they lie."""

from collections.abc import Callable

import numpy as np

from ...maths import Floats, Ints, Mask, lengths, pitched_down, smoothstep
from ..geometry.bvh import SurfaceBVH
from ..geometry.surface import Surface
from .eyeballs import Eyeball
from .openings import TALL_EYE, Opening
from .part_roles import AUTO, HEAD, LASHES, SKIN, commonest

_FLAT_LASHES = (
    0.5  # Lashes that stick out by less than this share of their height are a drawn line.
)


def _joined(islands: list[Ints]) -> Ints:
    return np.concatenate([np.zeros(0, int), *islands])


class _Lashes:
    """The loose parts that line one eye.

    They swing with the lids' margins, so lashes stay straight.
    """

    def __init__(self, points: Floats, skin: Floats, lids: Opening, eyeball: Eyeball) -> None:
        self._all, self._skin, self._lids, self._centre = points, skin, lids, eyeball.centre
        self._on_margins = np.concatenate([lids.upper.vertices, lids.lower.vertices])
        self._margins = skin[self._on_margins]
        self._islands: list[Ints] = []
        self._root_x: list[Floats] = []
        self._upperness: list[Floats] = []
        self._swings: list[Mask] = []

    def claim(self, island: Ints, is_chosen: bool) -> bool:
        points = self._all[island]
        if not is_chosen and lengths(points - self._lids.middle).max() > 1.2 * self._lids.width:
            return False
        apart = lengths(points[:, None] - self._margins)
        if not is_chosen and apart.min() > 3.5:
            return False
        # Lashes fan out, so a tip's own X is not its root's.
        closeness = np.exp(apart.min(axis=1, keepdims=True) - apart)
        root_x = closeness @ self._margins[:, 0] / closeness.sum(axis=1)
        if np.ptp(root_x) < 4:
            root_x[:] = root_x[apart.min(axis=1).argmin()]
        self._root_x.append(root_x)
        top, bottom = (
            margin.sample(self._skin, root_x)[:, 2]
            for margin in (self._lids.upper, self._lids.lower)
        )
        upperness = np.clip((points[:, 2] - bottom + 0.01) / (np.abs(top - bottom) + 0.02), 0, 1)
        on_one_lid = abs(upperness.mean() - 0.5) > 0.25
        self._islands.append(island)
        from_roots = np.abs(points - self._margins[apart.argmin(axis=1)]).mean(axis=0)
        # A drawn line stays flat on the face. It may run down the eye's side, and fold up with it.
        is_drawn = self._lids.height > TALL_EYE
        swings = not is_drawn and from_roots[1] > _FLAT_LASHES * from_roots[2]
        self._swings.append(np.full(len(island), swings))
        is_rigid = on_one_lid and not is_drawn
        self._upperness.append(upperness * 0 + upperness.mean().round() if is_rigid else upperness)
        return True

    def follow(self, skin_offsets: Floats, offsets: Floats) -> None:
        if not self._islands or not skin_offsets[self._on_margins].any():
            return
        vertices, upperness = np.concatenate(self._islands), np.concatenate(self._upperness)
        points, root_x = self._all[vertices], np.concatenate(self._root_x)
        for margin, share in ((self._lids.upper, upperness), (self._lids.lower, 1 - upperness)):
            roots = margin.sample(self._skin, root_x)
            moves = margin.sample(skin_offsets, root_x)
            swing = (self._pitch(roots) - self._pitch(roots + moves)) * np.concatenate(self._swings)
            swung = pitched_down(points - roots, swing) - (points - roots)
            offsets[vertices] += (moves + swung) * share[:, None]

    def _pitch(self, points: Floats) -> Floats:
        forward = np.maximum(self._centre[1] - points[:, 1], 0.4 * self._lids.width)
        return np.arctan2(points[:, 2] - self._centre[2], forward)


class Attachments:
    def __init__(
        self,
        points: Floats,
        islands: list[Ints],
        roles: Ints,
        skin: Surface,
        is_rigid: Callable[[Floats], bool],
        eyes: list[tuple[Opening, Eyeball]],
        is_folded: Mask,
    ) -> None:
        """Sort the islands, and note in `roles` what each was taken for.

        None rides on the skin that `is_folded`, which would stretch it over the eye in a blink.
        """
        self._lashes = [_Lashes(points, skin.points, lids, eyeball) for lids, eyeball in eyes]
        riders = []
        for island in islands:
            role = commonest(roles[island])
            nearer = self._lashes[int(points[island, 0].mean() < 0)]
            if role in (AUTO, LASHES) and nearer.claim(island, is_chosen=role == LASHES):
                role = LASHES
            elif role == AUTO:
                role = HEAD if is_rigid(points[island]) else SKIN
            roles[island] = role
            if role == SKIN:
                riders.append(island)
        self._riders = _joined(riders)
        bvh = skin.bvh
        if riders and is_folded.any():
            bvh = SurfaceBVH(skin.points, skin.triangles[~is_folded[skin.triangles].any(axis=1)])
        self._anchors = bvh.anchors(points[self._riders])
        self._grip = smoothstep(35, 15, self._anchors.gaps)[:, None]

    def follow(self, skin_offsets: Floats, offsets: Floats) -> None:
        """Fill in the attachments' rows of `offsets`."""
        offsets[self._riders] = self._anchors.sample(skin_offsets) * self._grip
        for lashes in self._lashes:
            lashes.follow(skin_offsets, offsets)
