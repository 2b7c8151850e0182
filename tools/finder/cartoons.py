"""Makes up simple characters with painted faces, and things that have none."""

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from addon.maths import Floats
from addon.rigging.geometry.surface import Surface
from addon.rigging.geometry.views import Appearance

from .labels import BEARD, HAIR, SIZE, SKIN, Subject, margin, outline
from .outfits import ball, with_piece

_SCALE = 2  # The texture has so many pixels for each of a label's.


def made_up(random: Generator, has_face: bool) -> Subject:
    skin = (
        random.uniform(0.25, 1, 3)
        if random.random() < 0.6
        else random.uniform(0.3, 1) * np.array([1, 0.78, 0.64])
    )
    picture = Image.new("RGB", (SIZE * _SCALE,) * 2, _rgb(skin))
    pen = ImageDraw.Draw(picture)
    _scribble(pen, random, random.integers(0, 3 if has_face else 9), 1.0 if has_face else 0.0)
    label = _paint_face(pen, random, skin) if has_face else {}
    half = random.uniform([0.32, 0.25, 0.36], [0.5, 0.45, 0.6])
    points, triangles = ball(random.uniform(0.3, 1.1), int(random.choice([10, 16, 40])))
    points *= half
    if is_thing := random.random() < 0.3:  # A bottle or a vegetable has its face on its trunk.
        points[:, 2] *= np.where(points[:, 2] < 0, random.uniform(1, 5), random.uniform(1, 2))
    if random.random() < 0.4:  # This is a nose or a muzzle.
        tip = np.array(label.get("nose", [180, 200])) / SIZE * [1, -1] + [-0.5, 0.5]
        nearness = np.exp(-((points[:, ::2] - tip) ** 2).sum(axis=1) / random.uniform(0.002, 0.03))
        points[:, 1] -= random.uniform(0.05, 0.25) * nearness * (points[:, 1] < 0)
    is_front = points[triangles, 1].mean(axis=1) < 0
    uvs = np.clip(points[triangles][..., ::2] + 0.5, 0.001, 0.999) * is_front[:, None, None]
    pixels = np.array(picture.convert("RGBA"), np.float32)[::-1] / 255
    looks = Appearance(uvs, np.zeros(len(triangles), int), [pixels])
    subject = Subject(Surface(points, triangles), looks, label, np.zeros(len(triangles), int))
    clothes = random.random(3) if random.random() < 0.6 else skin
    for size, place, colour in _body(random, half, clothes, skin):
        part, corners = ball(random.uniform(0.4, 1), 10)
        size = (
            np.minimum(size, np.max(size) * (np.array(size) == np.max(size)) + 0.04)
            if is_thing
            else size
        )
        subject = with_piece(subject, part * size + place, corners, colour, SKIN)
    for kind, size, place in (
        (HAIR, half * [1.1, 1.05, 0.75], half * [0, 0.2, 0.5]),
        (BEARD, half * [0.7, 0.6, 0.35], half * [0, -0.4, -0.85]),
    ):
        if has_face and not is_thing and random.random() < 0.25:
            part, corners = ball(1, 14)
            part *= random.uniform(0.94, 1.06, (len(part), 1))
            subject = with_piece(
                subject, part * size + place, corners, 0.6 * random.random(3), kind
            )
    return subject


def _body(random: Generator, head: Floats, clothes: Floats, skin: Floats) -> list[tuple]:
    """Return the half size, the place and the colour of each part, which may be none."""
    if random.random() < 0.2:
        return []
    trunk, limb = random.uniform([0.3, 0.25, 0.4], [0.8, 0.6, 1.3]), random.uniform(0.04, 0.2)
    middle, reach = np.array([0, 0.1, -head[2] * 0.9 - trunk[2]]), random.uniform(0.4, 1.3)
    parts: list[tuple] = [(trunk, middle, clothes)]
    for side in (-1, 1):
        shoulder = middle + [side * (trunk[0] * 0.6 + reach), 0, trunk[2] * 0.6]
        hip = middle + [side * trunk[0] / 2, 0, -trunk[2] * 0.8 - reach]
        parts += [([reach, limb, limb], shoulder, skin), ([limb, limb, reach], hip, clothes / 2)]
    return parts


