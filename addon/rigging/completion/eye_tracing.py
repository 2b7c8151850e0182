"""Decides which eyes are to be cut, and along which loops."""

from collections.abc import Mapping

import numpy as np

from ...maths import Floats, Mask, lengths
from ..anatomy.openings import facing
from ..anatomy.worn import Worn
from ..geometry.masks import grown
from .eye_colours import EyeColours
from .eyes import HOLLOW, TRAVEL, Eye
from .paint_edges import REACH, SPOKES, centre_of, enclosing, loop_through, outlines
from .skin import NOWHERE, PIXELS, CloseUp, Skin

_MIN_SIZE, _PIECE_SHARE, _PIECE_REACH = 3.0, 0.15, 12.0
_CLEANER = 0.85  # The other eye's outline is taken if it leaves this share of the stray paint.


def planned_eyes(
    skin: Skin, margins: Mapping[str, Floats], worn: Worn, mocks: Mapping[str, Mask]
) -> dict[str, Eye]:
    """Plan the eyes from their upper and lower landmarks, if they are bare skin or `mocks`."""
    planned = {name: _planned(skin, at, worn, mocks.get(name)) for name, at in margins.items()}
    found = {name: own for name, own in planned.items() if own}
    eyes = {name: eye for name, (eye, _) in found.items()}
    if len(eyes) == 2 and not mocks:
        # A cut that has slipped into one eye would leave a part of it open in a blink.
        name, twin = sorted(eyes, key=lambda own: np.ptp(eyes[own].outer, axis=0).prod())
        first, near = found[name]
        other = _seen(near, first.axes, *eyes[twin].mirrored(first.axes), worn)
        before, after = (EyeColours(own).stray_paint for own in (first, other))
        if after < _CLEANER * before:
            eyes[name] = other
    return {name: EyeColours(eye).trimmed() for name, eye in eyes.items()}


def _planned(
    skin: Skin, margins: Floats, worn: Worn, is_mock: Mask | None
) -> tuple[Eye, Skin] | None:
    axes = facing(margins[0, ::4])
    margins = margins @ axes.T
    centre = centre_of(traced := loop_through(margins))
    if min(margins[0, -1, 0] - margins[0, 0, 0], 2 * (traced[SPOKES // 4] - centre)[1]) < _MIN_SIZE:
        return None
    reach = REACH * lengths(traced - centre).max()
    skin = skin if is_mock is None else skin.with_pieces(is_mock)
    skin = skin.near(margins.mean(axis=(0, 1)), axes, reach)
    close_up = skin.close_up(centre, 2 * reach, PIXELS)
    if is_mock is None and not _is_bare(skin, close_up, traced):
        return None
    is_worn = worn.holds(close_up.view.places @ axes)
    outer, inner = outlines(close_up, traced, is_worn)
    if is_mock is not None:
        outer = enclosing(close_up, outer, np.append(is_mock, False)[close_up.view.triangles])
    return _seen(skin, axes, centre, outer, inner, worn), skin


def _seen(
    skin: Skin, axes: Floats, centre: Floats, outer: Floats, inner: Floats, worn: Worn
) -> Eye:
    reach = np.abs(outer - centre).max() + TRAVEL * np.ptp(inner[:, 0])
    return Eye(axes, skin.close_up(centre, 2 * reach, PIXELS), outer, inner, worn)


def _is_bare(skin: Skin, close_up: CloseUp, traced: Floats) -> bool:
    """Tell whether the skin runs right across the eye, with no hole, and no piece on it."""
    depths, hollow = close_up.depths, HOLLOW * np.ptp(traced[:, 0])
    rays = close_up.centre + (traced - close_up.centre) * np.linspace(0, 1.2, 13)[:, None, None]
    core, rim = close_up.at(depths, rays[:8]), np.median(close_up.at(depths, rays[-1]))
    if np.quantile(core, 0.4) > min(rim + hollow, NOWHERE / 2):
        return False
    pieces = skin.close_up(close_up.centre, close_up.width, PIXELS // 4, skin.is_small_piece)
    ahead = close_up.at(depths, pieces.flat) - pieces.view.places[..., 1]
    is_piece = grown((ahead > 0) & (ahead < _PIECE_REACH + hollow), 1)
    return bool(pieces.at(is_piece * 1.0, rays[:8]).mean() < _PIECE_SHARE)
