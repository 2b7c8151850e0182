"""Looks at a face from close up, for the outlines of its eyes and mouth and for what covers them.

All lengths are millimetres in face space, and a flat place is an X and a Z.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ...maths import Floats, Ints, Mask, lengths, sampled, transformed
from ...model import point_names as fp
from ...model.feature_points import OPENINGS
from ...vision import marking
from ...vision.face_probe import SIDE
from ..anatomy.fit import template_openings
from ..anatomy.template import template
from ..geometry.masks import patches
from .clues import Clues
from .looks import NEAR, Face, Look

CENTRE, PIXELS = np.array([0.0, 0.0, -45.0]), 220  # A picture of the face has a pixel to each mm.
STATIONS = np.array([0.0, 0.3, 0.5, 0.7, 1.0])  # A margin's landmarks lie at these of its width.
GUESSED = 0.4  # An opening that cannot be seen has this confidence.
_STEPS = np.arange(PIXELS) + 0.5 - PIXELS / 2
FLAT = np.stack(np.meshgrid(CENTRE[0] + _STEPS, CENTRE[2] - _STEPS), axis=-1)
_EYE_DEPTH = 12.0  # Face space begins this far behind the front of the eyes.
_FACE_WIDTH, _CLOSE_WIDTHS, _MARGIN = 230.0, (80.0, 155.0), 2.2
_CLOSE_SHARE, _MIRRORED, _MIN_CHANCE, _REACH = 0.7, 0.75, 0.2, 15.0
_LIP_LINE = 1.1  # The probe sees a band this far round the lips' line.
_LOPSIDED = 0.5  # Only half of a mouth has been seen if one side is this share of the other.
SHUT, _LIP_SEARCH, _ARC_SAMPLES = 3.5, 2.0, 21
_GLASSES = 0.3  # A rim is thinner than the probe sees, so it shares its chance with the skin.
_CHIN_UNDER = 5.0  # It marks the chin this far up, where there is something to see.
_BROWS = {"eye.L": fp.LEFT_BROW_MIDDLE, "eye.R": fp.RIGHT_BROW_MIDDLE}


class Outline(NamedTuple):
    pixels: Mask
    upper: Floats  # Each margin has a flat place at each of `STATIONS`.
    lower: Floats
    is_seen: bool = True
    iris: Mask = np.zeros((PIXELS, PIXELS), bool)

    @classmethod
    def around(cls, pixels: Mask, grown_by: float = 0.5) -> "Outline":
        columns = np.flatnonzero(pixels.any(axis=0))
        heights = np.where(pixels[:, columns], FLAT[:, columns, 1], np.nan)
        known = FLAT[0, columns, 0]
        x = np.interp(STATIONS, [0, 1], known[[0, -1]] + [-grown_by, grown_by])
        edges = np.nanmax(heights, axis=0) + grown_by, np.nanmin(heights, axis=0) - grown_by
        margins = np.array([np.interp(x, known, edge) for edge in edges])
        margins[:, [0, -1]] = margins[:, [0, -1]].mean(axis=0)
        return cls(pixels, np.column_stack([x, margins[0]]), np.column_stack([x, margins[1]]))

    @property
    def middle(self) -> Floats:
        return (self.upper[2] + self.lower[2]) / 2

    @property
    def height(self) -> float:
        return float((self.upper - self.lower)[:, 1].max())

    def named(self, opening: str) -> dict[str, Floats]:
        upper, lower = OPENINGS[opening].values()
        places = dict(zip([*upper, *lower], np.vstack([self.upper, self.lower]), strict=True))
        corners = {fp.RIGHT_MOUTH_CORNER: self.upper[0], fp.LEFT_MOUTH_CORNER: self.upper[-1]}
        return places | corners if opening == "mouth" else places


def pixel_of(place: Floats) -> tuple[int, int]:
    """Return the row and column of a flat place."""
    at = np.array([CENTRE[2] - place[1], place[0] - CENTRE[0]]) + PIXELS / 2
    row, column = np.clip(at, 0, PIXELS - 1).astype(int).tolist()
    return row, column


def at_places(picture: Floats, flat: Floats) -> Floats:
    """Read a picture of the face between its pixels."""
    return sampled(picture, (flat - CENTRE[::2]) * [1, -1] + PIXELS / 2)


def darkest_line(stations: Floats, shades_at: Callable[[Floats], Floats], reach: float) -> Floats:
    """Move a line's stations by up to `reach`, to the darkest arc, judged all along it."""
    x = stations[:, 0]
    along = np.linspace(x[0], x[-1], _ARC_SAMPLES)
    line = np.column_stack([along, np.interp(along, *stations.T)])
    return np.column_stack([x, np.interp(x, *marking.darkest_arc(line, shades_at, reach).T)])


