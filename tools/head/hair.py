"""Hair drawn back into a bun: a shell over the scalp that shares the skin's texture."""

import numpy as np
from PIL import Image

from addon.maths import Floats, lengths, normalised, smoothstep

from .paint import colour, noise, over, picture, texel_uvs
from .piece import Piece, joined, lofted
from .skin import ATLAS, Skin

_BUN = np.array([0.0, 170.0, 52.0])
_BUN_AXIS = normalised(np.array([0.0, 1.0, 0.3]))
_SKULL_AXIS_Y = 65.0
# The hairline has a height at each of these degrees round the head from the front.
_HAIRLINE = np.array(
    [
        [0, 14, 28, 40, 50, 57, 66, 73, 79, 84, 92, 103, 114, 124, 140, 180],
        [68, 67, 62, 53, 41, 29, 14, -4, -10, 6, 13, 8, -12, -36, -52, -58],
    ]
)


def _bearing(points: Floats) -> Floats:
    return np.degrees(np.arctan2(np.abs(points[:, 0]), _SKULL_AXIS_Y - points[:, 1]))


def depth(points: Floats) -> Floats:
    """Return about how far inside the hairline each point of the skin is; negative outside."""
    degrees = np.arange(181.0)
    line = np.convolve(np.pad(np.interp(degrees, *_HAIRLINE), 3, "edge"), np.ones(7) / 7, "valid")
    steepness = np.hypot(1, np.gradient(line) / 1.3)
    bearing = _bearing(points)
    inside: Floats = (points[:, 2] - np.interp(bearing, degrees, line)) / np.interp(
        bearing, degrees, steepness
    )
    ear = smoothstep(73, 76, np.abs(points[:, 0])) * smoothstep(9, 5, points[:, 2])
    return inside - np.where(points[:, 1] < 95, 30 * ear, 0.0)


def _flow(points: Floats) -> Floats:
    """Return which lock of hair a point is in, and how far it is from the bun."""
    offset = points - _BUN
    up = offset @ np.cross([1.0, 0, 0], _BUN_AXIS)
    # Locks leave the parting sideways before they turn back.
    parting = points[:, 0] - 14
    sweep = np.tanh(parting / 7) * 0.1 * smoothstep(110, -30, points[:, 1])
    sweep *= smoothstep(-10, 90, points[:, 2])
    return np.column_stack([np.arctan2(offset[:, 0], up + 25) + sweep, lengths(offset)])


def _streaks(flow: Floats) -> Floats:
    return noise(flow * [230, 0.035], 3) * 0.6 + noise(flow * [46, 0.014], 4) * 0.3


def _shade(streaks: Floats) -> Floats:
    return over(colour("#2c1b13"), "#6c4830", 0.42 + 0.6 * streaks)


def paint_bun(image: Image.Image) -> None:
    left, bottom, right, top = np.round(ATLAS["bun"] * np.tile(image.size, 2)).astype(int)
    flow = np.stack(texel_uvs(right - left, top - bottom), axis=-1) * [0.9, 90]
    image.paste(picture(_shade(_streaks(flow))), (left, image.height - top))


def painted(below: Floats, points: Floats) -> Floats:
    """Return the skin's colours with hair laid over them."""
    streaks = _streaks(_flow(points))
    parting = np.exp(-(((points[:, 0] - 14) / 0.8) ** 2)) * smoothstep(75, 20, points[:, 1])
    hair = over(_shade(streaks), "#a87e66", 0.6 * parting)
    cover = smoothstep(-6, 4, depth(points) + 4 * streaks)
    return below + (hair - below) * cover[:, None]


def build(skin: Skin) -> Piece:
    surface = skin.piece.surface()
    inside = np.where(np.minimum(skin.mouth_loop, skin.eye_loop) > 8, depth(surface.points), -99)
    inside = surface.smoothed(inside, 2)
    volume = 4.5 + 6 * smoothstep(0, 70, surface.points[:, 2])
    volume += 1.1 * noise(_flow(surface.points) * [11, 0.008], 5)
    volume *= 1 - 0.4 * np.exp(-(((surface.points[:, 0] - 14) / 7) ** 2)) * smoothstep(
        90, 30, surface.points[:, 1]
    )
    # The shell's edge lies under the skin, so the two meet along a smooth line.
    thickness = volume * np.sqrt(smoothstep(0, 34, inside)) - 0.6
    points = surface.points + normalised(surface.smoothed(surface.normals, 3)) * thickness[:, None]
    scalp = inside[skin.piece.quads].max(axis=1) > 0
    used, quads = np.unique(skin.piece.quads[scalp], return_inverse=True)
    materials = np.full(scalp.sum(), "Hair")
    shell = Piece(points[used], quads.reshape(-1, 4), skin.piece.uvs[scalp], materials)
    return joined([shell, _bun(shell)])


def _bun(shell: Piece) -> Piece:
    latitude = np.linspace(0.12, np.pi - 0.3, 14)[:, None]
    turn = np.linspace(0, 2 * np.pi, 48, endpoint=False) + 0.9 * latitude
    radius = 35 * np.sin(latitude) * (1 + 0.05 * np.abs(np.sin(3 * (turn - 1.8 * latitude))))
    along = 26 * np.cos(latitude) - 7 * smoothstep(0.6, 0, latitude)
    up = np.cross([1.0, 0, 0], _BUN_AXIS)
    rings = (
        _BUN
        + (radius * np.cos(turn))[..., None] * [1.0, 0, 0]
        + (radius * np.sin(turn))[..., None] * up
        + along[..., None] * _BUN_AXIS
    )
    left, bottom, right, top = ATLAS["bun"]
    # The streaks run there and back, so that the texture has no seam.
    u = left + (right - left) * np.abs(np.linspace(-0.98, 0.98, 48, endpoint=False))
    v = bottom + (top - bottom) * (0.05 + 0.9 * latitude / np.pi)
    return lofted(rings, np.stack(np.broadcast_arrays(u, v), axis=-1), "Hair")
