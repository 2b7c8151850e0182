"""Gives a copy of a character what it still shares with its original: meshes and controls."""

from typing import Any

from bpy.types import Object, Scene

from ..common import compat, drivers, stored
from ..common.access import armature_data, mesh_of, pose_bones, required, shape_keys_of
from ..common.usage import users_of
from . import control_drivers
from .character import Character
from .overrides import is_linked


def separate(scene: Scene) -> None:
    """Make each copy in the scene a character of its own, which looks and plays as it did."""
    if len(characters := Character.all_in(scene)) < 2:
        return
    for character in characters:
        if (controls := character.controls) and not is_linked(character.face):
            holder = controls.object.parent
            if any(holder in other.objects for other in characters if other is not character):
                _take_over(character, controls.object)
            elif _shares_polish(controls.object):
                _copy_polish(controls.object)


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
    swaps: dict[Any, Any] = {borrowed: controls}
    for obj in (obj for obj in character.keyed if mesh_of(obj).users > 1):
        keys, obj.data = shape_keys_of(obj), mesh_of(obj).copy()
        swaps[keys] = shape_keys_of(obj)
    owners = [controls, *map(shape_keys_of, character.keyed)]
    variables = (
        variable
        for owner in owners
        for curve in drivers.all_on(owner)
        for variable in required(curve.driver).variables
    )
    for target in (target for variable in variables for target in variable.targets):
        if target.id in swaps:
            target.id = swaps[target.id]
    for _, constraint in control_drivers.constraints(character):
        constraint.target = controls
    anchors: Any = pose_bones(controls)["anchor"].constraints
    for tie in (tie for constraint in anchors for tie in getattr(constraint, "targets", ())):
        tie.target = holder