class Outlines:
    def __init__(self, clues: Clues, face: Face) -> None:
        self._clues, self.face, self.confidence = clues, face, round(face.score, 2)
        usual = (2 * template().eye_centre[0] - template_openings()["mouth"].middle[2]) / 2
        self._scale, self.from_face = face.size / usual, np.eye(4)
        self.from_face[:3, :3] = face.axes.T * self._scale
        self.from_face[:3, 3] = (
            face.middles[:2].mean(axis=0) + face.axes[1] * _EYE_DEPTH * self._scale
        )
        middles = transformed(np.linalg.inv(self.from_face), face.middles)
        self._middles = dict(zip(("eye.R", "eye.L", "mouth"), middles, strict=True))
        self.glasses = np.zeros(0, int)  # These islands are taken off for the closer looks.
        self.whole = self._look(middles.mean(axis=0), _FACE_WIDTH)
        self.glasses = self._glasses()
        if len(self.glasses):
            self.whole = self._look(middles.mean(axis=0), _FACE_WIDTH)

    @cached_property
    def openings(self) -> dict[str, Outline]:
        return {name: self._outline(name) for name in OPENINGS}

    def _look(self, centre: Floats, width: float) -> Look:
        centre, face = transformed(self.from_face, centre), self.face
        islands = self._clues.island[self._clues.drawn.triangles[:, 0]]
        shown = ~np.isin(islands, self.glasses) if len(self.glasses) else None
        return Look(self._clues, centre, face.axes, width * self._scale, NEAR * face.size, shown)

    def _glasses(self) -> Ints:
        """Return the islands that look like glasses in most places where they show."""
        look, clues = self.whole, self._clues
        rows, columns = np.nonzero(look.view.triangles >= 0)
        islands = clues.island[clues.drawn.triangles[look.view.triangles[rows, columns], 0]]
        places = (np.column_stack([columns, rows]) + 0.5) / len(look.picture) * SIDE
        votes = np.bincount(islands, sampled(look.sight.chances["glasses"], places))
        return np.flatnonzero(votes > _GLASSES * np.bincount(islands))

    def _read(self, look: Look, picture: Floats, flat: Floats) -> Floats:
        """Return a picture of a look at these flat places, or 0 outside it."""
        seen = transformed(look.camera @ self.from_face, np.insert(flat, 1, 0, axis=-1))[..., ::2]
        values = sampled(picture, (seen * [1, -1] + 0.5) * len(picture))
        return values * (np.abs(seen).max(axis=-1) < 0.5)

    def chances(self, name: str, look: Look | None = None) -> Floats:
        """Return how likely each pixel is to show one of the probe's areas or points."""
        seen = self._read(look or self.whole, (look or self.whole).sight.chances[name], FLAT)
        if look and name in ("eye", "iris"):  # It shows only one.
            return seen
        # What is seen on one side counts on the other, though for less unless they are alike.
        mirrored = seen[:, ::-1]
        return (
            (seen + mirrored) / 2
            if self.face.is_symmetric
            else np.maximum(seen, _MIRRORED * mirrored)
        )

    def _outline(self, name: str) -> Outline:
        area, middle = name.partition(".")[0], self._middles[name]
        # Large eyes may touch, so each has only its own side.
        side = (
            np.sign(middle[0]) * FLAT[..., 0] > 0 if area == "eye" else np.ones((PIXELS,) * 2, bool)
        )
        rough = self.chances(area) * side
        patch = _patch_at(rough, middle[::2])
        reach = np.abs(FLAT[patch] - middle[::2]).max(initial=0)
        look = self._look(middle, float(np.clip(2 * _MARGIN * reach, *_CLOSE_WIDTHS)))
        chances = _CLOSE_SHARE * self.chances(area, look) * side + (1 - _CLOSE_SHARE) * rough
        if not (patch := _patch_at(chances, middle[::2])).any():
            return _as_template(name, middle[::2])
        if area == "mouth":
            return self._lips(patch, look, middle[0])
        iris = _patch_at(self.chances("iris", look) * patch, middle[::2])
        return Outline.around(patch, 0.0)._replace(iris=iris)

    def _lips(self, patch: Mask, look: Look, middle: float) -> Outline:
        """Take a mouth on to its corners, and if it is shut, put both lips on the dark line."""
        seen = Outline.around(patch, 0.0)
        corners = (self.chances("mouth_corner", look) + self.chances("mouth_corner")) / 2
        ends = []
        for end, sign in ((seen.upper[0], -1), (seen.upper[-1], 1)):
            is_beyond = sign * (FLAT[..., 0] - end[0]) > -_REACH / 3
            corner = _peak(corners * is_beyond * (lengths(FLAT - end) < 2 * _REACH))
            ends.append(end if corner is None else corner)
        short, long = sorted((0, 1), key=lambda side: (ends[side][0] - middle) * (2 * side - 1))
        if abs(ends[short][0] - middle) < _LOPSIDED * abs(ends[long][0] - middle):
            ends[short] = np.array([2 * middle - ends[long][0], ends[long][1]])
        x = np.interp(STATIONS, [0, 1], [ends[0][0], ends[1][0]])
        upper, lower = (
            np.array(
                [ends[0], *np.column_stack([x, np.interp(x, *margin.T) + inset])[1:-1], ends[1]]
            )
            for margin, inset in ((seen.upper, -_LIP_LINE), (seen.lower, _LIP_LINE))
        )
        if (upper - lower)[1:-1, 1].mean() > SHUT:
            return Outline(patch, upper, lower)
        shades = partial(self._read, look, 255 * look.picture.mean(axis=-1))
        line = darkest_line((upper + lower) / 2, shades, _LIP_SEARCH)
        return Outline(patch, line, line)

    def brow(self, eye: str) -> Mask:
        """Return the pixels of the brow over an eye, which may be none."""
        side = FLAT[..., 0] * self._middles[eye][0] > 0
        return _patch_at(self.chances("brow") * side, self.places[_BROWS[eye]])

    def named(self) -> dict[str, Floats]:
        """Return the flat place of every landmark that has been seen."""
        stops = (
            row for name, outline in self.openings.items() for row in outline.named(name).items()
        )
        return self.places | dict(stops)

    @cached_property
    def places(self) -> dict[str, Floats]:
        """The flat places of the nose, the chin and the brows. One that is not seen is guessed."""
        mouth, (x, z) = self.openings["mouth"], np.moveaxis(FLAT, -1, 0)
        upper, lower, is_central = (
            mouth.upper[2],
            mouth.lower[2],
            np.abs(x - mouth.middle[0]) < _REACH,
        )
        nose = _peak(self.chances("nose_tip") * is_central * (z > upper[1]))
        chin = _peak(self.chances("chin") * is_central * (z < lower[1] - _CHIN_UNDER))
        drop = template().position(fp.CHIN)[2] - template_openings()["mouth"].middle[2]
        places = {
            fp.NOSE_BRIDGE: np.mean([self.openings[eye].middle for eye in _BROWS], axis=0),
            fp.NOSE_TIP: upper * [1, 0.6] if nose is None else nose,
            fp.CHIN: lower + [0, drop] if chin is None else chin - [0, _CHIN_UNDER],
        }
        for name, point in _BROWS.items():
            top = self.openings[name].upper[2]
            brow = _peak(self.chances("brow_middle") * (z > top[1]) * (np.abs(x - top[0]) < _REACH))
            places[point] = top + [0, _REACH] if brow is None else brow
        central = (fp.NOSE_BRIDGE, fp.NOSE_TIP, fp.CHIN) if self.face.is_symmetric else ()
        return places | {name: places[name] * [0, 1] for name in central}


def _peak(chances: Floats) -> Floats | None:
    weights = np.maximum(chances - chances.max() / 2, 0)
    weights *= lengths(FLAT - FLAT.reshape(-1, 2)[chances.argmax()]) < _REACH
    return np.tensordot(weights, FLAT) / weights.sum() if chances.max() > _MIN_CHANCE else None


def _patch_at(chances: Floats, middle: Floats) -> Mask:
    """Return the connected patch that is most at this place, which may be empty."""
    nearby = chances * (lengths(FLAT - middle) < _REACH)
    is_likely = chances > max(nearby.max(), _MIN_CHANCE) / 2
    labels = patches(is_likely)
    votes = np.bincount(labels.ravel(), (nearby * is_likely).ravel())
    return (labels == votes.argmax()) & (nearby.max() > _MIN_CHANCE)


def _as_template(name: str, middle: Floats) -> Outline:
    margins = np.array(
        [[template().position(stop)[::2] for stop in row] for row in OPENINGS[name].values()]
    )
    margins += middle - margins[:, 2].mean(axis=0)
    pixels = lengths((FLAT - middle) / (np.ptp(margins, axis=(0, 1)) / 2 + _LIP_LINE)) < 1
    return Outline(pixels, margins[0], margins[1], False)