def _rgb(colour: Floats) -> tuple[int, ...]:
    return tuple((255 * np.clip(colour, 0, 1)).astype(int).tolist())


def _flat(points: Floats) -> list[float]:
    return (_SCALE * np.asarray(points)).ravel().tolist()


def _scribble(pen: ImageDraw.ImageDraw, random: Generator, count: int, clear: float) -> None:
    """Draw spots, stripes and letters, which with `clear` at 1 keep away from the middle."""
    for _ in range(count):
        angle, colour = random.uniform(0, 7), _rgb(random.random(3) ** 2)
        place = 180 + random.uniform(140 * clear, 170) * np.array([np.cos(angle), np.sin(angle)])
        kind, size = random.integers(3), random.uniform(5, 30)
        if kind == 0:
            pen.circle(_flat(place), size, colour)
        elif kind == 1:
            pen.line(
                _flat(np.array([place, place + random.normal(0, 50, 2)])), colour, int(size / 2)
            )
        else:
            letters = "".join(map(chr, random.integers(65, 91, 4)))
            pen.text((place[0] * _SCALE, place[1] * _SCALE), letters, colour, font_size=3 * size)


def _paint_face(pen: ImageDraw.ImageDraw, random: Generator, skin: Floats) -> dict:
    between, ink = random.uniform, _rgb(skin * random.uniform(0, 0.3))
    apart, level, is_dot = between(30, 68), between(140, 175), random.random() < 0.4
    wide = apart * (between(0.12, 0.35) if is_dot else between(0.3, 0.7))
    tall = min(wide * (between(0.7, 1.7) if is_dot else between(0.3, 1.3)), 42)
    slant, taper = tall * between(-0.2, 0.5) * (not is_dot), between(0.35, 0.5 if is_dot else 0.9)
    iris, gaze = min(wide, 1.5 * tall) * between(0.3, 0.8), random.normal(0, 0.12 * wide, 2)
    colour, lash = _rgb(random.random(3) * 0.7), int(random.choice([1, 3, 6, 12]))
    white = _rgb(np.full(3, between(0.75, 1)) if random.random() < 0.85 else random.random(3))
    brow, arch = int(random.choice([0, 0, 4, 8, 16])), random.normal(0, 5, 3) - between(12, 26)
    label: dict = {"view": {}, "hair": []}
    for side, sign in (("R", -1), ("L", 1)):
        x = 180 + sign * apart
        ends = [[x - wide, level + sign * slant], [x + wide, level - sign * slant]]
        upper, lower = ([ends[0], [x, level + up * tall], ends[1]] for up in (-1, 1))
        eye = label[f"eye.{side}"] = {"upper": upper, "lower": lower, "taper": taper}
        pen.polygon(_flat(outline(eye)), ink if is_dot else white)
        if not is_dot:
            middle = np.array([x, level]) + gaze
            label[f"iris.{side}"] = [*middle, iris]
            disc = middle + iris * _circle()
            edge = margin(upper, taper), margin(lower, taper)
            for ring, fill in ((disc, colour), ((disc + middle) / 2, (10, 10, 10))):
                ring[:, 0] = ring[:, 0].clip(x - wide, x + wide)
                ring[:, 1] = ring[:, 1].clip(*(np.interp(ring[:, 0], *lid.T) for lid in edge))
                pen.polygon(_flat(ring), fill)
            pen.line(_flat(edge[0]), ink, lash, "curve")
        if lash > 2:
            pen.circle(_flat(np.array([x + wide / 4, level - tall / 4])), wide / 3, "white")
        line = np.column_stack([x + sign * (wide + 6) * np.arange(-1, 2), level - tall + arch])
        label[f"brow.{side}"] = {"line": line.tolist(), "thickness": brow}
        if brow:
            pen.line(_flat(margin(line.tolist(), 1)[::8]), ink, brow * _SCALE, "curve")
    if random.random() < 0.25:
        return label | _paint_muzzle(pen, random, skin, ink, level + tall + 0.5 * apart, apart)
    is_cute = is_dot and random.random() < 0.6
    height = level + apart * (between(0, 0.7) if is_cute else between(0.9, 1.9))
    half = (
        between(0.25, 1.2) * apart
        if height > level + tall + 25
        else between(0.3, 0.85) * (apart - wide)
    )
    smile = half * between(-0.2, 0.4 + 0.5 * is_cute)
    gap = half * between(0.15, 0.8) * (random.random() < 0.45 + 0.4 * is_cute)
    ends = [[180 - half, height - smile], [180 + half, height - smile]]
    upper, lower = ([ends[0], [180, height + by], ends[1]] for by in (-gap / 2, gap / 2))
    label["mouth"] = {"upper": upper, "lower": lower, "taper": between(0.3, 1.2)}
    lips = outline(label["mouth"])
    if not is_cute and random.random() < 0.25:
        pen.line(_flat(lips[::4]), _rgb(skin * [0.9, 0.5, 0.5]), int(between(12, 30)), "curve")
    pen.polygon(_flat(lips), ink if is_cute else (50, 10, 15))
    if gap and random.random() < 0.6 - 0.4 * is_cute:
        top = lips[5:36]
        pen.polygon(_flat(np.vstack([top, top[::-1] + [0, gap / 3]])), (235, 235, 225))
    pen.line(_flat(lips[::4]), ink, int(between(2, 8)), "curve")
    label["nose"] = [180, level + 0.55 * (height - gap / 2 - level)]
    label["chin"] = [180, height + gap / 2 + apart]
    if height > level + apart and random.random() < 0.5:
        nose = label["nose"] + _circle() * between(0.08, 0.3, 2) * apart
        pen.polygon(_flat(nose), _rgb(skin * between(0, 0.85)))
    return label


