"""Writes a performance to the controls, as an action on an NLA strip."""

import itertools
import math
import uuid
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field, replace
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Action, FCurve, Scene

from ...behaviour.actor import Actor
from ...behaviour.performance import perform
from ...errors import Warn, quoted
from ...jobs import Job, finish, scale_progress
from ...maths import Floats, smoothstep
from ...model.clip import Clip
from ...model.events import Inputs
from ...model.persona import Persona
from ...model.thinning import Keys, thin
from ...model.timeline import Script, Timeline, clip_timeline
from ..animation import bake_records, baked_actions, blockers
from ..animation.bake_records import BakeRecord
from ..character import identity, overrides
from ..character.character import Character
from ..character.controls import AXES
from ..character.custom_channels import CustomChannels
from ..character.posing import Target, animation_owners, direct_targets, targets
from ..common import compat, fcurves, stored, timing
from ..common.access import Animated, required, shape_keys_of
from ..rig import control_rig
from ..settings import slider_settings
from ..shot import kept_scripts, line_markers, mood_curves
from ..shot.record import ShotRecord
from ..shot.scene_performance import PerformOptions, frame_range, perform_in_scene
from ..sound import sound_strips

WEIGHT_TOLERANCE, ROTATION_TOLERANCE = 0.008, 0.001
SHOT = "Shot"  # This is what the sidebar calls its bakes.
_EASE_FRAMES = 4
_Place = tuple[Animated, str, int]  # A curve is known by its owner, its path and its index.


@dataclass(frozen=True)
class BakeOptions:
    name: str = "Mien"
    set_range: bool = True
    performance: PerformOptions = field(default_factory=PerformOptions)
    keep_script: bool = False  # Without scripts, this plays the shot's script again.


class Baked(NamedTuple):
    action: Action  # This is the face's, where a bake takes several actions.
    clip: Clip
    character: Character  # It has controls now.


def bake_scripts(
    scene: Scene, character: Character, scripts: Sequence[Script], options: BakeOptions, warn: Warn
) -> Job[Baked]:
    """Bake the scripts with all that the scene adds to them, or else the frame range."""
    _require_bakeable(scene, character)
    line_markers.apply_edits(scene)
    is_replayed = options.keep_script and not scripts
    holder = kept_scripts.holder_of(scene, character) if is_replayed else None
    kept, fps, played = holder and kept_scripts.load(holder), timing.scene_fps(scene), [*scripts]
    old = bake_records.record_of(baked_actions.playing_bake(character))
    if kept:
        start = min(kept.start, scene.frame_start)
        options = replace(options, performance=replace(options.performance, start=start))
        played = [*map(Script.fixed, kept.from_frame(start, fps)), frame_range(scene, start)]
    job = perform_in_scene(scene, character, played, options.performance, warn)
    timelines, clip = yield from scale_progress(job, 0.0, 0.99)
    yield 1.0
    face, start = character.face, options.performance.start_in(scene)
    sounds = sound_strips.replacing_script_sounds(scene, face, timelines, start, warn)
    with nullcontext() if kept else sounds:
        character = control_rig.with_controls(scene, character, warn)
        if scripts:
            holder = kept_scripts.new_holder(options.name, kept_scripts.Kept(start, [*timelines]))
        identity.claim(scene, face).set_script(holder)
        record = _shot_record(scene, character, timelines, options)
        action = _bake(scene, character, clip, start, record, warn)
    if holder:
        action[stored.SCRIPT_HOLDER] = holder
    mood_curves.remember(action, timelines, clip, start)
    slider_settings(face).reset()  # The face no longer shows the sliders' pose.
    if options.set_range and scripts:
        scene.frame_start = min(scene.frame_start, start)
        scene.frame_end = start + len(clip.times) - 1
    elif kept and old and old.fps and not math.isclose(old.fps, fps):
        sound_strips.follow_rate(scene, face, kept.start, fps / old.fps)
        scene.frame_end = max(scene.frame_end, start + len(clip.times) - 1)
    return Baked(action, clip, character)


def bake_again(scene: Scene, character: Character, warn: Warn) -> Job[Baked]:
    """Bake the shot as it now is, under the present bake's name and with what that overrode."""
    old = bake_records.record_of(baked_actions.playing_bake(character))
    given = dict(old.overrides if old else {})
    given["persona"] = given.get("persona") and Persona(**given["persona"])
    if old and old.fps and old.fps < timing.scene_fps(scene):  # Each line now takes more frames.
        ends = (compat.strip_frames(strip)[2] for strip in ShotRecord.of(scene, character).lines)
        scene.frame_end = math.ceil(max([scene.frame_end, *ends]))
    options = BakeOptions(old.name if old else SHOT, True, PerformOptions(**given), True)
    return bake_scripts(scene, character, [], options, warn)


def _shot_record(
    scene: Scene, character: Character, timelines: Sequence[Timeline], options: BakeOptions
) -> BakeRecord:
    """Return a record of what a bake is made from, and tie its looks' names to objects."""
    shot, given = ShotRecord.of(scene, character), options.performance
    for label in shot.look_labels.union(*(timeline.targets for timeline in timelines)):
        shot.identity.pin(scene, label)
    persona = given.persona and asdict(given.persona)
    overrides = {"seed": given.seed, "use_constraints": given.use_constraints, "persona": persona}
    record = _new_record(scene, character, options.name)
    return replace(record, sync=shot.sync, acting=shot.acting, overrides=overrides)


