"""The built-in head. Its skin is also the template that other heads take their shapes from.

Face space, in which all rigging is done, is this head's: millimetres, +X to the character's
left, -Y forward, +Z up, and the origin midway between the centres of the eyeballs.
"""

import json
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ...errors import MienError
from ...maths import Floats, Ints
from ...resources import BUILT
from ..geometry.surface import Surface, triangulated

STEPS_PER_MM = 200  # Shapes are stored as whole numbers of these steps.
# The hinge lies behind the joint, which slides forward as it opens.
JAW_HINGE = np.array([0.0, 74.0, -46.0])


@dataclass(frozen=True)
class TemplateShape:
    """One shape of the template: offsets of its skin, and how the jaw bone moves with it."""

    skin: Floats
    jaw: Floats  # This 4 x 3 matrix takes a point (x, y, z, 1) on the jaw to its offset.

    def __add__(self, other: "TemplateShape") -> "TemplateShape":
        return TemplateShape(self.skin + other.skin, self.jaw + other.jaw)

    def __mul__(self, factor: float) -> "TemplateShape":
        return TemplateShape(self.skin * factor, self.jaw * factor)

    def of_jaw(self, points: Floats) -> Floats:
        return points @ self.jaw[:3] + self.jaw[3]


@dataclass(frozen=True)
class Template:
    surface: Surface
    landmarks: dict[str, int]
    mirror: Ints
    eye_centre: Floats  # This is the left eye's.
    shape_names: list[str]

    def shape(self, name: str) -> TemplateShape:
        number = self.shape_names.index(name)
        stored = built_arrays()
        return TemplateShape(stored["shapes"][number] / STEPS_PER_MM, stored["jaw_motions"][number])

    def mirrored(self, motion: TemplateShape) -> TemplateShape:
        flip = np.array([-1.0, 1.0, 1.0])
        return TemplateShape(
            motion.skin[self.mirror] * flip, motion.jaw * flip * [[-1], [1], [1], [1]]
        )

    def position(self, landmark: str) -> Floats:
        return self.surface.points[self.landmarks[landmark]]


@cache
def built_arrays() -> dict[str, NDArray]:
    path = BUILT / "head.npz"
    if not path.exists():
        raise MienError("the built-in head is missing; run `python -m tools.head.build`", path)
    with np.load(path) as stored:
        return dict(stored)


@cache
def template() -> Template:
    stored = built_arrays()
    size = int(stored["skin_size"])
    quads = stored["face_quads"][stored["face_quads"].max(axis=1) < size]
    triangles = triangulated(quads)
    return Template(
        Surface(stored["face_points"][:size].astype(float), triangles),
        json.loads(str(stored["landmarks"])),
        stored["mirror"],
        stored["eye_centre"],
        stored["shape_names"].tolist(),
    )
