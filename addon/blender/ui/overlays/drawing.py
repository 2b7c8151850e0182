"""Lines, shapes and text in a viewport's own pixels, for the overlays."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import blf
import bpy
import bpy.utils.previews
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from numpy.typing import ArrayLike, NDArray

from ....maths import Floats
from ..context import ui_scale

Colour = tuple[float, float, float, float]
TEXT: Colour = (0.88, 0.88, 0.88, 1)
DIM: Colour = (0.62, 0.62, 0.62, 1)
GRID: Colour = (1, 1, 1, 0.16)
BACKGROUND: Colour = (0.08, 0.08, 0.09, 0.86)
ACCENT: Colour = (1, 0.6, 0.15, 1)
_TURN = np.linspace(0, 2 * np.pi, 49)
_CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)])


def _texture(path: Path) -> gpu.types.GPUTexture | None:
    if (pixels := _pixels(path)) is None:
        return None
    buffer = gpu.types.Buffer("FLOAT", pixels.size, pixels.ravel())  # type: ignore[arg-type]
    return gpu.types.GPUTexture(pixels.shape[1::-1], format="RGBA16F", data=buffer)


@lru_cache(maxsize=1)
def _pixels(path: Path) -> NDArray | None:
    """Load a picture as a preview, since nothing may be added to the file while it is drawn."""
    if not path.exists():
        return None
    previews = bpy.utils.previews.new()
    try:
        preview: Any = previews.load("", str(path), "IMAGE")
        shape = preview.image_size[1], preview.image_size[0], 4
        pixels = np.array(preview.image_pixels_float[:], np.float32).reshape(shape)
    finally:
        bpy.utils.previews.remove(previews)
    return pixels**2.2 if pixels.size else None  # The viewport expects linear light.


@contextmanager
def canvas(corner: ArrayLike, unit: float | None = None) -> Iterator["Canvas"]:
    gpu.state.blend_set("ALPHA")
    try:
        yield Canvas(np.array(corner, dtype=float), unit or ui_scale())
    finally:
        gpu.state.blend_set("NONE")


class Canvas:
    """Draws in coordinates that count from a corner, in units of so many pixels."""

    def __init__(self, corner: Floats, unit: float) -> None:
        self._corner, self._unit = corner, unit

    def line(self, points: ArrayLike, colour: Colour, width: float = 1.0) -> None:
        shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", width * self._unit)
        self._draw(shader, "LINE_STRIP", points, colour)

    def box(self, low: ArrayLike, high: ArrayLike, colour: Colour) -> None:
        (left, bottom), (right, top) = np.array([low, high])
        self._fill([(left, bottom), (right, bottom), (left, top), (right, top)], colour)

    def ring(self, centre: ArrayLike, radius: float, colour: Colour, width: float = 1.0) -> None:
        self.line(np.add(centre, _CIRCLE * radius), colour, width)

    def dot(self, centre: ArrayLike, radius: float, colour: Colour) -> None:
        zigzag = np.stack([_CIRCLE, 0 * _CIRCLE], axis=1).reshape(-1, 2)
        self._fill(np.add(centre, zigzag * radius), colour)
        self.ring(centre, radius, colour)  # The ring smooths the dot's edge.

    def text(
        self,
        place: ArrayLike,
        text: str,
        colour: Colour = TEXT,
        size: float = 11,
        along: float = 0.5,
    ) -> None:
        """Draw text. `place` is on its middle line, the fraction `along` of the way across."""
        blf.size(0, size * self._unit)
        x, y = self._corner + np.multiply(place, self._unit)
        blf.position(
            0, round(x - blf.dimensions(0, text)[0] * along), round(y - 0.36 * size * self._unit), 0
        )
        blf.color(0, *colour)
        blf.draw(0, text)
        gpu.state.blend_set("ALPHA")  # Drawing text switches blending off.

    def picture(self, corner: ArrayLike, side: float, path: Path) -> None:
        if texture := _texture(path):
            shader, square = gpu.shader.from_builtin("IMAGE"), [(0, 0), (1, 0), (0, 1), (1, 1)]
            pixels = self._corner + np.add(corner, np.multiply(square, side)) * self._unit
            shader.uniform_sampler("image", texture)
            batch_for_shader(
                shader, "TRI_STRIP", {"pos": pixels.tolist(), "texCoord": square}
            ).draw(shader)

    def _fill(self, strip: ArrayLike, colour: Colour) -> None:
        self._draw(gpu.shader.from_builtin("UNIFORM_COLOR"), "TRI_STRIP", strip, colour)

    def _draw(
        self,
        shader: gpu.types.GPUShader,
        kind: Literal["LINE_STRIP", "TRI_STRIP"],
        points: ArrayLike,
        colour: Colour,
    ) -> None:
        pixels = np.pad(self._corner + np.multiply(points, self._unit), ((0, 0), (0, 1)))
        shader.uniform_float("color", colour)
        batch_for_shader(shader, kind, {"pos": pixels.tolist()}).draw(shader)
