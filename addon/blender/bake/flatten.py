"""Replaces the controls with plain keyframes on the shapes and bones."""

import uuid
from dataclasses import replace

import numpy as np
from bpy.types import Action, Scene

from ...errors import MienError, Warn
from ...model.control_layout import group_of
from ..animation import bake_records, baked_actions, blockers, control_upgrade, played_poses, solo
from ..animation.bake_records import BakeRecord
from ..animation.played_poses import Poses, Track
from ..character import control_drivers, identity, posing
from ..character.character import Character
from ..common import compat, drivers, stored
from ..common.access import Animated, required, shape_keys_of
from ..common.meshes import key_blocks
from ..common.timing import scene_fps
from ..rig import control_rig


def flatten(scene: Scene, character: Character, warn: Warn) -> Action | None:
    """Key all that the face plays, and take the controls off. Returns its action, if it moves."""
    if (controls := character.controls) is None:
        return baked_actions.playing_bake(character)
    character.require_animatable()
    if not character.can_add_drivers:
        raise MienError(f"the controls of '{character.name}' are linked; make it local first")
    bones = [bone for bone, _ in control_drivers.constraints(character)]
    is_animated = bool(solo.players(controls.object))
    owners = solo.owners(character, character.objects) if is_animated else []
    poses = played_poses.sample(scene, character, bones, played_poses.frames_of(scene, owners))
    tracks = _tracks(character, poses)
    about = control_upgrade.flattened_record(character, controls)
    baked = baked_actions.playing_bake(character)
    polish = required(controls.object.animation_data).action
    record = bake_records.record_of(baked) or BakeRecord("Mien", "", scene_fps(scene), False)
    actions: dict[Action, str | None] = {}
    if is_animated:
        if baked and baked.name == record.name:
            bake_records.rename(baked, f"{record.name} (controls)")
        for owner, curves in tracks.items():
            action = bake_records.action_for(owner, record.name, actions)
            baked_actions.make_way(owner)
            played_poses.write(action, owner, curves, poses.frames.start)
        stored.FLATTENED.save(main := next(iter(actions)), about)
        pointers = {stored.LAYERED_BAKE: baked, stored.LAYERED_POLISH: polish != baked and polish}
        for name, pointed in pointers.items():
            if pointed:
                main[name] = pointed
    driven = [
        (key, float(track[0]))
        for mesh, weights in poses.weights.items()
        for name, track in weights.items()
        if control_drivers.is_driven(key := key_blocks(mesh)[name])
    ]
    for key, value in driven:
        key.driver_remove("value")
        key.value = value
    control_rig.remove_controls(
        character, keeps_correctives=any(value for _, value in driven) or is_animated
    )
    for bone, turns in poses.turns.items():
        name, values = posing.rotation_property(bone, turns)
        setattr(bone, name, values[0].tolist())
    owned = identity.claim(scene, character.face).id
    flat = replace(record, id=uuid.uuid4().hex, character=owned, is_layered=False)
    for action, part in actions.items():
        bake_records.mark(action, flat, part)
    scene.frame_set(scene.frame_current)
    turned = [bone for bone, turns in poses.turns.items() if np.ptp(turns, axis=0).max() > 1e-3]
    for message in blockers.find(Character.from_object(character.face, scene), turned):
        warn(message)
    return next(iter(actions), None)


def _tracks(character: Character, poses: Poses) -> dict[Animated, list[Track]]:
    """Return the curves for each data-block, the face's keys first."""
    tracks: dict[Animated, list[Track]] = {}
    for mesh in sorted(character.keyed, key=lambda mesh: mesh != character.face):
        keys = required(shape_keys_of(mesh))
        beneath = {
            curve.data_path
            for player in solo.players(keys)
            for curve in compat.played_curves(player)
        }
        every = [
            Track(drivers.Source.of(key).path, 0, group_of(character.keys.get(name, {})), track)
            for name, key in key_blocks(mesh).items()
            if control_drivers.is_driven(key)
            for track in [poses.weights[mesh][name]]
        ]
        moving = [track for track in every if track.values.any() or track.path in beneath]
        # The face's action is the one that a bake is known by, so it has a curve in any case.
        if chosen := moving or every[: not tracks]:
            tracks[keys] = chosen
    if poses.turns:
        tracks[required(character.armature)] = played_poses.rotation_tracks(poses.turns)
    return tracks