def _paint_muzzle(
    pen: ImageDraw.ImageDraw,
    random: Generator,
    skin: Floats,
    ink: tuple,
    level: float,
    apart: float,
) -> dict:
    """Paint a pale muzzle, a dark nose at this level, and under it a mouth like a W."""
    nose = random.uniform([0.2, 0.15], [0.6, 0.35]) * apart
    height, half = (
        level + nose[1] + apart * random.uniform(0.15, 0.5),
        apart * random.uniform(0.4, 1.2),
    )
    pale = [180, height - nose[1] / 2] + _circle() * [1.2 * half, height - level + 1.5 * nose[1]]
    pen.polygon(_flat(pale), _rgb(skin + random.uniform(0, 0.4)))
    dip, lift = half * random.uniform([0, -0.1], [0.25, 0.5])
    upper = [180, height] + np.column_stack(
        [half * np.linspace(-1, 1, 5), [-lift, dip, 0, dip, -lift]]
    )
    gap = half * random.uniform(0.2, 0.6) * (random.random() < 0.35)
    lower = upper + np.outer([0, 0.6, 1 + dip / half, 0.6, 0], [0, gap])
    pen.polygon(
        _flat(np.vstack([upper, lower[::-1]])),
        _rgb(random.uniform(0.2, 1) * np.array([0.9, 0.3, 0.35])),
    )
    for line in (upper, np.array([[180, level], [180, height]])):
        pen.line(_flat(line), ink, int(random.uniform(2, 7)), "curve")
    pen.polygon(
        _flat([180, level] + _circle() * nose), ink if random.random() < 0.7 else (220, 130, 140)
    )
    mouth = {"upper": upper.tolist(), "lower": lower.tolist(), "taper": 1}
    return {"mouth": mouth, "nose": [180, level], "chin": [180, height + gap + 0.6 * apart]}


def _circle() -> Floats:
    angles = np.linspace(0, 2 * np.pi, 32)
    return np.column_stack([np.cos(angles), np.sin(angles)])
