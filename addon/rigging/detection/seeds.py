"""Rough guesses at a face, from its rig or its eyeballs, and turning a guess into landmarks."""

from itertools import combinations

import numpy as np

from ...maths import Floats, lengths, normalised, transformed
from ...model import point_names as fp
from ...vision import face_models
from ..anatomy.fit import template_openings
from ..anatomy.template import template
from ..geometry.symmetry import Plane, refined_plane
from . import human
from .clues import Clues, Detection
from .face_view import FaceView, Seed
from .outlines import has_drawn_eyes, traced_landmarks

_UP = np.array([0.0, 0.0, 1.0])
_MAX_LEAN = np.cos(np.radians(35))  # A face that seems to lean less than this stands upright.
_FACE_MIDDLE, _FACE_RADIUS = np.array([0.0, 10.0, -25.0]), 110.0
_MAX_PIECES = 200
_MIN_BULK = 2.0  # There is at least this many times as much head behind the eyes as before them.
_HEAD_SHARE = 0.45  # Without a head bone, eyes are looked for in this top share of a character.


def from_seed(clues: Clues, seed: Seed) -> Detection | None:
    if not seed.is_face_shaped or (face := FaceView.of(clues, seed)) is None:
        return None
    is_skin = clues.island == face.skin_label
    fitted = None if has_drawn_eyes(face, seed) else human.near(clues, seed.from_face, is_skin)
    return fitted or traced_landmarks(face, seed)


def upright(clues: Clues, from_face: Floats) -> Floats:
    """Square a guess at face space with the head's own plane of symmetry, and with +Z if near."""
    scale, middle = float(np.linalg.norm(from_face[:3, 0])), transformed(from_face, _FACE_MIDDLE)
    left, _, up = normalised(from_face[:3, :3].T)
    head = clues.surface.subset(lengths(clues.surface.points - middle) < _FACE_RADIUS * scale)
    plane = Plane(left, float(left @ middle))
    if len(head.triangles) >= 20 and head.areas.any():
        found = refined_plane(plane, head.samples(300)[0], head, head.bvh)[1]
        plane = found if found.normal @ left > 0.9 else plane
    # A scan's head may be thrown back, but a level one is taken to look straight ahead.
    is_level = abs(plane.normal @ _UP) < 0.02 and up @ _UP > _MAX_LEAN
    back = normalised(np.cross(_UP if is_level else up, plane.normal))
    matrix = np.eye(4)
    matrix[:3, :3] = np.column_stack([plane.normal, back, np.cross(plane.normal, back)]) * scale
    middle = middle - plane.heights(middle) * plane.normal
    matrix[:3, 3] = middle - matrix[:3, :3] @ _FACE_MIDDLE
    return matrix


def by_rig(clues: Clues) -> Detection | None:
    """Start from the eye bones, or from where the character's own keys move."""
    places = clues.rig.places
    if not {"eye.L", "eye.R"} <= places.keys():
        return None
    return _from_eyes(clues, places["eye.L"], places["eye.R"], places.get("mouth"))


def by_eyeballs(clues: Clues) -> Detection | None:
    """Start from a level pair of like, round pieces that sit side by side on a head."""
    points, island = clues.surface.points, clues.island
    heights = clues.geometry.points[clues.may_be_skin, 2]
    on_head = points[:, 2] > heights.max() - _HEAD_SHARE * np.ptp(heights)
    if clues.rig.on_head is not None:
        on_head = clues.rig.on_head[clues.sources]
    labels, counts = np.unique(island[on_head], return_counts=True)
    pieces = [points[island == label] for label in labels[np.argsort(-counts)[:_MAX_PIECES]]]
    boxes = [(own.mean(axis=0), np.ptp(own, axis=0)) for own in pieces if len(own) >= 8]
    round_ones = [
        (centre, size[2])
        for centre, size in boxes
        if 0.5 < size[:2].max() / (size[2] or np.nan) < 1.6
    ]
    for (one, size), (other, other_size) in combinations(
        sorted(round_ones, key=lambda own: -own[1])[:12], 2
    ):
        apart = float(lengths(one - other))
        if (
            abs(size / other_size - 1) + abs(one[2] - other[2]) / size > 0.1
            or not size < apart < 6 * size
        ):
            continue
        # The head's mass lies behind its eyes, which says which of the two is the left.
        middle = (one + other) / 2
        behind = points[lengths(points - middle) < 2 * apart].mean(axis=0) - middle
        left, right = (one, other) if np.cross(_UP, one - other) @ behind > 0 else (other, one)
        if _is_set_in(clues, left, right, size) and (
            detection := _from_eyes(clues, left, right, None)
        ):
            return detection
    return None


def _is_set_in(clues: Clues, left: Floats, right: Floats, size: float) -> bool:
    """Eyes have a head behind them, and lie at its front. Ears and bobbles stand clear of it."""
    back = normalised(np.cross(_UP, left - right))
    apart, bvh = float(lengths(left - right)), clues.surface.bvh
    if any(bvh.place(eye + back * 0.75 * size, back) is None for eye in (left, right)):
        return False
    middle, reach = (left + right) / 2, 10 * apart
    ends = [bvh.place(middle + way * reach * back, -way * back) for way in (-1, 1)]
    front, rear = (np.nan if end is None else float((end - middle) @ back) for end in ends)
    return bool(rear > _MIN_BULK * max(abs(front), 0.2 * apart))


def _from_eyes(clues: Clues, left: Floats, right: Floats, mouth: Floats | None) -> Detection | None:
    if not (scale := float(lengths(left - right)) / (2 * template().eye_centre[0])):
        return None
    across = normalised(left - right)
    back = normalised(np.cross(_UP, across))
    from_face = np.eye(4)
    from_face[:3, :3] = np.column_stack([across, back, np.cross(across, back)]) * scale
    from_face[:3, 3] = (left + right) / 2
    places = {name: template().position(name) for name in face_models.POINTS}
    seed = Seed(from_face, places, is_sure=False)
    if mouth is not None:
        height = transformed(np.linalg.inv(from_face), mouth)[2]
    elif (face := FaceView.of(clues, seed)) is None or (height := face.mouth_height()) is None:
        return None
    stretch = height / template_openings()["mouth"].middle[2]
    if not 0.3 < stretch < 2.5:
        return None
    for name, place in places.items():
        if place[2] < template().position(fp.LEFT_LOWER_LID)[2] - 1:
            places[name] = place * [1, 1, stretch]
    return from_seed(clues, seed)
