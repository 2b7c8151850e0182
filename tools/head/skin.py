"""The skin: cut from the body at the neck, closed, unwrapped and subdivided."""

from dataclasses import dataclass

import numpy as np

from addon.maths import Floats, Ints, Mask, smoothstep
from addon.rigging.geometry.surface import Surface, triangulated

from .piece import Piece, fan_quads, grid_quads, mirror_map
from .source import MakeHuman
from .subdivision import Subdivision

# This many edge loops lie between the mouth's lining and the edge of the red of the lips.
LIP_BORDER = 7
_NECK_RINGS = 5
_NECK_AXIS = np.array([0.0, 85.0])
# Each patch has its left, bottom, right and top in the texture.
ATLAS = {
    "head": (0.005, 0.29, 0.995, 0.995),
    "neck": (0.005, 0.005, 0.6, 0.15),
    "cut": (0.005, 0.17, 0.085, 0.275),
    "bun": (0.1, 0.17, 0.6, 0.275),
    "mouth": (0.62, 0.005, 0.82, 0.275),
    "eye.L": (0.85, 0.005, 0.95, 0.13),
    "eye.R": (0.85, 0.15, 0.95, 0.275),
}


@dataclass(frozen=True)
class Skin:
    piece: Piece
    shapes: dict[str, Floats]
    landmarks: dict[str, int]
    mirror: Ints
    mouth_loop: Floats  # This counts each vertex's edge loops out from the mouth's lining.
    eye_loop: Floats  # This counts them from the lining of the nearer eye socket.


def build(human: MakeHuman, landmarks: dict[str, int]) -> Skin:
    quads, uv_quads = human.quads("body"), human.uv_quads("body")
    patches = _patches(human, landmarks["9.3"])
    head = np.any(list(patches.values()), axis=0)
    rings = _loops_from(quads[head], quads, _NECK_RINGS + 1)
    patches["neck"] = (rings[quads].max(axis=1) <= _NECK_RINGS) & ~head

    uvs = human.uvs[uv_quads][..., ::-1] * [1, -1]  # The source has the head on its side.
    uvs[patches["neck"]] = _unrolled(human.points, quads[patches["neck"]], rings)
    used = np.flatnonzero(rings <= _NECK_RINGS)
    coarse = np.searchsorted(used, np.concatenate([quads[kept] for kept in patches.values()]))
    points, cap = _capped(human.points[used], np.flatnonzero(rings[used] == _NECK_RINGS))
    islands = {name: uvs[kept] for name, kept in patches.items()} | {"cut": points[cap][..., :2]}
    patch = np.concatenate([np.full(len(island), name) for name, island in islands.items()])
    coarse = np.concatenate([coarse, cap])

    finer = Subdivision(coarse)
    mirror = mirror_map(finer.of_vertices(points))
    # The shoulders' muscles would leave creases above the cut.
    slack = np.pad(
        np.interp(rings[used], [0, 3, 4, 5], [0, 0.4, 0.5, 0]), (0, len(points) - len(used))
    )
    points = Surface(points, triangulated(coarse)).smoothed(points, 6, slack)

    mouth_loop, eye_loop = (
        finer.of_vertices(_loops_from(coarse[lining], coarse, 30)[:, None].astype(float))[:, 0]
        for lining in (patch == "mouth", np.char.startswith(patch, "eye"))
    )
    lips = mouth_loop[finer.quads].mean(axis=1) < LIP_BORDER
    materials = np.where(np.repeat(patch == "mouth", 4), "Mouth", np.where(lips, "Lips", "Skin"))
    packed = np.concatenate([_fitted(island, ATLAS[name]) for name, island in islands.items()])
    padding = np.zeros((len(points) - len(used), 3))
    landmarks = {name: int(np.searchsorted(used, vertex)) for name, vertex in landmarks.items()}
    surface = Surface(finer.of_vertices(points), triangulated(finer.quads))
    closed = _left_lips_closed(surface, landmarks)
    symmetric = np.where(closed[:, :1] > closed[mirror, :1], closed, closed[mirror] * [-1, 1, 1])
    symmetric[mirror == np.arange(len(mirror)), 0] = 0.0
    return Skin(
        Piece(symmetric, finer.quads, finer.of_corners(packed), materials),
        {
            name: finer.of_vertices(np.concatenate([offsets[used], padding]))
            for name, offsets in human.shapes().items()
        },
        landmarks,
        mirror,
        mouth_loop,
        eye_loop,
    )


