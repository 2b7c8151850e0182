"""Varies a head: recoloured, in clay, decimated, bearded, with glasses or under a hat."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from addon.maths import Floats, Ints, lengths
from addon.rigging.geometry.surface import Surface
from addon.rigging.geometry.views import Appearance

from .labels import BEARD, GLASSES, HAIR, HAT, SIZE, SKIN, Subject, outline


def grid(points: Floats) -> tuple[Floats, Ints]:
    """Return rows of points as a surface."""
    index = np.arange(points[..., 0].size).reshape(points.shape[:2])
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return points.reshape(-1, 3), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def ball(roundness: float, steps: int) -> tuple[Floats, Ints]:
    """Return a sphere, or at a roundness below 1, something between that and a cube."""
    turn, rise = np.meshgrid(np.linspace(0, 2 * np.pi, 2 * steps + 1), np.linspace(0, np.pi, steps))
    points = np.stack([np.sin(turn) * np.sin(rise), np.cos(turn) * np.sin(rise), np.cos(rise)], -1)
    return grid(np.sign(points) * np.abs(points) ** roundness)


def tube(line: Floats, radius: float) -> tuple[Floats, Ints]:
    along = np.gradient(line, axis=0)
    across = np.cross(along, [0.1, 1, 0.3])
    sides = [side / lengths(side)[:, None] for side in (across, np.cross(along, across))]
    angles = np.linspace(0, 2 * np.pi, 7)[:, None, None]
    return grid(line + radius * (np.cos(angles) * sides[0] + np.sin(angles) * sides[1]))


def with_piece(
    subject: Subject, points: Floats, triangles: Ints, colour: Floats, kind: int
) -> Subject:
    surface, looks, count = subject.surface, subject.looks, len(triangles)
    tints = None if looks.tints is None else np.vstack([looks.tints, np.ones((count, 3, 3))])
    return replace(
        subject,
        surface=Surface(
            np.vstack([surface.points, points]),
            np.vstack([surface.triangles, triangles + len(surface)]),
        ),
        looks=Appearance(
            np.vstack([looks.uvs, np.zeros((count, 3, 2))]),
            np.append(looks.materials, np.full(count, len(looks.pictures))),
            [*looks.pictures, np.array([[[*colour, 1.0]]], np.float32)],
            tints,
        ),
        kinds=np.append(subject.kinds, np.full(count, kind)),
    )


def varied(subject: Subject, random: Generator) -> Subject:
    """Return the head in another guise. Its features stay where its labels are."""
    bare, has_face = subject, "view" in subject.label
    if has_face and subject.label.get("hair") == [] and len(subject.kinds) > 9000:
        subject = _with_hair(subject, random)
    for chance, dress in ((0.22, with_glasses), (0.25, with_hat), (0.12, with_moustache)):
        if has_face and random.random() < chance:
            subject = dress(subject, bare, random)
    if subject.label.get("is_modelled", not has_face) and random.random() < 0.25:
        subject = replace(subject, looks=Appearance.plain(len(subject.kinds)))
    if has_face and len(subject.kinds) > 9000 and random.random() < 0.3:
        subject = _decimated(subject, bare.size * random.uniform(0.03, 0.1))
    if random.random() < 0.3:  # Each triangle gets its own corners, and so is shaded flat.
        corners = subject.surface.points[subject.surface.triangles].reshape(-1, 3)
        subject = replace(subject, surface=Surface(corners, np.arange(len(corners)).reshape(-1, 3)))
    return subject


def worn_smooth(subject: Subject) -> Subject:
    """Return the head as a mannequin's, with no feature left."""
    coarse = _decimated(subject, 0.22 * subject.size).surface
    points, index = np.unique(coarse.points, axis=0, return_inverse=True)
    triangles = index.ravel()[coarse.triangles]
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    smooth = Surface(Surface(points, triangles).smoothed(points, 14), triangles)
    return Subject(smooth, Appearance.plain(len(triangles)), {}, np.zeros(len(triangles), int))


def _decimated(subject: Subject, cell: float) -> Subject:
    """Draw the vertices in each cell of a grid together."""
    points = subject.surface.points
    index = np.unique(np.round(points / cell) @ [1, 1e4, 1e8], return_inverse=True)[1]
    means = np.column_stack([np.bincount(index, axis) / np.bincount(index) for axis in points.T])
    return replace(subject, surface=Surface(means[index], subject.surface.triangles))


def _hair_colour(random: Generator) -> Floats:
    return random.uniform(0.05, 0.7) * np.array([1, *np.sort(random.uniform(0.4, 1, 2))[::-1]])


