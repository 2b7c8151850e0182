"""Turns a head's labels into what the probe should see in any view of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from addon.maths import Floats, Ints, lengths, normalised, transformed
from addon.model.feature_points import OPENINGS
from addon.rigging.geometry import views
from addon.rigging.geometry.surface import Surface, welded
from addon.rotations import about_axis
from addon.vision.face_probe import AREAS, POINTS

from . import heads

SIZE, _FINE = 360, 3  # Labels are pixels of a view of this size, and are drawn so much finer.
SKIN, HAIR, BEARD, GLASSES, HAT = range(5)
_SPREAD = 0.09  # A point is a Gaussian of this many face sizes.
_LIP_LINE = 0.035


def margin(points: list, taper: float) -> Floats:
    """Return a line through three points, bent by the taper, or straight through more."""
    given, along = np.array(points, float), np.linspace(0, 1, 41)[:, None]
    if len(given) > 3:
        return given
    bulge = (4 * along * (1 - along)) ** taper * (given[1] - (given[0] + given[2]) / 2)
    return given[0] + along * (given[2] - given[0]) + bulge


def outline(opening: dict) -> Floats:
    upper, lower = (margin(opening[side], opening["taper"]) for side in ("upper", "lower"))
    return np.vstack([upper, lower[::-1]])


def camera_of(label: dict) -> Floats:
    axes = about_axis(2, np.radians([label["view"]["yaw"]]))[0].T
    return views.camera_at(np.array(label["view"]["centre"]), axes, label["view"]["width"])


@dataclass
class Subject:
    """A head in the space of its labelled view. Each triangle is skin, hair, glasses and so on."""

    surface: Surface
    looks: views.Appearance
    label: dict
    kinds: Ints

    @classmethod
    def shared(cls, name: str) -> "Subject":
        (geometry, looks), label = heads.arrays(name), heads.HEADS[name]
        camera = camera_of(label) if "view" in label else np.eye(4)
        whole, welded_as = welded(geometry.points, geometry.triangles, geometry.owners)
        surface = Surface(transformed(camera, whole.points), welded_as[geometry.triangles])
        subject = cls(surface, looks, label, np.zeros(len(geometry.triangles), int))
        pieces = whole.islands()[surface.triangles[:, 0]]
        for across, down in label.get("hair", ()):
            subject.kinds[pieces == pieces[subject.front.triangles[down, across]]] = HAIR
        return subject

    @cached_property
    def front(self) -> views.View:
        return views.view(self.surface, self.looks, np.eye(4), SIZE)

    @cached_property
    def depths(self) -> Floats:
        return np.nan_to_num(self.front.places[..., 1], nan=np.inf)

    def place(self, pixel: Floats) -> Floats:
        """Return what a label lies on. One that is outside the view takes the nearest depth."""
        seen = np.argwhere(self.front.triangles >= 0)
        depth = self.depths[tuple(seen[lengths(seen[:, ::-1] - np.array(pixel, float)).argmin()])]
        return np.array([pixel[0] / SIZE - 0.5, depth, 0.5 - pixel[1] / SIZE])

    @cached_property
    def middles(self) -> Floats:
        """The places of the right eye, the left eye and the mouth."""
        if "middles" in self.label:
            return np.array([*map(self.place, self.label["middles"])])
        found = []
        for opening in (self.label[name] for name in ("eye.R", "eye.L", "mouth")):
            ends = np.array([opening[side][len(opening[side]) // 2] for side in ("upper", "lower")])
            # A hole's middle is as deep as its edges.
            depth = np.mean([self.place(end)[1] for end in ends + [[0, -3], [0, 3]]])
            found.append(self.place(ends.mean(axis=0)) * [1, 0, 1] + [0, depth, 0])
        return np.array(found)

    @cached_property
    def size(self) -> float:
        right, left, mouth = self.middles[:, ::2]
        return float(lengths(left - right) + lengths((left + right) / 2 - mouth)) / 2

    @cached_property
    def axes(self) -> Floats:
        """The face's left, back and up."""
        left = normalised(self.middles[1] - self.middles[0])
        back = normalised(np.cross([0, 0, 1], left))
        return np.array([left, back, np.cross(left, back)])

    @cached_property
    def _points(self) -> dict[str, Floats]:
        """Each kind of point has its places, with the depth of whatever shows there."""
        label = self.label
        pixels = {
            "eye_middle": (self.middles[:2, ::2] * [1, -1] + 0.5) * SIZE,
            "mouth_middle": (self.middles[2:, ::2] * [1, -1] + 0.5) * SIZE,
            "mouth_corner": [label["mouth"]["upper"][at] for at in (0, -1)],
            "nose_tip": [label["nose"]],
            "chin": [np.subtract(label["chin"], [0, 0.08 * self.size * SIZE])],
            "brow_middle": [label[f"brow.{side}"]["line"][1] for side in "RL"],
        }
        return {name: np.array([*map(self.place, pixels[name])]) for name in POINTS}

    @cached_property
    def _masks(self) -> dict[str, NDArray]:
        canvases = {
            name: Image.new("1", (SIZE * _FINE,) * 2) for name in ("eye", "iris", "mouth", "brow")
        }
        pens = {name: ImageDraw.Draw(canvas) for name, canvas in canvases.items()}
        thin = round(_LIP_LINE * self.size * SIZE * _FINE)
        for name in OPENINGS:
            edge = (_FINE * outline(self.label[name])).ravel().tolist()
            pens[name.partition(".")[0]].polygon(edge, 1)
            pens[name.partition(".")[0]].line(
                edge, 1, thin // (1 if name == "mouth" else 2), "curve"
            )
        for side in "RL":
            if iris := self.label.get(f"iris.{side}"):
                pens["iris"].circle([_FINE * at for at in iris[:2]], _FINE * iris[2], 1)
            if thickness := (brow := self.label[f"brow.{side}"])["thickness"]:
                line, half = margin(brow["line"], 1), np.array([0, thickness / 2])
                pens["brow"].polygon(
                    (_FINE * np.vstack([line - half, line[::-1] + half])).ravel().tolist(), 1
                )
        masks = {name: np.array(canvas) for name, canvas in canvases.items()}
        return masks | {"iris": masks["iris"] & masks["eye"]}

    def truth(self, places: Floats, kinds: Ints, least_spread: float) -> NDArray:
        """Return each area and point at these places. What is unknown is -1."""
        maps = np.zeros((*kinds.shape, len(AREAS) + len(POINTS)), np.float32)
        if "view" not in self.label:
            return maps
        places = np.nan_to_num(places, nan=1e3)
        pixels = np.clip((places[..., ::2] * [1, -1] + 0.5) * SIZE, 0, SIZE - 0.01)
        at = tuple(np.moveaxis(pixels.astype(int), -1, 0)[::-1])
        is_front = (places[..., 1] < self.depths[at] + 0.35 * self.size) & (kinds != HAT)
        is_front &= places[..., 1] > self.depths[at] - 0.8 * self.size
        is_front &= (np.abs(places[..., ::2]) < 0.7).all(axis=-1)
        fine = tuple(np.moveaxis((pixels * _FINE).astype(int), -1, 0)[::-1])
        areas = {
            name: mask[fine] & is_front & (kinds != GLASSES) for name, mask in self._masks.items()
        }
        middle = (self.middles[0] + self.middles[1]) * 0.3 + self.middles[2] * 0.4
        areas["face"] = is_front & (lengths((places - middle)[..., ::2]) < self.size)
        areas |= {"hair": kinds == HAIR, "beard": kinds == BEARD, "glasses": kinds == GLASSES}
        for index, name in enumerate(AREAS):
            maps[..., index] = areas[name]
        if self.label.get("hair", True):  # Not all of its hair is known.
            is_known = areas["hair"] | areas["eye"] | (kinds > HAIR) | (places[..., 0] > 99)
            maps[..., AREAS.index("hair")][~is_known] = -1
        if "hair" not in self.label:
            maps[..., AREAS.index("beard")][~areas["beard"] & areas["face"]] = -1
        spread = max(_SPREAD * self.size, least_spread)
        for index, points in enumerate(self._points.values(), len(AREAS)):
            gaps = lengths((places[..., None, :] - points) * [1, 0.3, 1]).min(axis=-1)
            maps[..., index] = np.exp(-0.5 * np.minimum(gaps / spread, 9) ** 2) * is_front
        return maps
