"""Teeth, gums and tongue, and the texture that darkens them towards the throat."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from addon.maths import Floats, lengths, normalised, smoothstep

from .paint import colour, picture, texel_uvs
from .piece import Piece, joined, lofted

_UP = np.array([0.0, 0.0, 1.0])
_FRONT, _DEPTH = -24.0, 70.0  # The texture's V covers this stretch of Y.
# The texture has a band for each material; U runs across a band from light to shaded.
_BANDS = {
    "Teeth": ("#fffcf3", "#d8c4a6"),
    "Gums": ("#cf7d7c", "#a64e53"),
    "Tongue": ("#cd7476", "#a04a52"),
}


@dataclass(frozen=True)
class _Jaw:
    """A dental arch: half an ellipse through the middles of the teeth."""

    front: float
    half_width: float
    bite: float
    rootward: float  # This is +1 for the upper jaw.
    teeth: list[tuple[float, float, float]]  # Each tooth has a width, a height and a thickness.

    def place(self, along: Floats) -> tuple[Floats, Floats, Floats]:
        """Return points on the biting edge at these arc lengths, with tangents and normals."""
        angle = np.linspace(-1.7, 1.7, 401)
        back = 42 * (1 - np.cos(angle))
        curve = np.column_stack(
            [self.half_width * np.sin(angle), self.front + back, self.bite + 0.11 * back]
        )
        arc = np.concatenate([[0], np.cumsum(lengths(np.diff(curve, axis=0)))])
        nearest = np.searchsorted(arc - arc[200], along)
        tangent = normalised(np.gradient(curve, axis=0))[nearest]
        return curve[nearest], tangent, normalised(np.cross(tangent, _UP))


_UPPER = _Jaw(
    -21.4, 27.5, -65.6, 1.0,
    [(8.4, 10.4, 4.6), (6.6, 9.3, 4.4), (7.2, 10.2, 6), (6.6, 8.6, 8), (6.4, 8, 8.4),
     (9.6, 7.4, 10), (9, 7, 10)],
)  # fmt: skip
_LOWER = _Jaw(
    -18.6, 25.5, -64.2, -1.0,
    [(5.3, 9, 4), (5.7, 9, 4.2), (6.5, 9.8, 5.6), (6.6, 8.4, 7), (6.8, 8, 7.6),
     (10.4, 7.4, 9.6), (10, 7, 9.6)],
)  # fmt: skip


def build() -> Piece:
    parts = [part for jaw in (_UPPER, _LOWER) for part in (_teeth(jaw), _gum(jaw))]
    return joined([*parts, _tongue()])


def texture() -> Image.Image:
    u, v = texel_uvs(192, 128)
    band, across = np.divmod(u * len(_BANDS), 1)
    light, shaded = np.array([[colour(code) for code in pair] for pair in _BANDS.values()])[
        band.astype(int)
    ].transpose(2, 0, 1, 3)
    darkness = 1 - 0.88 * smoothstep(0.08, 0.75, v)
    return picture((light + (shaded - light) * across[..., None] ** 2) * darkness[..., None])


def _solid(rings: Floats, shade: Floats, material: str) -> Piece:
    u = (list(_BANDS).index(material) + 0.05 + 0.9 * shade) / len(_BANDS)
    v = np.clip((rings[..., 1] - _FRONT) / _DEPTH, 0.02, 0.98)
    return lofted(rings, np.stack([np.broadcast_to(u, v.shape), v], axis=-1), material)


def _rounded_square(count: int, power: float) -> tuple[Floats, Floats]:
    turn = np.linspace(0, 2 * np.pi, count, endpoint=False)
    a, b = (np.sign(wave) * np.abs(wave.round(9)) ** power for wave in (np.cos(turn), np.sin(turn)))
    return a, b


def _teeth(jaw: _Jaw) -> Piece:
    widths = np.array([tooth[0] for tooth in jaw.teeth])
    places = zip(*jaw.place(np.cumsum(widths) - widths / 2), strict=True)
    rise = np.array([0.0, 0.05, 0.2, 0.5, 0.8, 1.15])[:, None]
    side, face = _rounded_square(12, 0.6)
    teeth = []
    for number, (edge, tangent, normal) in enumerate(places):
        width, height, thickness = jaw.teeth[number]
        # Incisors end in a blade, canines in a blunt point, and the rest in a table.
        tip_width, tip_depth = (
            (0.84, 0.22) if number < 2 else (0.45, 0.3) if number == 2 else (0.7, 0.7)
        )
        wide = np.array([tip_width, (tip_width + 1.1) / 2.05, 1.03, 1.02, 0.88, 0.7])[:, None]
        deep = np.array([tip_depth, tip_depth + 0.16, tip_depth / 2 + 0.55, 0.95, 1, 0.9])[:, None]
        short = 0.6 if number == 1 and jaw is _UPPER else 0.0
        rings = (
            edge
            + (wide * side * width / 2)[..., None] * tangent
            + (deep * face * thickness / 2)[..., None] * normal
            + (jaw.rootward * (rise * height + short))[..., None] * _UP
        )
        teeth.append(_solid(rings, np.maximum(0.7 * rise, 0.7 * side**6).clip(0, 1), "Teeth"))
    return joined(teeth).with_mirror_image()


def _gum(jaw: _Jaw) -> Piece:
    widths, heights, thicknesses = np.array(jaw.teeth).T
    gaps = np.concatenate([[0], np.cumsum(widths)])
    count = np.linspace(-len(widths), len(widths), 8 * len(widths) + 1)
    along = np.sign(count) * np.interp(np.abs(count), np.arange(len(gaps)), gaps)
    height, thickness = (
        np.interp(np.abs(along), gaps[1:] - widths / 2, values)[:, None]
        for values in (heights, thicknesses)
    )
    # The gum comes down to a point between each two teeth.
    margin = height - 3.0 * (1 - np.abs(np.sin(np.pi * count))[:, None] ** 0.7)
    out = np.array([0.0, 0.8, 1.15, 1.25, 0.8, -1.5, -2.2, -1.1]) * thickness / 2
    rise = np.array([-1.0, -0.4, 1.2, 4, 8, 8, 4, 0]) + np.where(
        [1, 1, 1, 0, 0, 0, 0, 1], margin, height
    )
    edge, _, normal = (vectors[:, None] for vectors in jaw.place(along))
    rings = edge + out[..., None] * normal + jaw.rootward * rise[..., None] * _UP
    return _solid(rings, np.array([0.5, 0.2, 0.1, 0.6, 1, 1, 0.8, 0.5]), "Gums")


def _tongue() -> Piece:
    back = np.array([0, 0.8, 2.5, 5, 9, 14, 20, 27, 35, 43, 50, 55, 57.0])[:, None]
    half_width = np.interp(back, [0, 0.8, 2.5, 5, 14, 35, 50, 57], [3, 6, 9, 12, 17, 20, 18, 10])
    half_depth = np.interp(back, [0, 0.8, 2.5, 9, 27, 50, 57], [0.8, 1.9, 3, 4.6, 8, 9, 4])
    middle = np.interp(back, [0, 14, 35, 57], [-68.5, -69, -70, -76])
    side, top = _rounded_square(20, 0.85)
    groove = np.exp(-((side / 0.22) ** 2)) * (top > 0) * smoothstep(2, 12, back)
    z = middle + half_depth * top - 0.9 * groove
    rings = np.stack([half_width * side, np.broadcast_to(back - 14.5, z.shape), z], axis=-1)
    return _solid(rings, np.maximum(0.75 * groove, smoothstep(0.4, -0.6, top)), "Tongue")