def _with_hair(subject: Subject, random: Generator) -> Subject:
    """Paint and raise hair or a beard on a bald head, of one piece with its skin."""
    points, triangles = subject.surface.points, subject.surface.triangles
    x, y, z = ((points - subject.middles[2]) / subject.size).T
    eyes = (subject.middles[0, 2] - subject.middles[2, 2]) / subject.size
    is_beard = (z < 0.27 * eyes + 0.4 * x**2) & (z > -0.85) & (y < 1.1) & (np.abs(x) < 1.1)
    is_beard &= ((x / 0.45) ** 2 + (z / 0.1) ** 2 > 1) & (random.random() < 0.4)
    is_hair = (z + 0.35 * y > eyes + random.uniform(0.7, 1.1)) & (random.random() < 0.5)
    kinds = np.select([is_beard, is_hair], [BEARD, HAIR], SKIN)
    shaggy = random.uniform(0.6, 1.3, (len(points), 1))
    tints = np.where(kinds[:, None] > SKIN, _hair_colour(random) * shaggy, 1.0)[triangles]
    outwards = points - subject.middles.mean(axis=0) - [0, 1.2 * subject.size, 0]
    raised = points + (kinds > SKIN)[:, None] * outwards * random.uniform(0, 0.06) * shaggy
    looks = replace(subject.looks, tints=tints)
    return Subject(
        Surface(raised, triangles),
        looks,
        subject.label,
        np.median(kinds[triangles], axis=1).astype(int),
    )


def with_glasses(
    subject: Subject, bare: Subject, random: Generator, is_dark: bool | None = None
) -> Subject:
    eyes, colour = bare.middles[:2], random.random(3) * random.choice([0.1, 0.8])
    apart, angles = lengths(eyes[1] - eyes[0]), np.linspace(0, 2 * np.pi, 25)
    least = np.ptp(outline(bare.label["eye.L"]), axis=0) / SIZE * 0.6
    half = np.maximum(apart * random.uniform([0.34, 0.2], [0.45, 0.42]), least)
    ring = np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)])
    ring = np.sign(ring) * np.abs(ring) ** random.uniform(0.4, 1) * [half[0], 0, half[1]]
    eyes = eyes - [0, bare.size * random.uniform(0.2, 0.35), 0]
    steps, radius = np.linspace(0, 1, 3)[:, None], bare.size * random.uniform(0.015, 0.06)
    lines = [eyes[0] + ring[0] + steps * (eyes[1] - eyes[0] - 2 * ring[0] + 1e-4)]
    for eye, sign in zip(eyes, (-1, 1), strict=True):
        lines += [eye + ring, eye + sign * ring[0] + steps * bare.size * [sign * 0.3, 1.6, 0]]
    for line in lines:
        subject = with_piece(subject, *tube(line, radius), colour, GLASSES)
    is_dark = random.random() < 0.25 if is_dark is None else is_dark
    for eye in eyes if is_dark else ():
        subject = with_piece(subject, *grid(eye + steps[..., None] * ring), colour / 4, GLASSES)
    return subject


def with_hat(subject: Subject, bare: Subject, random: Generator) -> Subject:
    """Put on a cap, a brimmed hat, or one with the eyes and the nose of an animal."""
    size, colour = bare.size, random.random(3)
    brow = 0.5 - min(pixel[1] for pixel in bare.label["brow.L"]["line"]) / SIZE
    half = size * random.uniform([1.15, 1.4, 0.6], [1.5, 1.7, 1.0])
    centre = bare.middles[:2].mean(axis=0) * [1, 1, 0] + [0, 1.1 * size, brow + 0.2 * size]
    points, triangles = ball(random.uniform(0.5, 1), 14)
    points[:, 2] = np.maximum(points[:, 2], 0) * 1.4
    parts = [(points * half + centre, triangles, colour)]
    points, triangles = ball(1, 10)
    if (kind := random.random()) < 0.5:
        brim = half * [random.uniform(0.9, 1.7), 1.35, 0.06]
        parts += [(points * brim + centre, triangles, colour * 0.8)]
    for x, z in ((-0.5, 0.75), (0.5, 0.75), (0, 0.35)) if kind > 0.75 else ():
        spot = centre + half * [x, -0.92, z]
        parts += [(points * 0.16 * size + spot, triangles, np.full(3, 0.05))]
    for part in parts:
        subject = with_piece(subject, *part, HAT)
    return subject


def with_moustache(subject: Subject, bare: Subject, random: Generator) -> Subject:
    nose, lip = (
        bare.place(bare.label["nose"]),
        bare.place(
            outline(bare.label["mouth"])[:41].min(axis=0) * [0, 1] + [bare.label["nose"][0], -3]
        ),
    )
    if (room := nose[2] - lip[2]) < 0.2 * bare.size:
        return subject
    points, triangles = ball(random.uniform(0.6, 1), 10)
    points *= [bare.size * random.uniform(0.35, 0.65), 0.12 * bare.size, 0.27 * room]
    points[:, 2] -= random.uniform(0, 0.7) * points[:, 0] ** 2 / bare.size
    return with_piece(
        subject, points + lip + [0, 0, 0.3 * room], triangles, _hair_colour(random), BEARD
    )
