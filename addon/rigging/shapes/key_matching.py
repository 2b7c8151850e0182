"""Recognises a character's keys by their shapes, against those that Mien would make on its head."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...maths import Floats, lengths, normalised
from ...model.units import ARKIT, VISEMES
from ..anatomy.head import Head
from ..anatomy.part_roles import EYE, TONGUE
from .muscle_shapes import MuscleShapes

MIN_CONFIDENCE = 0.3
# Artists differ on which way a shape goes more than on where it is, so both count.
_PLACE_SHARE, _FLATTENING, _SIZE_POWER = 0.35, 0.7, 0.1
_VISEME_HANDICAP, _PAIR_HANDICAP = 0.9, 0.95


class Match(NamedTuple):
    meaning: str
    confidence: float


def match(head: Head, keys: Mapping[str, Floats]) -> dict[str, Match]:
    """Give each shape to at most one key. Keys are offsets of `head.points`."""
    made = dict(MuscleShapes(head).made([*ARKIT.values(), *VISEMES.values()]))
    meanings = {name: [name] for name in made}
    for shape in (own for own in ARKIT.values() if own.sided and not own.recipe.get("opposed")):
        if "gaze" not in shape.recipe:
            meanings[", ".join(shape.channels)] = shape.channels
    ours = [sum(made[name] for name in own) for own in meanings.values()]
    weights = _weights(head)
    theirs_described, ours_described = (
        _described(np.array(own), weights) for own in ([*keys.values()], ours)
    )
    scores = theirs_described @ ours_described.T
    # A squint and a blink differ mostly in how far they go.
    sizes = [lengths(lengths(np.array(own)) * weights) for own in ([*keys.values()], ours)]
    scores *= (
        np.minimum(ratios := (sizes[0][:, None] + 1e-9) / (sizes[1] + 1e-9), 1 / ratios)
        ** _SIZE_POWER
    )
    scores *= [
        _PAIR_HANDICAP if len(own) > 1 else _VISEME_HANDICAP if own[0] in VISEMES else 1.0
        for own in meanings.values()
    ]
    names, labels = [*keys], [*meanings]
    return {
        names[row]: Match(labels[column], round(float(scores[row, column]), 2))
        for row, column in enumerate(_assigned(np.maximum(scores - MIN_CONFIDENCE, 0) ** 2))
        if column < len(labels) and scores[row, column] > MIN_CONFIDENCE
    }


def _weights(head: Head) -> Floats:
    """Weigh vertices by the area round them, so that a dense patch counts for no more."""
    surface = head.placement.surface
    areas = np.bincount(surface.triangles.ravel(), np.repeat(surface.areas, 3), len(surface))
    shares = np.where(head.placement.is_skin | np.isin(head.roles, (EYE, TONGUE)), 0.2, 0.1)
    shares[head.placement.is_skin] = 1.0
    return np.sqrt(np.minimum(areas, 4 * np.median(areas[areas > 0])) * shares)


def _described(offsets: Floats, weights: Floats) -> Floats:
    """Return unit rows whose products say how alike two shapes are."""
    travel = lengths(offsets)
    sizes = travel**_FLATTENING * weights
    ways = normalised(
        (offsets * (sizes / np.maximum(travel, 1e-9))[..., None]).reshape(len(offsets), -1)
    )
    return np.hstack([ways * np.sqrt(1 - _PLACE_SHARE), normalised(sizes) * np.sqrt(_PLACE_SHARE)])


def _assigned(gains: Floats) -> list[int]:
    """Return a column for each row, no two alike, with nearly the greatest total. It is an auction.

    A column past the last stands for none.
    """
    gains = np.hstack([gains, np.zeros((len(gains), len(gains) + 1))])
    prices, owners = np.zeros(gains.shape[1]), dict[int, int]()
    waiting = [*range(len(gains))]
    while waiting:
        values = gains[row := waiting.pop()] - prices
        second, best = np.argsort(values)[-2:].tolist()
        prices[best] += values[best] - values[second] + 1e-5
        waiting += [owners[best]] if best in owners else []
        owners[best] = row
    return sorted(owners, key=owners.__getitem__)
