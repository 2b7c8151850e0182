"""Gives teeth, tongues, lashes and brows the keys that their character has only on its skin."""

import numpy as np
from bpy.types import Object

from ...errors import MienError, Warn, first_few
from ...maths import Floats, lengths, transformed
from ...model.key_names import KeyMap
from ...rigging.anatomy.part_roles import IN_MOUTH, LASHES
from ...rigging.shapes.following import Following
from ..character import control_drivers, generated_keys, key_discovery
from ..character.character import JAW_OPENERS, Character
from ..character.overrides import is_linked
from ..common import meshes
from ..common.access import changed, current_scene
from .head_finding import HeadSelection, find_head

# These are millimetres on a life-size head.
_MIN_TRAVEL, _MIN_KEY_TRAVEL, _ON_SKIN, _CELL = 0.02, 1.0, 3.0, 25.0
_MIN_NEAR = 0.5  # A part has this share of its vertices near skin that the keys move.
_seen: set[tuple[object, ...]] = set()


def add(character: Character, warn: Warn) -> Character:
    """Add the keys that are missing, and return the character as it is then.

    It looks at a character once, so that it can be called before anything is played.
    """
    if _state(character) not in _seen:
        parts = [obj for obj in character.meshes if _may_stay_behind(obj, character)]
        character = _renewed(character, parts, warn)
        _seen.add(_state(character))
    return character


def renew(character: Character, warn: Warn) -> Character:
    """Add the keys that are missing, and fit the others to the character's keys as they now are."""
    others = (obj for obj in character.meshes if obj != character.face)
    made = generated_keys.generated_names
    parts = [obj for obj in others if made(obj) or _may_stay_behind(obj, character)]
    return _renewed(character, parts, warn)


def _renewed(character: Character, parts: list[Object], warn: Warn) -> Character:
    if not parts or not _own_keys(character.face, character):
        return character
    try:
        found = find_head(character.face, None, parts)
        made = write(character, found, warn, [obj for obj in parts if _is_of_face(obj, found)])
    except MienError:  # Without a face to go by, nothing says that these are teeth or lashes.
        return character
    if made:
        names = first_few(f"'{obj.name}'" for obj in made)
        warn(f"{names} got shape keys, so as to move with the face")
        character = Character.from_object(character.face, current_scene())
        if character.controls and character.can_add_drivers:
            control_drivers.connect(character, character.controls)
    return character


def write(
    character: Character, found: HeadSelection, warn: Warn, parts: list[Object]
) -> list[Object]:
    """Make or renew the following keys of these parts, and return those that have any."""
    meanings = {obj: _own_keys(obj, character) for obj in found.objects}
    shapes: dict[Object, generated_keys.Shapes] = {obj: {} for obj in parts if obj in meanings}
    if not shapes or not meanings[found.face]:
        return []
    taken = {obj: _taken(obj) for obj in shapes}
    following = Following(found.head)
    to_local = {obj: found.to_local(obj)[:3, :3] for obj in meanings}
    for name, meaning in meanings[found.face].items():
        sculpted = np.zeros_like(found.head.points)
        for obj in (obj for obj in meanings if name in meanings[obj]):
            moves = _moves(obj, name) @ np.linalg.inv(to_local[obj]).T
            sculpted[found.rows[obj]] = moves
        offsets = following.offsets(sculpted, meaning)
        for obj in shapes:
            if name in taken[obj] or meaning in meanings[obj].values():
                continue
            moves = offsets[found.rows[obj]]
            # A key of Mien's with this name was made for Mien's own skin, and has to give way.
            is_ours = name in generated_keys.generated_names(obj)
            if lengths(moves).max() > _MIN_KEY_TRAVEL or is_ours:
                moved = np.flatnonzero(lengths(moves) > _MIN_TRAVEL)
                shapes[obj][name] = moved, moves[moved] @ to_local[obj].T
    made = [obj for obj in shapes if shapes[obj] and not _follows(obj, found.face, shapes[obj])]
    for obj in list(made):
        if is_linked(obj):
            warn(f"'{obj.name}' stays behind as the face moves; press Adopt Keys in its own file")
            made.remove(obj)
            continue
        meshes.make_single_user([obj], warn)
        generated_keys.write_keys(obj, shapes[obj], set())
    return made


def _state(character: Character) -> tuple[object, ...]:
    counts = ((obj.session_uid, len(key_discovery.key_names(obj))) for obj in character.keyed)
    return *counts, len(character.keys), len(current_scene().objects)


def _own_keys(obj: Object, character: Character) -> KeyMap:
    made = generated_keys.generated_names(obj)
    names = (name for name in key_discovery.key_names(obj) if name not in made)
    return {name: character.keys[name] for name in names if name in character.keys}


def _taken(obj: Object) -> set[str]:
    """Return the names of the keys that the user has made, sculpted or deleted."""
    untouched = (name for name, is_so in generated_keys.generated_keys(obj).items() if is_so)
    return generated_keys.generated_names(obj).union(key_discovery.key_names(obj)) - {*untouched}


def _moves(obj: Object, name: str) -> Floats:
    return meshes.key_moves(obj, meshes.key_blocks(obj)[name])


def _may_stay_behind(obj: Object, character: Character) -> bool:
    """Say whether a mesh is worth finding the face for, which takes seconds."""
    face = character.face
    eyes = {bone.name for role, bone in character.bones.items() if role.startswith("eye")}
    if obj == face or not meshes.is_surface(obj) or not obj.visible_get():
        return False
    had = generated_keys.generated_names(obj).union(key_discovery.key_names(obj))
    lacking = [
        name
        for name, meaning in _own_keys(face, character).items()
        if name not in had
        if had.isdisjoint(character.keys) or meaning.keys() <= JAW_OPENERS
    ]
    if not lacking or meshes.moves_with(obj, eyes).all():
        return False
    cells = _cells(transformed(character.to_face, meshes.world_points(obj)))
    to_face = character.to_face @ np.array(face.matrix_world)
    moves = (lengths(_moves(face, name) @ to_face[:3, :3].T) > _MIN_KEY_TRAVEL for name in lacking)
    skin = transformed(to_face, meshes.rest_points(face)[np.any([*moves], axis=0)])
    near = np.unique(
        [_cells(skin + _CELL * np.array(step) - _CELL) for step in np.ndindex(3, 3, 3)]
    )
    return bool(np.isin(cells, near).mean() > _MIN_NEAR)


def _is_of_face(obj: Object, found: HeadSelection) -> bool:
    """Say whether a mesh is in the mouth, on a lid or flat on the skin, as no prop would be."""
    head, rows = found.head, found.rows[obj]
    if np.isin(head.roles[rows], (*IN_MOUTH, LASHES)).any() or generated_keys.generated_names(obj):
        return True
    return bool(np.median(head.skin.bvh.anchors(head.points[rows]).gaps) < _ON_SKIN)


def _cells(points: Floats) -> Floats:
    return np.floor(points / _CELL) @ [1, 1e3, 1e6]


def _follows(part: Object, face: Object, shapes: generated_keys.Shapes) -> bool:
    """Say whether a part goes with the face already, by a modifier or a driven bone."""
    if generated_keys.generated_names(part):
        return False
    name = max(shapes, key=lambda name: lengths(shapes[name][1]).max(initial=0))
    key, before = meshes.key_blocks(face)[name], meshes.evaluated_points(part)
    with changed(key, value=float(key.value < 0.5)):
        return not np.array_equal(before, meshes.evaluated_points(part))
