"""Draws a head from many sides and distances, and keeps each patch's features and truth."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from addon.maths import Floats, normalised, sampled
from addon.rigging.geometry import views
from addon.rotations import from_yaw_pitch_roll
from addon.vision import dino
from addon.vision.face_probe import AREAS, CELLS, SIDE

from . import cartoons, heads, outfits
from .labels import Subject

MADE_UP = [f"cartoons {number}" for number in range(12)] + ["blanks 0", "blanks 1", "mannequins"]
_WORN = ("smplx_neutral", "lee_perry_smith", "nefertiti", "ubc_male", "rocketbox", "mblab_old")
_GUISES, _VIEWS = 22, 5
_KEPT = 0.2  # Of the patches that show no part of a face, this share is kept.


class Examples(NamedTuple):
    features: NDArray
    maps: NDArray  # Each patch has its cells' areas and points.
    poses: NDArray  # These are the face's log size, back and up.
    weights: NDArray


def of(name: str) -> Examples:
    if not (path := heads.FOLDER / f"{name}.npz").exists():
        random = np.random.default_rng(zlib.crc32(name.encode()))
        rows = [
            _patches(picture, maps, pose, random) for picture, maps, pose in pictures(name, random)
        ]
        np.savez(path, *map(np.concatenate, zip(*rows, strict=True)))
    with np.load(path) as stored:
        return Examples(*stored.values())


def pictures(name: str, random: Generator) -> Iterator[tuple[Floats, NDArray, Floats]]:
    for bare, count in _subjects(name, random):
        dressed = outfits.varied(bare, random)
        is_clay = len(dressed.looks.pictures) == 1 and dressed.looks.pictures[0].size == 4
        for _ in range(count):
            camera, near = _camera(bare, random)
            seen = views.view(dressed.surface, dressed.looks, camera, dino.SIZE, near)
            seen = _warped(seen, random) if random.random() < 0.5 else seen
            at = np.ix_(*[((np.arange(2 * SIDE) + 0.5) / 2 / SIDE * dino.SIZE).astype(int)] * 2)
            kinds = dressed.kinds[seen.triangles[at]] * (seen.triangles[at] >= 0)
            scale = np.cbrt(abs(np.linalg.det(camera[:3, :3])))
            maps = bare.truth(seen.places[at], kinds, 0.8 / SIDE / scale)
            if is_clay:
                maps[..., [AREAS.index("iris"), AREAS.index("brow")]] = 0
            pose = np.zeros(7)
            if "view" in bare.label:
                back, up = normalised(bare.axes[1:] @ camera[:3, :3].T)
                pose = np.array([np.log(bare.size * scale), *back, *up])
            yield views.with_shadows(_recoloured(seen, random), camera), maps, pose


def _subjects(name: str, random: Generator) -> Iterator[tuple[Subject, int]]:
    if name == "mannequins":
        for worn in (outfits.worn_smooth(Subject.shared(head)) for head in _WORN):
            yield from [(worn, 6)] * 4
    elif name in MADE_UP:
        for _ in range(50):
            yield cartoons.made_up(random, has_face=name.startswith("cartoons")), 3
    else:
        yield from [(Subject.shared(name), _VIEWS)] * _GUISES


def _camera(subject: Subject, random: Generator) -> tuple[Floats, float]:
    """Return a view of all of it, of its face, of an eye or the mouth, or of some other part."""
    points, has_face = subject.surface.points, "view" in subject.label
    kind = random.choice(4, p=[0.24, 0.44, 0.24, 0.08] if has_face else [0.35, 0, 0, 0.65])
    angles = random.normal(0, [[20, 8, 6], [22, 14, 10], [7, 7, 5], [180, 30, 20]][kind])
    if kind < 2 and random.random() < 0.45 - 0.2 * kind:
        angles[0] = random.uniform(-180, 180) / (1 + kind)
    if kind < 2 and random.random() < 0.3 - 0.15 * kind:
        angles[1:] = random.uniform([-70, -180], [70, 180])
    squash = np.exp(random.normal(0, 0.08, 3)) * [random.choice([-1, 1]), 1, 1]
    axes = from_yaw_pitch_roll(*np.radians(angles)[:, None])[0].T * squash
    turned, near = points[:: 1 + len(points) // 5000] @ axes.T, np.inf
    low, high = turned.min(axis=0), turned.max(axis=0)
    centre, width = np.linalg.solve(axes, (low + high) / 2), (high - low)[::2].max()
    if kind == 0:
        width *= random.uniform(0.8, 1.3)
    elif kind == 3:
        # Heads are at the top, and what has no face is most like one there.
        pool = points if has_face else points[points[:, 2] > np.quantile(points[:, 2], 0.5)]
        centre, width = pool[random.integers(len(pool))], width * random.uniform(0.1, 0.7)
    else:
        centre = subject.middles.mean(axis=0) if kind == 1 else subject.middles[random.integers(3)]
        width = subject.size * np.exp(random.uniform(*np.log([2.8, 8] if kind == 1 else [1, 2.4])))
        centre, near = centre + random.normal(0, 0.08 * width, 3), 3 * subject.size / width
    return views.camera_at(centre, axes, width), near


def _warped(seen: views.View, random: Generator) -> views.View:
    """Stretch some bands of rows and columns and squeeze others, which gives other proportions."""
    steps = np.arange(dino.SIZE)
    waves = np.sin(steps / dino.SIZE * random.uniform(5, 12, (2, 1)) + random.uniform(0, 7, (2, 1)))
    at = np.clip(steps + waves * dino.SIZE * np.array([[0.03], [0.015]]), 0, dino.SIZE - 1)
    warped = views.View(*(part[np.ix_(*at.round().astype(int))] for part in seen))
    places = np.stack(np.meshgrid(*at[::-1]), axis=-1) + 0.5
    return warped._replace(colours=sampled(seen.colours, places), light=sampled(seen.light, places))


def _recoloured(seen: views.View, random: Generator) -> views.View:
    colours = np.clip(seen.colours, 0, 1)
    if (kind := random.random()) < 0.2:
        colours = colours[..., random.permutation(3)]
    elif kind < 0.3:
        colours = 0 * colours + colours.mean(axis=-1, keepdims=True)
    colours = colours ** np.exp(random.normal(0, 0.3)) * random.uniform(0.75, 1.1)
    return seen._replace(colours=np.where(seen.triangles[..., None] < 0, seen.colours, colours))


def _patches(picture: Floats, maps: NDArray, pose: Floats, random: Generator) -> Examples:
    cells = maps.reshape(dino.GRID, CELLS, 2, dino.GRID, CELLS, 2, -1).transpose(
        0, 3, 1, 4, 6, 2, 5
    )
    cells = cells.reshape(dino.GRID**2, CELLS**2, -1, 4)
    means = np.where(cells.min(axis=-1) < 0, -1, cells.mean(axis=-1))
    is_of_face = np.delete(means, [AREAS.index("face"), AREAS.index("hair")], 2).max((1, 2)) > 0.05
    is_of_face |= (means[..., 0].max(axis=1) > 0) & (pose[0] < np.log(0.12))
    kept = is_of_face | (random.random(len(means)) < _KEPT)
    return Examples(
        dino.features(picture).reshape(len(means), -1)[kept].astype(np.float16),
        means[kept].astype(np.float16),
        np.tile(pose, (kept.sum(), 1)).astype(np.float32),
        np.where(is_of_face, 1, _KEPT**-0.5)[kept].astype(np.float32),
    )
