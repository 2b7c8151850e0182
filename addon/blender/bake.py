"""Writes a performance as F-curves in a named action."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Action, FCurve, Scene

from ..behaviour import listening
from ..behaviour.acting import perform
from ..errors import Warn, quoted
from ..face.clip import Clip
from ..face.events import Inputs
from ..face.persona import Persona
from ..face.thinning import Keys, thin
from ..face.timeline import Timeline
from ..jobs import Job, part_of
from . import direction, mood_plot, sound_strips, spoken_lines, takes, versions
from .character import Character
from .own_controls import OwnControls
from .posing import Target, animation_owners, obstacles, targets
from .scripts import marker_events

WEIGHT_TOLERANCE, ROTATION_TOLERANCE = 0.008, 0.001
_ALIGNED = bpy.types.Keyframe.bl_rna.properties["handle_left_type"].enum_items["ALIGNED"].value


@dataclass(frozen=True)
class Options:
    name: str
    start: int | None = None  # the scene's first frame, unless given
    constraints: bool = True
    set_range: bool = True
    nla: bool | None = None  # as the last bake, unless given
    persona: Persona | None = None  # the character's own, unless given
    seed: int | None = None  # likewise
    inputs: Inputs = field(default_factory=Inputs)


class Baked(NamedTuple):
    action: Action  # the face's
    clip: Clip


def bake_scripts(
    scene: Scene, character: Character, scripts: Sequence[Timeline], options: Options, warn: Warn
) -> Job[Baked]:
    """The scripts with all that the scene adds to them, or without scripts the frame range."""
    character.require_editable()
    face, start = character.face, scene.frame_start if options.start is None else options.start
    heeded = {name for script in scripts for name in script.listens_to}
    marked = (at for at in marker_events(scene, start) if at.name.casefold() in heeded)
    inputs = replace(options.inputs, events=(*marked, *options.inputs.events))
    scripts = yield from part_of(listening.ready(scripts, inputs, warn), 0.0, 0.99)
    yield 1.0
    timelines = [
        *(scripts or [direction.whole_shot(scene)]),
        direction.emotion_list(scene, face, start),
        spoken_lines.timeline(scene, face, start),
    ]
    actor = direction.actor(scene, character, timelines, start, options.persona, options.seed)
    clip = perform(timelines, direction.scene_fps(scene), options.constraints, actor)
    action = _bake(character, clip, start, options, warn)
    sound_strips.replace_script_sounds(scene, face, scripts, start, warn)
    mood_plot.remember(action, scripts, clip, start)
    if settings := direction.settings_of(face):
        settings.use_nla = takes.is_layered(animation_owners(character))
    if options.set_range and scripts:
        scene.frame_start = min(scene.frame_start, start)
        scene.frame_end = start + len(clip.times) - 1
    return Baked(action, clip)


def _bake(character: Character, clip: Clip, start: int, options: Options, warn: Warn) -> Action:
    """Bake a clip with a value on every frame, from frame `start`. Returns the face's action."""
    everything = list(targets(character, clip))
    in_use = [target for target in everything if target.in_use]
    for message in dict.fromkeys(obstacles(character, in_use)):
        warn(message)
    if unshown := character.binding.unshown(clip.channels):
        warn(f"this character has nothing to show {', '.join(unshown)} with")
    if missing := OwnControls(character, clip).missing:
        warn(f"this character has no bone or key {', '.join(map(quoted, missing))}")
    if not clip.channels:
        warn("nothing moves in this animation")

    others = [character.armature, *(mesh.data.shape_keys for mesh in character.meshes)]
    baked = (owner for owner in others if owner and takes.playing(owner))
    owners = list(
        dict.fromkeys([*animation_owners(character), *(at.owner for at in in_use), *baked])
    )
    name, layered = options.name, takes.is_layered(owners) if options.nla is None else options.nla
    takes.clear_the_way(owners, name, layered, warn)
    for target in everything:
        target.set(0)
    columns = [
        (target, index)
        for target in in_use
        for index in range(target.values.shape[1])
        if target.values[:, index].round(6).any() or target.name != "rotation_euler"
    ]
    tracks = np.array([target.values[:, index] for target, index in columns])
    tolerances = np.array([_tolerance(target) for target, _ in columns])
    thinned = thin(tracks.reshape(len(columns), len(clip.times)), tolerances)

    actions: list[Action] = []
    for owner in owners:
        own = [
            (*column, keys)
            for column, keys in zip(columns, thinned, strict=True)
            if column[0].owner == owner
        ]
        if actions and not own:
            continue
        if not actions or not versions.HAS_SLOTS:
            label = owner.user.name if owner.id_type == "KEY" else owner.name
            actions.append(bpy.data.actions.new(f"{name} ({label})" if actions else name))
        hand_keys = versions.assigned(owner.animation_data_create())
        curves = versions.assign_new_curves(actions[-1], owner)
        for target, index, keys in own:
            _fill(curves.new(target.path, index=index), keys, start)
        if layered:
            takes.lay_down(owner, hand_keys)
    for action in actions:
        takes.stamp(action, name)
    return actions[0]


def _tolerance(target: Target) -> float:
    return WEIGHT_TOLERANCE if target.name == "value" else ROTATION_TOLERANCE


def _fill(curve: FCurve, keys: Keys, start: int) -> None:
    """Handles a third of the way to the next key make the Bezier the cubic that was fitted."""
    points = np.column_stack([keys.frames + start, keys.values])
    thirds = np.pad(np.diff(keys.frames) / 3, 1, constant_values=1.0)[:, None]
    heading = np.column_stack([np.ones(len(points)), keys.slopes])
    curve.keyframe_points.add(len(points))
    for side, reach in (("left", -thirds[:-1]), ("right", thirds[1:])):
        curve.keyframe_points.foreach_set(f"handle_{side}_type", [_ALIGNED] * len(points))
        handles = (points + heading * reach).astype(np.float32)
        curve.keyframe_points.foreach_set(f"handle_{side}", handles.ravel())
    curve.keyframe_points.foreach_set("co", points.astype(np.float32).ravel())
    curve.update()
