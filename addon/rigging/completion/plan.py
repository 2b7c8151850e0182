"""Decides what a head is to be given, from its landmarks and from what it has already."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...maths import Floats, Ints, Mask, lengths, transformed
from ...model.feature_points import OPENINGS
from ..anatomy.head import Head
from ..anatomy.openings import TALL_EYE
from ..anatomy.template import template
from ..detection.clues import Tracing
from ..geometry.alignment import similarity
from .eye_tracing import planned_eyes
from .eyes import Eye
from .mock_parts import Pieces, lidless_eyes, lies_on_own_paint, mock_parts
from .mouth import Mouth, is_open_at_rest, painted_margins, planned_mouth
from .skin import Part, Skin
from .slit import slit_mouth

_LIFELIKE = 6.5  # Such a face's eyes and lips end this near to the template's, on average.
_AT_EYES, _AT_LIPS, _GROWTH, _ON_FACE = 0.075, 2.6, 0.3, 6.0  # The first is a width of the eye.
_FACE_REACH, _FINEST, _LIP_DEPTH, _MOUTH_REACH = 38.0, 1.8, 5.0, 110.0
_CORNERS = [stop for margins in OPENINGS.values() for own in margins.values() for stop in own[::4]]


@dataclass(frozen=True)
class Plan:
    places: Mapping[str, Floats]  # The landmarks belong here, wherever the vertices are.
    is_coarse: bool
    eyes: dict[str, Eye]
    mouth: Mouth | None
    lacks_teeth: bool
    lines: dict[str, list[Floats]]  # These openings are not cut, but get edges along their margins.
    style: str  # This is one of `STYLES`.
    replaced: dict[str, Ints]  # These triangles are each opening's old parts, to be put away.
    riding_brows: Ints  # These triangles of stuck-on brows are to take the skin's paint along.

    @property
    def is_needed(self) -> bool:
        return bool(self.is_coarse or self.eyes or self.mouth)

    def longest_edges(self, middles: Floats, sizes: Floats) -> Floats:
        """Return how long edges may be: short where they are to be cut, and longer further off."""
        longest = np.full(len(middles), np.inf)
        for stops, finest in self._features:
            own = np.flatnonzero(sizes > finest)
            apart = np.min([lengths(middles[own] - stop) for stop in stops], axis=0) - sizes[own]
            graded = finest + _GROWTH * np.maximum(apart, 0)
            allowed = np.where(apart < _FACE_REACH, np.minimum(graded, _ON_FACE), np.inf)
            longest[own] = np.minimum(longest[own], allowed)
        return longest

    def behind(self, opening: str) -> Floats:
        """Return a place that is out of sight behind an eye or the mouth."""
        if opening == "mouth" and self.mouth:
            return self.mouth.behind_throat
        return self.eyes[opening].socket(self.eyes[opening].middle)

    def teeth_and_tongue(self) -> list[Part]:
        if self.mouth is None or not self.lacks_teeth:
            return []
        if self.mouth.shows_teeth:
            return self.mouth.drawn_parts()[-1:]
        return self.mouth.lifelike_parts() if self.is_lifelike else self.mouth.drawn_parts()

    @cached_property
    def is_lifelike(self) -> bool:
        if self.style != "auto":
            return self.style == "realistic"
        own = np.array([self.places[stop] for stop in _CORNERS])
        theirs = np.array([template().position(stop) for stop in _CORNERS])
        misfit = lengths(transformed(similarity(own, theirs), own) - theirs).mean()
        return bool(
            misfit < _LIFELIKE and np.ptp(margins_of("eye.L", self.places)[:, 2, 2]) < TALL_EYE
        )

    @cached_property
    def _features(self) -> list[tuple[Floats, float]]:
        features = [
            (eye.rim[::4], max(_AT_EYES * eye.width, _FINEST)) for eye in self.eyes.values()
        ]
        if self.mouth and self.mouth.ending == "seal":
            features.append((self.mouth.line[::4], _AT_LIPS))
        features += [(line[::4], _AT_LIPS) for own in self.lines.values() for line in own]
        if self.is_coarse:
            features.append((margins_of("mouth", self.places).reshape(-1, 3), _ON_FACE))
        return features


def margins_of(name: str, places: Mapping[str, Floats]) -> Floats:
    return np.array([[places[stop] for stop in own] for own in OPENINGS[name].values()])


def lacking(head: Head | None, on_skin: Collection[str]) -> tuple[list[str], list[str]]:
    """Return the eyes that have no eyeball, and what the mouth lacks.

    A head that is too coarse to analyse lacks all, where its landmarks lie `on_skin`.
    """
    bare = [name for name, stops in OPENINGS.items() if stops["upper"][2] in on_skin]
    eyes = [name for name in bare if name != "mouth"]
    if head is None:
        return eyes, ["opening", "cavity", "teeth"] * ("mouth" in bare)
    whole = [cutout.name for cutout in head.cutouts]
    whole += [f"eye.{side}" for side, ball in head.eyeballs.items() if ball.vertices.size]
    return [name for name in eyes if name not in whole], head.mouth_lacks()


def lip_marks(head: Head) -> Floats:
    """Return two numbers for each of the head's points, which are both negative off the lips.

    The first is how far it lies inside the lips' turn. The second is positive on the upper lip.
    """
    depths, pieces = head.lips.distance - _LIP_DEPTH, head.skin.islands()
    # Edges join them, since on a coarse mesh a vertex may have no whole face clear of the lips.
    island = head.skin.islands(among=depths > 0)
    is_inside = (depths > 0) & (pieces == pieces[head.lips.upper.vertices[0]])
    is_inside &= island != np.bincount(island[is_inside], minlength=1).argmax()
    is_inside &= lengths(head.skin.points - head.lips.middle) < _MOUTH_REACH
    marks = np.full((len(head.points), 2), -1.0)
    marks[head.placement.is_skin, 0] = np.where(is_inside, depths, -np.abs(depths) - 1e-3)
    marks[head.placement.is_skin, 1] = head.lips.upperness - 0.5
    return marks


def planned(
    skin: Skin,
    tracing: Tracing,
    eyes: list[str],
    lacks: list[str],
    is_bag: Mask,
    pieces: Pieces,
    style: str,
) -> Plan:
    """Plan the `eyes`, what the mouth `lacks`, and what is to replace any of its own `pieces`."""
    places, is_coarse = tracing.places, tracing.is_coarse
    margins = {name: margins_of(name, places) for name in OPENINGS}
    if mocks := mock_parts(skin, margins, pieces):  # Its edges are no better than its paint.
        kept = OPENINGS["mouth"].values() if is_open_at_rest(margins["mouth"]) else ()
        places = {**places, **tracing.seen, **{at: places[at] for own in kept for at in own}}
        margins = {name: margins_of(name, places) for name in OPENINGS}
    is_garbled = bool(mocks) and not pieces.is_stuck_on.any()
    mocks = mocks or lidless_eyes(skin, margins, pieces)
    shown = {*eyes, *mocks} - {"mouth"} if not tracing.worn.hides_eyes else set()
    found = planned_eyes(skin, {name: margins[name] for name in sorted(shown)}, tracing.worn, mocks)
    found = {name: replace(eye, is_garbled=is_garbled) for name, eye in found.items()}
    mouth = planned_mouth(skin, margins["mouth"], "opening" in lacks, is_bag) if lacks else None
    if "mouth" in mocks:
        mouth = slit_mouth(skin, margins["mouth"]) or mouth
    done = set(found) | ({"mouth"} if mouth and mouth.ending != "bite" else set())
    painted = [name for name in [*eyes, *["mouth"] * bool(lacks)] if name not in done]
    painted = [name for name in painted if is_coarse or name == "mouth"]
    painted = [name for name in painted if (np.diff(margins[name][..., 0]) > 0).all()]
    lines = {name: painted_margins(skin, margins[name]) for name in painted}
    replaced = {name: skin.numbers[own] for name, own in mocks.items() if name in done}
    return Plan(
        places,
        is_coarse,
        found,
        mouth,
        "teeth" in lacks or "mouth" in replaced,
        lines,
        style,
        replaced,
        skin.numbers[pieces.is_brow & lies_on_own_paint(skin, pieces.is_brow)],
    )
