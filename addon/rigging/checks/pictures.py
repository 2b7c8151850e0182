"""Judges a rig from pictures of it, which do not take the landmarks' word for what is an eye."""

from collections.abc import Mapping

import numpy as np

from ...maths import Floats, Ints, Mask, lengths
from ...rotations import about_axis
from ..anatomy.head import Head
from ..anatomy.openings import Opening
from ..geometry import views
from ..geometry.masks import grown
from ..geometry.surface import Surface
from ..geometry.views import Appearance, View
from .findings import Finding

_PIXELS, _FACE_WIDTH, _FACE_CENTRE = 160, 160.0, np.array([0.0, 0.0, -35.0])
_OTHER_COLOUR, _MAX_CHANGED = 0.25, 0.002  # These are a difference, and a share of the face.
_STRETCHED, _MAX_SMEAR, _SHORTEST = 3.0, 100.0, 0.3  # These are a ratio, an area and a length.
_LASH_LINE = 0.4  # A shut eye may keep this share of its paint's height.
_MIN_GAZE, _MIN_OPENING = 0.06, 0.1  # These are shares of an eye's width, and of the mouth's.


class Pictures:
    def __init__(self, head: Head, looks: Appearance) -> None:
        self._head, self._looks = head, looks
        self._triangles = head.placement.surface.triangles

    def rest_pose(self, before: tuple[Surface, Appearance] | None) -> Finding:
        """Compare the face with how it was before geometry was added, from three sides."""
        if before is None:
            return Finding("rest pose", None, None, "its mesh has been edited or subdivided")
        shares = []
        for axes in about_axis(2, np.radians([-35.0, 0.0, 35.0])):
            camera = views.camera_at(_FACE_CENTRE, axes, _FACE_WIDTH)
            old, new = (
                views.view(*own, camera, 2 * _PIXELS)
                for own in (before, (self._head.placement.surface, self._looks))
            )
            is_changed = lengths(old.colours - new.colours) > _OTHER_COLOUR
            # An edge that has moved by a pixel does not show.
            shares.append((~grown(~is_changed, 1)).sum() / max((old.triangles >= 0).sum(), 1))
        summary = f"{(share := float(max(shares))):.1%} of the face looks other than it did"
        return Finding("rest pose", share <= _MAX_CHANGED, share, summary)

    def paint_in_blink(self, side: str, offsets: Floats) -> float | None:
        """Return how many millimetres of an eye's colours, if it has any, show beyond a line."""
        lids, is_eye = self._head.lids[side], self._around(self._head.lids[side], 1.15)
        rest, shut = (
            self._view(lids, own, self._skin_with(self._head.eyeballs[side].vertices))
            for own in (0.0, offsets)
        )
        is_skin = self._around(lids, 1.5) & ~is_eye & (rest.triangles >= 0)
        if not is_skin.any():
            return None
        skins = np.quantile(rest.colours[is_skin], [0.25, 0.5, 0.75], axis=0)
        before, after = (
            np.quantile((is_eye & _unlike(view, skins)).sum(axis=0)[is_eye.any(axis=0)], 0.7)
            for view in (rest, shut)
        )
        allowed = _LASH_LINE * max(before, is_eye.sum(axis=0).max() / 2)
        return float(max(after - allowed, 0) * _width(lids) / _PIXELS) if before else None

    def gaze(self, left: Floats | None, right: Floats | None) -> Finding:
        """Measure how far the dark of each eye crosses it, between looking left and right."""
        if left is None or right is None:
            return Finding("gaze", None, None, "it cannot look aside")
        travels = []
        for side, lids in self._head.lids.items():
            is_stuck_on = self._head.is_stuck_on(f"eye.{side}")
            is_eye, own = (
                self._around(lids, 1.5 if is_stuck_on else 1.0),
                self._skin_with(self._head.eyeballs[side].vertices),
            )
            pair = [self._view(lids, offsets, own) for offsets in (left, right)]
            shades = [view.colours.mean(axis=-1) for view in pair]
            darkest, lightest = np.quantile(shades[0][is_eye], [0.04, 0.96])
            if lightest - darkest > _OTHER_COLOUR and lids.height > 0.1 * lids.width:
                dark = (darkest + lightest) / 2
                ends = [np.append(np.nonzero(is_eye & (one < dark))[1], 0).mean() for one in shades]
                travels.append((ends[0] - ends[1]) / _PIXELS * _width(lids) / lids.width)
        if not travels:
            return Finding("gaze", None, None, "no iris shows")
        summary = f"an iris crosses {(travel := max(float(min(travels)), 0.0)):.0%} of its eye"
        return Finding("gaze", travel >= _MIN_GAZE, travel, summary)

    def mouth_opening(self, offsets: Floats | None) -> Finding:
        """Measure how much more of the mouth's inside shows on `viseme_aa` than at rest."""
        if offsets is None:
            return Finding("mouth opening", False, None, "the character cannot show viseme_aa")
        lips, kept = self._head.lips, self._skin_with(self._head.mouth.vertices)
        rest, opened = (self._view(lips, own, kept) for own in (0.0, offsets))
        is_inside = self._is_inside(rest, opened, offsets)
        columns = is_inside[:, _PIXELS * 4 // 10 : _PIXELS * 6 // 10].sum(axis=0)
        height = float(np.median(columns) * _width(lips) / _PIXELS)
        summary = f"{height:.0f} mm of the mouth's inside shows on viseme_aa"
        return Finding(
            "mouth opening", height >= _MIN_OPENING * min(lips.width, 50), height, summary
        )

    def smearing(self, poses: Mapping[str, Floats]) -> Finding:
        """Measure the most skin that shows stretched in any of these offsets, by their names."""
        head, areas = self._head, dict[str, float]()
        if not poses or head.style.is_flat:
            return Finding("smearing", None, None, "no skin to measure")
        is_skin = head.placement.is_skin.copy()
        is_skin[is_skin] = head.lid_shares == 0  # Folded lids and cutouts are meant to stretch.
        for cutout in head.cutouts:
            is_skin[cutout.vertices] = False
        rest, before = self._whole(0.0)
        is_judged = is_skin[self._triangles].all(axis=1) & np.isin(np.arange(len(before)), rest)
        for name, offsets in poses.items():
            seen, after = self._whole(offsets)
            is_stretched = is_judged & (after > _STRETCHED * before).any(axis=1)
            areas[name] = is_stretched[seen].sum() * (_FACE_WIDTH / _PIXELS) ** 2
        area = float(areas[worst := max(areas, key=areas.__getitem__)])
        summary = f"up to {area:.0f} square millimetres stretched, in {worst}"
        return Finding("smearing", area <= _MAX_SMEAR, area, summary)

    def _whole(self, offsets: Floats | float) -> tuple[Ints, Floats]:
        """Return each pixel's triangle, where the face shows one, and all their sides' lengths."""
        surface = Surface(self._head.points + offsets, self._triangles)
        seen = views.front_view(surface, self._looks, _FACE_CENTRE, _FACE_WIDTH, _PIXELS).triangles
        corners = surface.points[self._triangles]
        return seen[seen >= 0], lengths(corners - np.roll(corners, 1, axis=1)) + _SHORTEST

    def _is_inside(self, rest: View, opened: View, offsets: Floats) -> Mask:
        """Mark what was hidden behind the lips at rest, lay between them, or is a drawn mouth."""
        head, is_seen = self._head, opened.triangles >= 0
        corners = self._triangles[opened.triangles[is_seen]]
        places = opened.places[is_seen] - offsets[corners].mean(axis=1)
        pixels = ((places - head.lips.middle)[:, ::2] / _width(head.lips) * [1, -1] + 0.5) * _PIXELS
        columns, rows = pixels.astype(int).clip(0, _PIXELS - 1).T
        is_own = places[:, 1] > rest.places[rows, columns, 1] + 3
        is_own |= head.lips.frames(places) & (head.lips.height > 3)
        for cutout in (own for own in head.cutouts if own.name == "mouth"):
            is_own |= np.isin(corners[:, 0], cutout.vertices)
        is_inside = np.zeros_like(is_seen)
        is_inside[is_seen] = is_own
        return is_inside

    def _skin_with(self, part: Ints) -> Mask:
        """Mark the triangles of the skin and a part behind it, without hair or glasses."""
        is_own = self._head.placement.is_skin.copy()
        is_own[part] = True
        for cutout in self._head.cutouts:
            is_own[cutout.vertices] = True
        return is_own[self._triangles].all(axis=1)

    def _view(self, opening: Opening, offsets: Floats | float, kept: Mask) -> View:
        surface = Surface(self._head.points + offsets, self._triangles[kept])
        looks = self._looks.subset(kept)
        view = views.front_view(surface, looks, opening.middle, _width(opening), _PIXELS)
        return view._replace(triangles=np.append(np.flatnonzero(kept), -1)[view.triangles])

    def _around(self, opening: Opening, scale: float) -> Mask:
        """Mark the pixels of an ellipse that is so many times the opening's size."""
        steps = ((np.arange(_PIXELS) + 0.5) / _PIXELS - 0.5) * _width(opening)
        radii = scale / 2 * np.array([np.ptp(opening.corners[:, 0]), max(opening.height, 3.0)])
        return lengths(np.stack(np.meshgrid(steps, steps), axis=-1) / radii) < 1


def _width(opening: Opening) -> float:
    return 1.7 * max(opening.width, opening.height)


def _unlike(view: View, colours: Floats) -> Mask:
    return lengths(view.colours[..., None, :] - colours).min(axis=-1) > _OTHER_COLOUR
