"""Reads the recipes of AUs, visemes and ARKit shapes, and sculpts each on the template."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np

from ...maths import Floats, normalised, smoothstep
from ...model.units import SHAPES
from ...resources import RIGS, table
from ..anatomy.fit import template_openings
from ..anatomy.style import NO_FOLDS
from ..anatomy.template import TemplateShape, template
from .regions import Region

Term = dict[str, Any]


@cache
def _mask(name: str) -> Floats:
    row, openings = table(RIGS / "masks.json")["masks"][name], template_openings()
    if "opening" in row:
        return openings[row["opening"]].side(row["side"])
    x, _, z = template().surface.points.T
    from_lids = np.minimum(openings["eye.L"].distance, openings["eye.R"].distance)
    measures = {"x": x, "z": z, "from lips": openings["mouth"].distance, "from lids": from_lids}
    start, end = row["between"]
    return smoothstep(start, end, measures[row["measure"]])


def _falloff(term: Term, landmarks: list[str]) -> Floats:
    return _weights(tuple(landmarks), term["reach"], term.get("slope", 2.0))


@lru_cache(maxsize=64)
def _weights(landmarks: tuple[str, ...], reach: float, slope: float) -> Floats:
    surface, region = template().surface, Region(reach, slope)
    seeds = surface.path([template().landmarks[name] for name in landmarks])
    return surface.smoothed(region.weights(surface.distance(seeds, region.reach)), 4)[:, None]


def _on_skin(offsets: Floats) -> TemplateShape:
    return TemplateShape(offsets, np.zeros((4, 3)))


def _shape(term: Term) -> TemplateShape:
    """Return one of the template's own shapes, with its creases away from the lips ironed out if
    asked.
    """
    motion = template().shape(term["shape"]) * term["by"]
    if "smooth" not in term:
        return motion
    amount = 0.9 * smoothstep(3, 9, template_openings()["mouth"].distance)
    return TemplateShape(
        template().surface.smoothed(motion.skin, term["smooth"], amount), motion.jaw
    )


def _both(term: Term) -> TemplateShape:
    """Use another recipe, on both sides if it has sides."""
    motion = sculpt(term["use"], term["finest"], False) * term["by"]
    return motion + template().mirrored(motion) if SHAPES[term["use"]].sided else motion


def _like(term: Term) -> TemplateShape:
    """Use another recipe, on the same side."""
    return sculpt(term["like"], term["finest"], False) * term["by"]


def _pull(term: Term) -> TemplateShape:
    """Drag a line of landmarks. The skin slides over the bone, and neither lifts nor sinks."""
    surface = template().surface
    offsets = _falloff(term, term["pull"]) * term["by"]
    if term.get("slide"):
        normals = _broad_normals()
        offsets = offsets - normals * (offsets * normals).sum(axis=1, keepdims=True)
    return _on_skin(surface.smoothed(offsets, 2))


def _swell(term: Term) -> TemplateShape:
    """Bulge the flesh around a line of landmarks, or hollow it."""
    return _on_skin(_falloff(term, term["swell"]) * _broad_normals() * term["by"])


def _fold(term: Term) -> TemplateShape:
    """Crease the skin along a curve, given as X and Z, with the flesh bunched up on its left."""
    surface = template().surface
    if term["finest"] == NO_FOLDS:
        return _on_skin(np.zeros_like(surface.points))
    curve = np.array(term["fold"], dtype=float)
    along = np.linspace(0, 1, 40)
    knots = np.linspace(0, 1, len(curve))
    line = np.polyval(np.polyfit(knots, curve, len(curve) - 1), along[:, None])
    width, depth = max(term["width"], term["finest"]), np.zeros(len(surface))
    flat, margin = surface.points[:, ::2], 7 * width
    is_near = ((flat > line.min(axis=0) - margin) & (flat < line.max(axis=0) + margin)).all(axis=1)
    near = np.flatnonzero(is_near & (surface.points[:, 1] < 12))
    nearest = ((line**2).sum(axis=1) - 2 * flat[near] @ line.T).argmin(axis=1)
    heading, spoke = normalised(np.gradient(line, axis=0))[nearest], flat[near] - line[nearest]
    across = (heading[:, 0] * spoke[:, 1] - heading[:, 1] * spoke[:, 0]) / width
    profile = 0.6 * np.exp(-(((across - 2.2) / 1.7) ** 2)) - np.exp(-(across**2))
    outside = smoothstep(-0.1, -0.4, surface.normals[near, 1])
    depth[near] = profile * np.sin(np.pi * along[nearest]) ** 0.7 * outside * term["by"]
    return _on_skin(_broad_normals() * surface.smoothed(np.nan_to_num(depth), 1)[:, None])


@cache
def _broad_normals() -> Floats:
    """Return directions out from the skull, so that both sides of a lip or lid move alike."""
    x, y, z = template().surface.points.T
    return normalised(np.column_stack([1.3 * x, y - 48, 0.9 * np.maximum(z - 15, 0)]))


_TERMS: dict[str, Callable[[Term], TemplateShape]] = {
    "shape": _shape,
    "use": _both,
    "like": _like,
    "pull": _pull,
    "swell": _swell,
    "fold": _fold,
}


@lru_cache(maxsize=128)
def sculpt(name: str, finest: int, is_drawn: bool) -> TemplateShape:
    """Return the template's motion for an AU or viseme: the left half, where it has sides.

    No crease is narrower than `finest`, because a coarse mesh would show it as dents.
    """
    total = _on_skin(np.zeros_like(template().surface.points))
    recipe = SHAPES[name].recipe
    for term in (*recipe.get("terms", ()), *(recipe.get("drawn", ()) if is_drawn else ())):
        motion = next(
            make(term | {"finest": finest}) for kind, make in _TERMS.items() if kind in term
        )
        for mask in term.get("only", []):
            motion = TemplateShape(motion.skin * _mask(mask)[:, None], motion.jaw)
        total += motion + template().mirrored(motion) if term.get("mirror") else motion
    return total
