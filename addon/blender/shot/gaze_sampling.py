"""Follows the objects and characters that a character looks at, as its body carries its head."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...behaviour.gaze import GazeTargets
from ...jobs import finish
from ...maths import Floats, transformed
from ..animation import baked_actions, sampling
from ..character import control_drivers
from ..character.character import Character
from ..character.skeleton import armature_of, bone_transform
from ..common import stored
from ..common.access import all_changed, view_layer
from ..common.usage import actions_of
from ..settings import character_settings

_OWN_TURN_DEGREES = 8.0  # Less is only the sway of an idle or a walk.
_DEFAULT_PIVOT = np.array([0.0, 75.0, -70.0])  # A head with no bone turns about this in face space.


def character_of(scene: Scene, target: Object) -> Character | None:
    """Return the character that a target stands for. A prop that one holds stands for itself."""
    character = Character.from_object_if_rigged(target, scene)
    is_body = target.type == "ARMATURE" or any(mod.type == "ARMATURE" for mod in target.modifiers)
    return character if character and (is_body or target in character.keyed) else None


def still_targets(scene: Scene, character: Character, target: Object) -> GazeTargets:
    """Return the target as it is now, with the head where the neck holds it."""
    other = character_of(scene, target)
    place = other.to_world[:3, 3] if other else np.array(target.matrix_world.translation)
    seen = transformed(np.linalg.inv(character.to_world), place)
    turns_head = not character_settings(character.face).use_eyes_only
    return GazeTargets({target.name: seen[None]}, _head_pivot(character), target.name, turns_head)


def sample_targets(
    scene: Scene,
    character: Character,
    targets: Sequence[Object],
    default: Object | None,
    frames: list[float],
) -> GazeTargets:
    others = {target: other for target in targets if (other := character_of(scene, target))}
    with ExitStack() as stack:
        for member in {member.face: member for member in (character, *others.values())}.values():
            stack.enter_context(_without_acting(member))
        view_layer().update()
        to_world = _face_follower(character)
        followers = {target: _face_follower(other) for target, other in others.items()}

        head, turns = character.bones.get("head"), []
        bones = [bone for bone in (head, head and head.parent) if bone]

        def read() -> Floats:
            turns.append([np.array(bone.matrix_basis.to_quaternion()) for bone in bones])
            places = [
                followers[obj]()[:3, 3] if obj in followers else obj.matrix_world.translation[:]
                for obj in targets
            ]
            return transformed(np.linalg.inv(to_world()), np.array(places))

        if any(map(_may_move, [character.face, *targets])):
            shown = [mesh for member in (character, *others.values()) for mesh in member.meshes]
            stack.enter_context(sampling.meshes_at_rest(shown))
            samples = finish(sampling.sample_frames(scene, frames, read))
        else:
            samples = [read()] * len(frames)
    paths = zip(targets, np.array(samples).swapaxes(0, 1), strict=True)
    return GazeTargets(
        {target.name: path for target, path in paths},
        _head_pivot(character),
        default.name if default else None,
        not (character_settings(character.face).use_eyes_only or _is_turned(np.array(turns))),
    )


def _is_turned(quaternions: Floats) -> bool:
    """Say whether the body's own animation turns the head, which Look At then leaves to it."""
    cosines = np.abs((quaternions * quaternions[0]).sum(axis=-1)) if quaternions.size else 1.0
    return bool(np.min(cosines) < np.cos(np.radians(_OWN_TURN_DEGREES) / 2))


def _face_follower(character: Character) -> Callable[[], Floats]:
    """Return a function that gives the matrix from face space to the world on any frame."""
    head, carrier = character.bones.get("head"), character.armature or character.face
    local = np.linalg.inv(character.to_face @ np.array(carrier.matrix_world))
    return lambda: (
        (bone_transform(head) if head else np.eye(4)) @ np.array(carrier.matrix_world) @ local
    )


@contextmanager
def _without_acting(character: Character) -> Iterator[None]:
    """Leave the head to the body's own animation, or the last bake would steer the next."""
    armature = character.armature
    curves = baked_actions.assigned_bake_curves(armature) if armature else []
    every: list[Any] = [*curves, *(con for _, con in control_drivers.constraints(character))]
    # Without controls the bake will replace the pose that the head has now.
    head = character.bones.get("head") if curves or not character.controls else None
    before = head and head.matrix_basis.copy()
    with all_changed(every, mute=True), ExitStack() as restoring:
        if head:
            restoring.callback(setattr, head, "matrix_basis", before)
            head.matrix_basis = Matrix.LocRotScale(head.location[:], None, head.scale[:])
        yield


def _head_pivot(character: Character) -> Floats:
    if (head := character.bones.get("head")) is None or character.armature is None:
        return _DEFAULT_PIVOT
    joint = character.armature.matrix_world @ head.bone.head_local
    return transformed(character.to_face, np.array(joint))


def _may_move(obj: Object | None) -> bool:
    if obj is None:
        return False
    animation, armature = obj.animation_data, armature_of(obj)
    is_animated = animation and (
        animation.drivers or not all(map(stored.BAKE.is_on, actions_of(animation)))
    )
    carriers = {obj.parent, armature} - {obj}
    return bool(is_animated or obj.constraints or obj.rigid_body) or any(map(_may_move, carriers))
