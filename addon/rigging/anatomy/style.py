"""How a face is to move, which is decided once from its build."""

from dataclasses import dataclass

import numpy as np

from ...maths import lengths
from ...model import point_names as fp
from ..geometry.surface import Surface
from .fit import Fit
from .muzzle import is_muzzle
from .openings import TALL_EYE

NO_FOLDS = 0  # As the finest crease, this asks for none at all.
_FACE_RADIUS, _FINE_FACE = 110.0, 2500  # A fine face has this many vertices within that radius.
_CHEEK_FROM_CORNER, _CHEEK_TRIANGLES = np.array([8, 0, 12]), 30


@dataclass(frozen=True)
class Style:
    is_drawn: bool = False  # Its features slide over its form, and are exaggerated.
    is_flat: bool = False  # It is a picture, on which only motion across shows.
    is_coarse: bool = False
    is_muzzle: bool = False
    finest_crease: int = NO_FOLDS  # This is in millimetres.
    max_scale: float = 3.0  # A large feature moves at most so many times as far as the template's.

    @property
    def is_evened(self) -> bool:
        """Whether its shapes are mirrored and kept from turning faces over."""
        return self.is_drawn or self.is_coarse


PORTRAIT = Style(is_flat=True, max_scale=1.3)


def modelled_style(skin: Surface, fit: Fit, has_cutouts: bool, chosen: str) -> Style:
    """Return the style of a head that is no portrait, as far as the user has not `chosen` it."""
    looks_drawn = has_cutouts or fit.openings["eye.L"].height > TALL_EYE
    is_drawn = chosen == "drawn" or (looks_drawn and chosen != "realistic")
    has_muzzle = chosen == "muzzle" or (chosen == "auto" and is_muzzle(fit.openings["mouth"]))
    is_near = lengths(skin.points - fit.openings["mouth"].middle) < _FACE_RADIUS
    is_coarse = bool(is_near.sum() < _FINE_FACE)
    crease = NO_FOLDS if is_drawn or is_coarse else _spacing(skin, fit)
    return Style(is_drawn=is_drawn, is_coarse=is_coarse, is_muzzle=has_muzzle, finest_crease=crease)


def _spacing(skin: Surface, fit: Fit) -> int:
    """Return about how far apart the vertices of the cheeks are, in millimetres from 2 to 8."""
    cheek = np.abs(skin.points[fit.landmarks[fp.LEFT_MOUTH_CORNER]] + _CHEEK_FROM_CORNER)
    nearest = np.argsort(lengths(np.abs(skin.points[skin.triangles[:, 0]]) - cheek))
    return int(np.clip(np.sqrt(2 * skin.areas[nearest[:_CHEEK_TRIANGLES]].mean()), 2, 8))