def _patches(human: MakeHuman, nose_tip: int) -> dict[str, Mask]:
    """Return the head's faces, by the UV island that they are in."""
    quads, uv_quads = human.quads("body"), human.uv_quads("body")
    island = Surface(human.uvs, triangulated(uv_quads)).islands()[uv_quads[:, 0]]
    patches = {}
    for label in np.unique(island):
        corners = quads[island == label]
        x, _, z = human.points[corners].mean(axis=(0, 1))
        if nose_tip in corners:
            patches["head"] = island == label
        elif z > -100:
            patches["mouth" if abs(x) < 1 else "eye.L" if x > 0 else "eye.R"] = island == label
    return patches


def _left_lips_closed(surface: Surface, landmarks: dict[str, int]) -> Floats:
    """Close the source's slightly parted lips, since MPEG-4's neutral face has them touching."""
    upper, lower = (
        surface.path([landmarks[name] for name in lip])
        for lip in (("2.2", "2.6", "2.4"), ("2.3", "2.8", "2.4"))
    )
    x = np.abs(surface.points[:, 0])
    heights = [np.interp(x, *surface.points[lip][:, ::2].T) for lip in (upper, lower)]
    closing = heights[0] - heights[1] + 0.5 * smoothstep(25, 22, x)
    to_upper, to_lower = (np.minimum(surface.distance(lip), 99) for lip in (upper, lower))
    side = (to_upper - to_lower) / (to_upper + to_lower + 0.5)
    pull = np.clip(2 * side, -1, 1) * smoothstep(14, 2, np.minimum(to_upper, to_lower))
    return surface.points + (0.5 * closing * pull)[:, None] * [0, 0, 1]


def _loops_from(seeds: Ints, quads: Ints, limit: int) -> Ints:
    loop = np.full(quads.max() + 1, limit)
    loop[seeds] = 0
    for step in range(1, limit):
        reached = quads[(loop[quads] < step).any(axis=1)]
        loop[reached] = np.minimum(loop[reached], step)
    return loop


def _round_the_neck(points: Floats) -> Floats:
    return np.arctan2(points[..., 0], _NECK_AXIS[1] - points[..., 1])


def _unrolled(points: Floats, quads: Ints, rings: Ints) -> Floats:
    angle = _round_the_neck(points[quads])
    middle = _round_the_neck(points[quads].mean(axis=1))[:, None]
    angle = middle + (angle - middle + np.pi) % (2 * np.pi) - np.pi
    return np.stack([angle, -rings[quads]], axis=-1)


def _capped(points: Floats, rim: Ints) -> tuple[Floats, Ints]:
    """Make the rim a flat oval and close it. Two close loops keep the edge crisp."""
    rim = rim[np.argsort(_round_the_neck(points[rim]))]
    points = points.copy()
    turn = _round_the_neck(points[rim])
    waves = np.column_stack([turn * 0 + 1, np.cos(turn), np.sin(turn), np.cos(2 * turn)])
    points[rim] = waves @ np.linalg.lstsq(waves, points[rim], rcond=None)[0]
    points[rim, 2] = np.polyval(np.polyfit(points[rim, 1], points[rim, 2], 1), points[rim, 1])
    edge = points[rim] - [0, 0, 4]
    centre = edge.mean(axis=0)
    loops = [centre + (edge - centre) * shrink for shrink in (0.985, 0.95, 0.5)]
    index = np.vstack([rim, len(points) + np.arange(3 * len(rim)).reshape(3, -1)])
    cap = [grid_quads(np.column_stack([index, index[:, 0]])), fan_quads(index[-1], index.max() + 1)]
    return np.vstack([points, *loops, centre]), np.concatenate(cap)[:, ::-1]


def _fitted(uvs: Floats, box: tuple[float, float, float, float]) -> Floats:
    low, high = uvs.min(axis=(0, 1)), uvs.max(axis=(0, 1))
    return box[:2] + (uvs - low) / (high - low) * np.subtract(box[2:], box[:2])
