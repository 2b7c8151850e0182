"""Gives a copy of a character what it still shares with its original: meshes and controls."""

from typing import Any

import numpy as np
from bpy.types import ArmatureModifier, Object, Scene

from ..common import compat, drivers, stored
from ..common.access import armature_data, mesh_of, pose_bones, required, shape_keys_of, view_layer
from ..common.usage import users_of
from . import control_drivers
from .character import Character
from .identity import find
from .key_discovery import key_names
from .overrides import is_linked
from .skeleton import armature_of


def separate(scene: Scene, chosen: Object | None = None) -> None:
    """Make each copy in the scene a character of its own, which looks and plays as it did."""
    characters = Character.all_in(scene)
    while any(_give_armature(scene, character, chosen) for character in characters):
        characters = Character.all_in(scene)
    for character in characters:
        if (controls := character.controls) is None or is_linked(character.face):
            continue
        others = (other for other in characters if other is not character)
        # Blender leaves an appended character's drivers on the library's, if that is linked too.
        if controls.object.library or any(controls.object.parent in one.objects for one in others):
            _take_over(character, controls.object)
        elif len(characters) > 1 and _shares_polish(controls.object):
            _copy_polish(controls.object)


def _give_armature(scene: Scene, character: Character, chosen: Object | None) -> bool:
    """Give a face that was copied without its armature one of its own, and say if there was one.

    A copy that lies where the face does may be a backup or a level of detail, unless it is chosen.
    """
    if (armature := character.armature) is None:
        return False
    twins = [obj for obj in character.keyed if _are_twins(obj, character.face)]
    if len(twins) < 2:
        return False
    face, *others = sorted(twins, key=lambda obj: (not find(scene, obj).id, obj.session_uid))
    view_layer().update()
    moved = (obj for obj in others if obj == chosen or obj.matrix_world != face.matrix_world)
    if (copy := next(moved, None)) is None or is_linked(copy):
        return False
    shift = copy.matrix_world @ face.matrix_world.inverted_safe()
    parts = [copy] + [
        obj
        for obj in character.meshes
        if obj not in twins
        for first in character.meshes
        if _are_twins(obj, first) and obj != first and obj.matrix_world != first.matrix_world
        if np.allclose(np.array(obj.matrix_world), np.array(shift @ first.matrix_world), atol=1e-4)
    ]
    new = required(armature.copy())
    new.data, new.matrix_world = armature_data(armature).copy(), shift @ armature.matrix_world
    copy.users_collection[0].objects.link(new)
    for part in parts:
        placed = part.matrix_world.copy()
        for skin in part.modifiers:
            if isinstance(skin, ArmatureModifier) and skin.object == armature:
                skin.object = new
        part.parent = new if part.parent == armature else part.parent
        view_layer().update()
        part.matrix_world = placed
    view_layer().update()
    return armature_of(copy) == new


def _are_twins(one: Object, other: Object) -> bool:
    is_as_large = len(mesh_of(one).vertices) == len(mesh_of(other).vertices)
    return is_as_large and key_names(one) == key_names(other)


def _polish(controls: Object) -> Any:
    return controls.animation_data and controls.animation_data.action


def _shares_polish(controls: Object) -> bool:
    """Say whether other controls have had these hand keys for longer."""
    if not (polish := _polish(controls)) or polish.users < 2:
        return False
    sharers = filter(stored.CONTROLS.is_on, users_of([polish])[polish])
    return any(other.session_uid < controls.session_uid for other in sharers)


def _copy_polish(controls: Object) -> None:
    animation = required(controls.animation_data)
    action, slot = compat.assigned(animation)
    copy = required(required(action).copy())
    compat.assign(animation, copy, slot and copy.slots[slot.identifier])


def _take_over(character: Character, borrowed: Object) -> None:
    """Point the character's drivers and constraints at controls and keys of its own."""
    holder = character.armature or character.face
    controls = next(filter(stored.CONTROLS.is_on, holder.children), None)
    if controls is None:
        controls = required(borrowed.copy())
        controls.parent = holder
        holder.users_collection[0].objects.link(controls)
    if controls.data == borrowed.data:
        controls.data = armature_data(borrowed).copy()
    if _polish(controls) and _polish(controls) == _polish(borrowed):
        _copy_polish(controls)
    for obj in (obj for obj in character.keyed if mesh_of(obj).users > 1):
        obj.data = mesh_of(obj).copy()
    keys = [shape_keys_of(obj) for obj in (character.face, *character.keyed)]
    for owner in dict.fromkeys([controls, *keys]):
        for curve in drivers.all_on(owner):
            variables = required(curve.driver).variables
            for target in (target for variable in variables for target in variable.targets):
                if target.id == borrowed:
                    target.id = controls
                elif target.id_type == "KEY" and target.id not in keys and drivers.is_ours(curve):
                    # A key reads its namesake on the face, and a corrective its neighbours.
                    target.id = keys[0] if target.data_path == curve.data_path else owner
    for _, constraint in control_drivers.constraints(character):
        constraint.target = controls
    anchors: Any = pose_bones(controls)["anchor"].constraints
    for tie in (tie for constraint in anchors for tie in getattr(constraint, "targets", ())):
        tie.target = holder