def bake_take(
    scene: Scene, character: Character, take: Clip, start: int, overdub: bool, warn: Warn
) -> Action:
    """Bake a live take to a new action. An overdub keeps the rest of the present bake."""
    _require_bakeable(scene, character)
    # The take was mixed with the character's mood as it was played, so no actor is laid over it.
    script = Script.fixed(clip_timeline(take, is_mixed=True))
    clip = finish(perform([script], Actor(), timing.scene_fps(scene), Inputs(), warn)).clip
    taken = {*bpy.data.actions.keys(), *bake_records.names()}
    name = next(name for name in map("Take {}".format, itertools.count(1)) if name not in taken)
    character = control_rig.with_controls(scene, character, warn)
    record = _new_record(scene, character, name)
    action = _bake(scene, character, clip, start, record, warn, overdub)
    identity.claim(scene, character.face).set_script(None)
    return action


def _require_bakeable(scene: Scene, character: Character) -> None:
    character.require_animatable()
    bakes = filter(None, map(baked_actions.assigned_bake, animation_owners(character)))
    stored.require_supported([*bakes, *sound_strips.all_in(scene)])


def _new_record(scene: Scene, character: Character, name: str) -> BakeRecord:
    face, fps = character.face, timing.scene_fps(scene)
    return BakeRecord(name, uuid.uuid4().hex, fps, True, identity.claim(scene, face).id)


def _bake(
    scene: Scene,
    character: Character,
    clip: Clip,
    start: int,
    record: BakeRecord,
    warn: Warn,
    overdub: bool = False,
) -> Action:
    """Bake a clip with a value on every frame, from frame `start`. Returns the controls' action."""
    controls = required(character.controls)
    overrides.make_editable([controls.object, character.face])
    everything = list(targets(character, clip))
    in_use = [target for target in everything if target.in_use]
    for message in missing_channel_warnings(character, clip):
        warn(message)
    others = filter(None, [character.armature, *map(shape_keys_of, character.meshes)])
    baked = (owner for owner in others if not owner.library and baked_actions.assigned_bake(owner))
    owners = list(dict.fromkeys([controls.object, *(target.owner for target in in_use), *baked]))
    earlier = {
        (owner, curve.data_path, curve.array_index): curve
        for owner in owners
        for curve in (baked_actions.assigned_bake_curves(owner) if overdub else ())
    }
    taken_off = baked_actions.take_off_bake(owners, warn)
    for target in in_use if overdub else everything:
        target.set(0)
    columns = {
        (target.owner, target.path, index): (values, _tolerance(target))
        for target in in_use
        for index, values in enumerate(target.values.T)
        if values.round(6).any() or target.name != "rotation_euler"
    }
    tracks = np.reshape([values for values, _ in columns.values()], (len(columns), len(clip.times)))
    if overdub:
        tracks, start = _spliced(tracks, start, list(columns), earlier)
    tolerances = np.array([tolerance for _, tolerance in columns.values()])
    contents = earlier | dict(zip(columns, thin(tracks, tolerances), strict=True))

    title = f"{character.name} {record.name}"
    name = title if len(Character.all_in(scene)) > 1 else record.name
    groups = {target.path: target.group for target in everything}
    parts: dict[Action, str | None] = {}
    for owner in owners:
        curves = {place[1:]: content for place, content in contents.items() if place[0] == owner}
        if parts and not curves:
            continue
        action = bake_records.action_for(owner, name, parts)
        hand_keys = compat.assigned(required(owner.animation_data_create()))
        collection = compat.assign_new_curves(action, owner)
        for (path, index), content in curves.items():
            curve = fcurves.new(collection, path, index, groups.get(path, "Face"))
            if isinstance(content, Keys):
                fcurves.fill(curve, content, start)
            else:
                fcurves.copy(content, curve)
        baked_actions.push_bake_to_nla(owner, hand_keys).name = title
    # Had the old actions gone first, a new one could take an old one's place in memory. Blender's
    # undo would then think the controls unchanged, and leave their strip with a freed action.
    bake_records.retire(taken_off, record, warn)
    for action, part in parts.items():
        action.name = f"{name} ({part})" if part else name
        bake_records.mark(action, record, part)
    moved = [target.holder for target in direct_targets(character, clip) if target.in_use]
    for message in blockers.find(character, moved):
        warn(message)
    return next(iter(parts))


def missing_channel_warnings(character: Character, clip: Clip) -> Iterator[str]:
    """Yield a warning for each part of the clip that this character cannot show."""
    asked = (name for name in clip.channels if name not in clip.unasked)
    if unsupported := character.binding.unsupported(asked):
        yield f"this character has nothing to show {', '.join(unsupported)} with"
    if missing := CustomChannels(character, clip).missing:
        yield f"this character has no bone or key {', '.join(map(quoted, missing))}"
    if not clip.channels:
        yield "nothing moves in this animation"


def _spliced(
    tracks: Floats, start: int, places: list[_Place], earlier: dict[_Place, FCurve]
) -> tuple[Floats, int]:
    """Splice the tracks into the curves that they replace, easing in and out just outside them."""
    end = start + tracks.shape[1] - 1
    ends = [start, end, *(frame for curve in earlier.values() for frame in curve.range()[:])]
    frames = np.arange(math.floor(min(ends)), math.ceil(max(ends)) + 1)
    share = smoothstep(start - _EASE_FRAMES, start, frames)
    share *= smoothstep(end + _EASE_FRAMES, end, frames)
    held = tracks[:, np.clip(frames - start, 0, end - start)]
    old = [
        [*map(curve.evaluate, frames.tolist())] if curve else 0 * frames
        for curve in map(earlier.get, places)
    ]
    return np.array(old, float).reshape(held.shape) * (1 - share) + held * share, int(frames[0])


def _tolerance(target: Target) -> float:
    if target.custom and target.name.rpartition(" ")[2] in AXES:
        return math.degrees(2 * ROTATION_TOLERANCE)
    return WEIGHT_TOLERANCE if target.custom or target.name == "value" else ROTATION_TOLERANCE
