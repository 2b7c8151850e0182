"""Eyebrows and lashes, as single hairs that need no transparency."""

import numpy as np

from addon.maths import Floats, lengths, normalised, smoothstep

from .piece import Piece, joined, ribbons
from .skin import Skin

LASH_LOOP = 3.3  # Lashes grow this many edge loops from the socket's lining.
# Seen from the front, the left brow has an X, a height and a half-thickness at each point.
_BROW = np.array(
    [
        [10.5, 14, 20, 28, 36, 42, 47, 51, 54],
        [16.4, 17.1, 18.3, 19.5, 20.0, 19.4, 17.6, 15.3, 12.9],
        [1.3, 2.8, 3.1, 2.9, 2.7, 2.3, 1.7, 1.1, 0.4],
    ]
)


def brow_cover(points: Floats) -> Floats:
    """Return 1 on the skin under a brow, fading to 0 around it."""
    x = np.abs(points[:, 0])
    middle, half = (np.interp(x, _BROW[0], row) for row in _BROW[1:])
    ends = smoothstep(9, 21, x) * smoothstep(55, 49, x) * (points[:, 1] < 20)
    return smoothstep(half + 1.0, half - 1.4, np.abs(points[:, 2] - middle)) * ends


def build(skin: Skin, eye_centre: Floats) -> Piece:
    random = np.random.default_rng(7)
    lashes = [_lashes(skin, eye_centre, upper, random) for upper in (True, False)]
    return joined([_brow(skin, random), *lashes]).with_mirror_image()


def _brow(skin: Skin, random: np.random.Generator, count: int = 330) -> Piece:
    x = np.interp(random.random(count), [0, 0.04, 0.8, 1], [10.5, 14, 41, 51])
    middle, half = (np.interp(x, _BROW[0], row) for row in _BROW[1:])
    across = random.uniform(-1, 1, count)
    # Hairs stand up at the inner end, then lie along the brow and close in on its middle.
    angle = np.radians(np.interp(x, [10, 15, 22, 36, 44, 52], [85, 55, 24, 6, -22, -42]))
    angle += random.normal(0, 0.1, count) - 0.3 * across * smoothstep(13, 22, x)
    length = random.uniform(3, 5, count) * np.interp(x, [10, 20, 42, 52], [0.7, 1, 1, 0.6])
    flat = [np.column_stack([x, middle + across * half * 0.9 - 0.4 * length * np.sin(angle)])]
    for bend in (0.12, -0.18):
        heading = np.column_stack([np.cos(angle + bend), np.sin(angle + bend)])
        flat.append(flat[-1] + heading * length[:, None] / 2)
    spines, normals = zip(*(_on_forehead(skin, places) for places in flat), strict=True)
    lifted = np.stack(spines, 1) + np.stack(normals, 1) * np.array([0.15, 0.5, 0.6])[:, None]
    sideways = normalised(np.cross(spines[2] - spines[0], normals[1]))
    return ribbons(lifted, sideways * 0.13, "Brows")


def _on_forehead(skin: Skin, places: Floats) -> tuple[Floats, Floats]:
    """Return the skin's points and normals straight behind (X, Z) places."""
    surface = skin.piece.surface()
    outer = (skin.eye_loop > 5) & (surface.points[:, 1] < 20) & (surface.normals[:, 1] < -0.1)
    points, normals = surface.points[outer], surface.normals[outer]
    apart = lengths(places[:, None] - points[:, ::2])
    nearest = np.argsort(apart, axis=1)[:, :4]
    share = 1 / (np.take_along_axis(apart, nearest, axis=1)[..., None] ** 2 + 0.01)
    base = (points[nearest] * share).sum(axis=1) / share.sum(axis=1)
    normal = normalised((normals[nearest] * share).sum(axis=1))
    y = base[:, 1] - ((places - base[:, ::2]) * normal[:, ::2]).sum(axis=1) / normal[:, 1]
    return np.column_stack([places[:, 0], y, places[:, 1]]), normal


def _lashes(skin: Skin, centre: Floats, upper: bool, random: np.random.Generator) -> Piece:
    points = skin.piece.points
    rim = points[(np.abs(skin.eye_loop - round(LASH_LOOP)) < 0.1) & (points[:, 0] > 0)]
    rim = rim[np.argsort(rim[:, 0])]
    above = rim[:, 2] > np.interp(rim[:, 0], rim[[0, -1], 0], rim[[0, -1], 2])
    lid = rim[above == upper]
    count, rise = (96, 1.0) if upper else (34, -1.0)
    along = np.linspace(0.16 if upper else 0.3, 0.98, count) + random.normal(0, 0.004, count)
    x = lid[0, 0] + along * (lid[-1, 0] - lid[0, 0])
    roots = np.column_stack([np.interp(x, lid[:, 0], column) for column in lid.T])
    outward = normalised((roots - centre) * [0.8, 1, 0])
    outward[:, 0] += 0.2 * along + random.normal(0, 0.09, count)
    length = np.interp(along, [0.1, 0.45, 0.8, 1], [3, 6, 7, 5.5]) * (1.0 if upper else 0.48)
    length *= random.uniform(0.8, 1.1, count)
    spine = [roots]
    for slope in (-0.15, 0.25, 0.9) if upper else (0.3, 0.6, 1.0):
        curl = rise * (slope + random.normal(0, 0.08, count))
        heading = normalised(outward + curl[:, None] * [0, 0, 1])
        spine.append(spine[-1] + heading * length[:, None] / 3)
    sideways = normalised(np.cross(outward, [0, 0, 1]))
    return ribbons(np.stack(spine, axis=1), sideways * (0.24 if upper else 0.08), "Lashes")
