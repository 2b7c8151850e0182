"""Marks a realistic face's eyes and lips where they are only painted or carved on its skin.

Its shape then says little of where they are, so a learned model looks at a picture of it.
"""

import numpy as np

from ...maths import Floats, Mask, lengths
from ...model import point_names as fp
from ...model.feature_points import IBUG, OPENINGS, TWIN
from ...vision import face_models, marking
from ..geometry.surface import Surface
from ..geometry.views import View, front_view
from .clues import Clues

# All lengths are millimetres in face space.
_CENTRE, _WIDTH, _PIXELS = np.array([0.0, 0.0, -32.0]), 215.0, 320
_FACE_DEPTH, _PIECE_SIZE = 70.0, 45.0
_LIP_SEARCH, _MAX_RELIEF, _MIN_CARVED_EYE = 2.0, 30.0, 5.0
_EYE_MARGIN = 1.15  # The model marks the inside of the lids, and the lashes must close too.
_MAX_DISAGREEMENT = 14.0  # The model and the shape differ by more only if one of them is wrong.
_MOUTH_CORNERS = (
    fp.LEFT_MOUTH_CORNER,
    fp.RIGHT_MOUTH_CORNER,
    fp.LEFT_INNER_LIP_CORNER,
    fp.RIGHT_INNER_LIP_CORNER,
)
_POINTS = {
    "mouth": IBUG[48:],
    "eye.L": [*IBUG[42:48], fp.LEFT_UPPER_LID, fp.LEFT_LOWER_LID],
    "eye.R": [*IBUG[36:42], fp.RIGHT_UPPER_LID, fp.RIGHT_LOWER_LID],
}
_OUTWARDS = {fp.LEFT_MOUTH_CORNER: (1, 0, 0), fp.RIGHT_MOUTH_CORNER: (-1, 0, 0)} | {
    stop: way
    for name, margins in OPENINGS.items()
    for stops, up in zip(margins.values(), (1, -1), strict=True)
    for stop, way in zip(
        stops, [(-1, 0, 0), *[(0, 0, up * (name != "mouth"))] * 3, (1, 0, 0)], strict=True
    )
}


def painted_places(
    clues: Clues, points: Floats, is_skin: Mask, fitted: dict[str, Floats], openings: list[str]
) -> dict[str, Floats]:
    """Return better places than the `fitted` ones for these openings' landmarks, if any are seen.

    `points` are those of the welded surface, in face space.
    """
    if not openings or not face_models.is_available():
        return {}
    view = _view(clues, points, is_skin)
    picture = (255 * np.clip(view.picture, 0, 1)).astype(np.uint8)
    if (marks := marking.marked_in_the_middle(picture)) is None:
        return {}
    marks = marking.with_eyes(picture, marks)[:, :2]
    flat = {
        name: _CENTRE[::2] + (marks[index] / _PIXELS - 0.5) * [_WIDTH, -_WIDTH]
        for name, index in marking.NAMED.items()
    }
    # The model makes a thin mouth too narrow, and the fit a full one.
    for name in _MOUTH_CORNERS:
        flat[name] = max(flat[name], fitted[name][::2], key=lambda place: abs(place[0]))
    flat |= _lip_line(picture, flat)
    heights = [np.ptp([flat[name][1] for name in _POINTS[eye]]) for eye in ("eye.L", "eye.R")]
    if view.is_plain and np.mean(heights) < _MIN_CARVED_EYE:
        return {}  # The carving is too worn to be read.
    for names in (_POINTS["eye.L"], _POINTS["eye.R"]):
        centre = np.mean([flat[name] for name in names], axis=0)
        flat |= {name: centre + _EYE_MARGIN * (flat[name] - centre) for name in names}
    skin, places = Surface(points, clues.surface.triangles).subset(is_skin), dict[str, Floats]()
    for names in (_POINTS[opening] for opening in openings):
        seen = np.array([flat[name] for name in names])
        if lengths(seen - [fitted[name][::2] for name in names]).mean() > _MAX_DISAGREEMENT:
            return {}
        found, hits = skin.bvh.cast_back(np.insert(seen, 1, -300.0, axis=1))
        if (found >= 0).all() and np.ptp(hits[:, 1]) < _MAX_RELIEF:
            places |= dict(zip(names, hits, strict=True))
    return places


def with_like_eyes(places: dict[str, Floats]) -> dict[str, Floats]:
    """Give both eyes the mean of their outlines, since each alone is only an estimate."""
    names = [_POINTS["eye.L"], [TWIN[name] for name in _POINTS["eye.L"]]]
    eyes = np.array([[places[name] for name in own] for own in names])
    centres, flip = eyes.mean(axis=1, keepdims=True), np.array([[[1, 1, 1]], [[-1, 1, 1]]])
    like = centres + ((eyes - centres) * flip).mean(axis=0) * flip
    return dict(zip([*names[0], *names[1]], like.reshape(-1, 3), strict=True))


def nearest_vertices(skin: Surface, places: dict[str, Floats]) -> dict[str, int]:
    """A margin that ran through a painted eye would leave some of it showing, so keep outside."""
    vertices = {}
    for name, place in places.items():
        offsets = skin.points - place
        inside = np.maximum(-offsets @ _OUTWARDS.get(name, (0, 0, 0)), 0)
        vertices[name] = int((lengths(offsets * [0.6, 0.5, 1]) + inside).argmin())
    return vertices


def _view(clues: Clues, points: Floats, is_skin: Mask) -> View:
    """Look at the skin and the small pieces on it, since hair may hang over the eyes."""
    low, high = clues.island_bounds(points)
    is_shown = is_skin | ((high - low).max(axis=1) < _PIECE_SIZE)[clues.island]
    is_shown &= (np.abs(points - _CENTRE) < _WIDTH).all(axis=1)
    corners = clues.welded_as[clues.geometry.triangles]
    kept = is_shown[corners].all(axis=1) & (points[corners, 1].min(axis=1) < _FACE_DEPTH)
    surface = Surface(points, corners[kept])
    return front_view(surface, clues.looks.subset(kept), _CENTRE, _WIDTH, _PIXELS)


def _lip_line(picture: np.ndarray, flat: dict[str, Floats]) -> dict[str, Floats]:
    """Put both lips' margins on the dark line between them, which is where they will part."""

    def shades_at(places: Floats) -> Floats:
        pixels = ((places - _CENTRE[::2]) / [_WIDTH, -_WIDTH] + 0.5) * _PIXELS
        across, down = np.moveaxis(np.clip(pixels, 0, _PIXELS - 1).astype(int), -1, 0)
        return picture[down, across].mean(axis=-1)

    margins = OPENINGS["mouth"].values()
    x, z = np.mean([[flat[name] for name in stops] for stops in margins], axis=0).T
    across = np.linspace(x[0], x[-1], 21)
    line = np.column_stack([across, np.interp(across, x, z)])
    line = marking.darkest_arc(line, shades_at, _LIP_SEARCH)
    return {name: place for stops in margins for name, place in zip(stops, line[::5], strict=True)}
