"""The colours of an eye that is to be cut: of its ball, its shut lids and its line."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ...maths import Floats, Mask, lengths, normalised
from .eye_painting import plain_eye, spread, whole_eye
from .eyes import TRAVEL, Eye
from .paint_edges import SPOKES, around_most
from .skin import PIXELS

_DARK = 0.6  # What has less than this share of the skin's lightness is a brow, hair or a rim.
_OTHER_HUE, _BLACK = 0.1, 0.1  # The second is added to a colour, since the darkest have no hue.
_PLAIN_EYE = 0.35  # A colour that differs more from a plain iris and white is a lid's or a lash's.
_LEAST_BARE = 0.15  # With less bare skin round it, an eye takes its lids from what it wears.
_LASHES = 0.22  # Drawn lashes have this share of the skin's lightness.


class EyeColours:
    def __init__(self, eye: Eye) -> None:
        self.eye, self._close_up = eye, eye.close_up

    @cached_property
    def skin_colour(self) -> Floats:
        colours = self._close_up.view.colours[self._surroundings]
        return colours[lengths(colours - np.median(colours, axis=0)).argmin()]

    @property
    def line_colour(self) -> Floats:
        """The colour of the shut eye's line: its own lashes', if those are dark enough."""
        top = slice(SPOKES // 10, SPOKES * 4 // 10)
        ring = np.linspace(self.eye.outer[top], self.eye.inner[top])
        colours = self._close_up.at(self._close_up.view.colours, ring).reshape(-1, 3)
        darkest = colours[np.argsort(colours.mean(axis=1))[len(colours) // 8]]
        return min(darkest, _LASHES * self.skin_colour, key=np.mean)

    @property
    def triangle(self) -> int:
        """A triangle of the commonest skin round the eye, whose material the lids are to have."""
        view, near = self._close_up.view, self._surroundings
        return int(view.triangles[near][lengths(view.colours[near] - self.skin_colour).argmin()])

    @property
    def stray_paint(self) -> float:
        """How much the colours just outside the cut differ from those a little further out."""
        spokes = self.eye.outer - self._close_up.centre
        near, far = (
            self._close_up.at(self._close_up.view.colours, self.eye.outer + by * normalised(spokes))
            for by in (0.5, 0.5 + TRAVEL * self.eye.width / 2)
        )
        return float(np.sqrt((lengths(near - far) ** 2).mean()))

    def pictures(self) -> tuple[Floats, Floats]:
        """Return the eyeball's picture and the shut lids', over the close-up's square."""
        colours = self._close_up.view.colours
        ball = self._plain_eye
        ball = ball if self.eye.is_garbled else whole_eye(colours, self._shows(0.01), ball)
        return ball, spread(colours, self._skin_for_lids())

    def trimmed(self) -> Eye:
        """Return the eye with its inner loop where the white and the iris end.

        Lashes inside that loop would turn with the eyeball, and white outside it would not.
        """
        colours = self._close_up.view.colours
        misfit = lengths(colours - self._plain_eye)
        from_skin = lengths(colours - spread(colours, self._surroundings))
        is_eye = np.minimum(_PLAIN_EYE - misfit, from_skin - misfit).clip(-0.1, 0.1) * 10
        return replace(
            self.eye, inner=around_most(self._close_up, is_eye, self.eye.inner, self.eye.outer)
        )

    @cached_property
    def _plain_eye(self) -> Floats:
        mm = PIXELS / self._close_up.width
        radii = mm * max(self.eye.width, self.eye.height) * np.linspace(0.13, 0.45, 10)
        return plain_eye(self._close_up.view.colours, self._shows(0.01), self._shows(0.08), radii)

    def _shows(self, inset: float) -> Mask:
        beyond = self.eye.beyond(self.eye.inner, self._close_up.flat)
        return self._close_up.is_seen & (beyond < -inset * self.eye.height)

    def _skin_for_lids(self) -> Mask:
        """Mark the surroundings, less a brow: dark, or darker and of a hue seen only above."""
        colours, ring = self._close_up.view.colours, self._surroundings.copy()
        ring &= colours.mean(axis=-1) >= _DARK * self.skin_colour.mean()
        hues = normalised(colours[ring] + _BLACK)
        below = hues[self._close_up.flat[ring, 1] < self._close_up.centre[1] + self.eye.height / 4]
        if len(below):
            alike = lengths(hues[:, None] - below[:: len(below) // 64 + 1]) < _OTHER_HUE
            is_common = alike.mean(axis=1) >= min(_LEAST_BARE, alike.mean(axis=1).max())
            ring[ring] = is_common | (colours[ring].mean(axis=1) > self.skin_colour.mean())
        return ring

    @cached_property
    def _surroundings(self) -> Mask:
        beyond = self.eye.beyond(self.eye.outer, self._close_up.flat)
        ring = self._close_up.is_seen & (beyond > 0) & (beyond < 0.08 * self.eye.width + 1)
        bare = ring & ~self.eye.worn.holds(self._close_up.view.places @ self.eye.axes)
        return bare if bare.sum() > _LEAST_BARE * ring.sum() else ring
