"""Finds the eyes and teeth of a head's own that look right only at rest, and have to be replaced.

A generator may model eyeballs and teeth, and then paint them from outside, in the skin's colours.
A cartoon's eye may be a picture on a piece, which has no lids.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...maths import Floats, Mask, lengths
from .skin import Skin

_PIXELS, _MIN_PIXELS, _PLAIN = 48, 12, 0.02
_SAME_COLOUR, _SAME_PATTERN = 0.25, 0.25  # These are a difference in colour, and a correlation.
# An opening's parts have their middles within these shares of its width: across, back and up.
_BOXES = {"eye": np.array([0.5, 1.0, 0.4]), "mouth": np.array([0.5, 1.3, 0.4])}
_MAX_SIZE, _BITE = 2.2, 0.12  # These are shares of the width too.


class Pieces(NamedTuple):
    """Each marks triangles of the head."""

    is_free: Mask  # Nothing of the user's moves them, and the user has not given them a role.
    is_inner: Mask  # They are eyeballs or teeth.
    is_stuck_on: Mask  # They are eyes that lie on the skin.


def mock_parts(skin: Skin, margins: Mapping[str, Floats], pieces: Pieces) -> dict[str, Mask]:
    """Mark the free triangles behind each opening, if any of them have the skin's paint."""
    is_free = _like_the_skin(skin, pieces)
    if not (is_inner := is_free & pieces.is_inner).any():
        return {}
    parts = {name: _behind(skin, name, at) & is_free for name, at in margins.items()}
    is_mock = (_has_skins_paint(skin, at, margins[at], own & is_inner) for at, own in parts.items())
    return parts if any(is_mock) else {}


def lidless_eyes(skin: Skin, margins: Mapping[str, Floats], pieces: Pieces) -> dict[str, Mask]:
    """Mark the triangles of both stuck-on eyes, if they have a white. A plain dot needs no lids."""
    if not pieces.is_stuck_on.any() or (pieces.is_stuck_on & ~_like_the_skin(skin, pieces)).any():
        return {}
    x, eyes = skin.whole.points[skin.whole.triangles[:, 0], 0], {}
    for name in margins.keys() - {"mouth"}:
        middle, size = margins[name].mean(axis=(0, 1)), np.ptp(margins[name], axis=(0, 1)).max()
        eyes[name] = pieces.is_stuck_on & (x * middle[0] > 0)
        close_up = skin.close_up(middle[::2], size, _PIXELS, eyes[name])
        shades = close_up.view.colours[close_up.is_seen].mean(axis=1)
        if len(shades) < _MIN_PIXELS or np.ptp(np.quantile(shades, [0.1, 0.9])) < _SAME_COLOUR:
            return {}
    return eyes


def _like_the_skin(skin: Skin, pieces: Pieces) -> Mask:
    """Mark what is free and is shaded as the skin is, so that a picture of it looks the same."""
    return pieces.is_free & np.isin(skin.looks.materials, skin.looks.materials[skin.is_skin])


def _behind(skin: Skin, name: str, margins: Floats) -> Mask:
    middle, width = margins.mean(axis=(0, 1)), np.ptp(margins[..., 0])
    islands, is_behind = skin.whole.islands(), np.zeros(len(skin.numbers), bool)
    labels = islands[skin.whole.triangles[:, 0]]
    is_near = lengths(skin.whole.points[skin.whole.triangles[:, 0]] - middle) < _MAX_SIZE * width
    for label in np.unique(labels[skin.is_small_piece & is_near]):
        points = skin.whole.points[islands == label]
        offset = (points.min(axis=0) + points.max(axis=0)) / 2 - middle
        is_in_box = (np.abs(offset) < _BOXES[name.partition(".")[0]] * width).all()
        if is_in_box and offset[1] > -2 and np.ptp(points, axis=0).max() < _MAX_SIZE * width:
            is_behind |= labels == label
    return is_behind


def _has_skins_paint(skin: Skin, name: str, margins: Floats, is_part: Mask) -> bool:
    if not is_part.any():
        return False
    middle, width = margins.mean(axis=(0, 1)), float(np.ptp(margins[..., 0]))
    part, cover = (skin.close_up(middle[::2], width, _PIXELS, own) for own in (is_part, None))
    is_hidden = part.view.places[..., 1] > cover.view.places[..., 1]
    if name == "mouth":  # Gums may well look like lips.
        is_hidden &= np.abs(part.flat[..., 1] - middle[2]) < _BITE * width
    behind, before = part.view.colours[is_hidden], cover.view.colours[is_hidden]
    if len(behind) < _MIN_PIXELS or min(own.mean(1).std() for own in (behind, before)) < _PLAIN:
        return False
    pattern = np.corrcoef(behind.mean(axis=1), before.mean(axis=1))[0, 1]
    is_alike = np.median(lengths(behind - before)) < _SAME_COLOUR
    return bool(is_alike or (name != "mouth" and pattern > _SAME_PATTERN))
