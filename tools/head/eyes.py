"""Eyeballs, with the pupil and iris as loops of their own, and their texture."""

from dataclasses import replace

import numpy as np
from PIL import Image

from addon.maths import Floats, smoothstep

from .paint import colour, noise, over, picture, texel_uvs
from .piece import Piece, lofted

RADIUS = 14.9
_IRIS, _PUPIL = 5.9, 2.1
_CORNEA_BULGE = 0.45


def build(centre: Floats) -> Piece:
    front = np.arcsin(np.array([1.0, _PUPIL, 3.3, 4.6, _IRIS, 7.2]) / RADIUS)
    latitude = np.concatenate([front, np.radians([37, 47, 58, 70, 85, 105, 130, 158])])[:, None]
    turn = np.linspace(0, 2 * np.pi, 28, endpoint=False)
    across = RADIUS * np.sin(latitude)
    bulge = _CORNEA_BULGE * smoothstep(0.55, 0.0, latitude)
    x, z = across * np.cos(turn), across * np.sin(turn)
    y = np.broadcast_to(-(RADIUS + bulge) * np.cos(latitude), x.shape)
    ball = lofted(np.stack([x, y, z], -1), 0.5 + np.stack([x, z], -1) / (2 * RADIUS), "Sclera")
    middles = ball.points[ball.quads].mean(axis=1)
    off_axis = np.where(middles[:, 1] < 0, np.hypot(middles[:, 0], middles[:, 2]), np.inf)
    materials = np.select([off_axis < _PUPIL, off_axis < _IRIS], ["Pupil", "Iris"], "Sclera")
    return replace(ball, points=ball.points + centre, materials=materials).with_mirror_image()


def texture() -> Image.Image:
    x, z = ((axis - 0.5) * 2 * RADIUS for axis in texel_uvs(512, 512))
    radius, turn = np.hypot(x, z), np.arctan2(z, x) / (2 * np.pi)
    fibres = noise(np.stack([turn * 128, radius * 0.7], -1), 1)
    patches = noise(np.stack([x, z], -1) * 0.9, 2)
    iris = over(colour("#68745a"), "#84643c", smoothstep(4.2, 2.4, radius + 0.5 * patches))
    iris *= (1 + 0.28 * fibres + 0.1 * patches)[..., None]
    iris = over(iris, "#20261f", 0.9 * smoothstep(4.8, _IRIS, radius))
    iris = over(iris, "#060505", smoothstep(_PUPIL + 0.15, _PUPIL - 0.1, radius))
    white = over(colour("#f4efea"), "#dcaaa2", smoothstep(8.5, 15, radius + patches) * 0.75)
    edge = smoothstep(_IRIS - 0.15, _IRIS + 0.35, radius)[..., None]
    # The upper lid's shadow is painted, because Workbench and game engines cast none so small.
    shade = 1 - 0.3 * smoothstep(0.5, 5.5, z)
    return picture((iris + (white - iris) * edge) * shade[..., None])
