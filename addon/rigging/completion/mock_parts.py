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
# An opening's parts lie within these shares of its width from its middle: across, back and up.
_BOXES = {"eye": np.array([1.1, 1.8, 1.1]), "mouth": np.array([0.9, 1.8, 0.7])}
_BITE, _SHOWN, _BLUR = 0.12, 1.3, 2.5  # These are shares of its size, and millimetres.


class Pieces(NamedTuple):
    """Each marks triangles of the head."""

    is_free: Mask  # Nothing of the user's moves them, and the user has not given them a role.
    is_inner: Mask  # They are eyeballs or teeth.
    is_stuck_on: Mask  # They are eyes that lie on the skin.
    is_brow: Mask  # They are brows that do.


def mock_parts(skin: Skin, margins: Mapping[str, Floats], pieces: Pieces) -> dict[str, Mask]:
    """Mark the free triangles behind each opening, if any of them have the skin's paint."""
    is_free = _like_the_skin(skin, pieces)
    is_inner, is_stuck_on = is_free & pieces.is_inner, is_free & pieces.is_stuck_on
    if not (is_inner | is_stuck_on).any():
        return {}
    parts = {name: _behind(skin, name, at, is_free, is_inner) for name, at in margins.items()}
    is_mock = (_has_skins_paint(skin, at, margins[at], own & is_inner) for at, own in parts.items())
    if not (any(is_mock) or lies_on_own_paint(skin, is_stuck_on)):
        return {}
    return parts | (_by_side(skin, is_stuck_on) if is_stuck_on.any() else {})


def lies_on_own_paint(skin: Skin, is_piece: Mask) -> bool:
    """Tell whether the skin under some pieces has their colour, which would show if they moved."""
    if not is_piece.any():
        return False
    flat = skin.whole.points[skin.whole.triangles[is_piece], ::2].reshape(-1, 2)
    square = (flat.min(axis=0) + flat.max(axis=0)) / 2, 1.2 * np.ptp(flat, axis=0).max()
    piece, under = (skin.close_up(*square, 2 * _PIXELS, own) for own in (is_piece, None))
    is_covered, is_bare = piece.depths < under.depths, under.depths < piece.depths
    if min((is_covered := is_covered & under.is_seen).sum(), is_bare.sum()) < _MIN_PIXELS:
        return False
    own, colours = piece.view.colours[is_covered], under.view.colours
    alike, apart = (
        np.median(lengths(own - other))
        for other in (colours[is_covered], np.median(colours[is_bare], axis=0))
    )
    return bool(apart > _SAME_COLOUR and alike < apart / 2)


def _by_side(skin: Skin, is_piece: Mask) -> dict[str, Mask]:
    is_left = skin.whole.points[skin.whole.triangles[:, 0], 0] > 0
    return {"eye.L": is_piece & is_left, "eye.R": is_piece & ~is_left}


def lidless_eyes(skin: Skin, margins: Mapping[str, Floats], pieces: Pieces) -> dict[str, Mask]:
    """Mark the triangles of both stuck-on eyes, if they have a white. A plain dot needs no lids."""
    if not pieces.is_stuck_on.any() or (pieces.is_stuck_on & ~_like_the_skin(skin, pieces)).any():
        return {}
    for name, is_eye in (eyes := _by_side(skin, pieces.is_stuck_on)).items():
        middle, size = margins[name].mean(axis=(0, 1)), np.ptp(margins[name], axis=(0, 1)).max()
        close_up = skin.close_up(middle[::2], size, _PIXELS, is_eye)
        shades = close_up.view.colours[close_up.is_seen].mean(axis=1)
        if len(shades) < _MIN_PIXELS or np.ptp(np.quantile(shades, [0.1, 0.9])) < _SAME_COLOUR:
            return {}
    return eyes


def _like_the_skin(skin: Skin, pieces: Pieces) -> Mask:
    """Mark what is free and is shaded as the skin is, so that a picture of it looks the same."""
    return pieces.is_free & np.isin(skin.looks.materials, skin.looks.materials[skin.is_skin])


def _behind(skin: Skin, name: str, margins: Floats, is_free: Mask, is_inner: Mask) -> Mask:
    """Mark the free pieces behind an opening that are inner, or show nowhere but through it."""
    middle, (width, _, height) = margins.mean(axis=(0, 1)), np.ptp(margins, axis=(0, 1))
    labels = skin.whole.islands()[skin.whole.triangles[:, 0]]
    apart = np.abs(skin.whole.points[skin.whole.triangles] - middle).max(axis=1)
    is_near = (apart < _BOXES[name.partition(".")[0]] * width).all(axis=1)
    is_near = ~np.isin(labels, labels[~(is_near & is_free & skin.is_small_piece)])
    close_up = skin.close_up(middle[::2], 2 * width, 2 * _PIXELS, skin.is_skin | is_near)
    radii = _SHOWN * np.array([width, height]) / 2 + _BLUR
    is_beyond = close_up.is_seen & (lengths((close_up.flat - middle[::2]) / radii) > 1)
    is_beyond |= close_up.view.places[..., 1] < margins[..., 1].min() - 2 * _BLUR
    shown = np.bincount(labels[close_up.view.triangles[is_beyond]], minlength=labels.max() + 1)
    return is_near & (is_inner | (shown[labels] < _MIN_PIXELS))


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
