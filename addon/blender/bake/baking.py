"""Writes a performance as F-curves in a named action."""

import itertools
import math
import uuid
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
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
from ...model.thinning import Keys, thin
from ...model.timeline import Script, clip_timeline
from ..animation import bake_records, baked_actions, blockers
from ..animation.bake_records import BakeRecord
from ..character import numbering, overrides
from ..character.character import Character
from ..character.controls import AXES
from ..character.custom_channels import CustomChannels
from ..character.posing import Target, animation_owners, direct_targets, targets
from ..common import compat, fcurves, meshes, stored, timing
from ..common.access import Animated, mesh_of, required
from ..settings import character_settings, slider_settings
from ..shot import line_markers, mood_curves, script_takes
from ..shot.scene_performance import PerformOptions, frame_range, perform_in_scene
from ..sound import sound_strips

WEIGHT_TOLERANCE, ROTATION_TOLERANCE = 0.008, 0.001
_EASE_FRAMES = 4
_Place = tuple[Animated, str, int]  # A curve is known by its owner, its path and its index.


@dataclass(frozen=True)
class BakeOptions:
    name: str = "Mien"
    set_range: bool = True
    use_nla: bool | None = None  # None stands for the character's NLA Strip setting.
    performance: PerformOptions = field(default_factory=PerformOptions)
    keep_script: bool = False  # Without scripts, this plays the present bake's script again.


class Baked(NamedTuple):
    action: Action  # This is the face's, where a bake takes several actions.
    clip: Clip


def bake_scripts(
    scene: Scene, character: Character, scripts: Sequence[Script], options: BakeOptions, warn: Warn
) -> Job[Baked]:
    """Bake the scripts with all that the scene adds to them, or else the frame range."""
    _require_bakeable(scene, character)
    line_markers.apply_edits(scene)
    earlier = script_takes.playing(character) if options.keep_script and not scripts else None
    if earlier:
        take = stored.SCRIPT_TAKE.load(earlier)
        start = min(take["start"], scene.frame_start)
        options = replace(options, performance=replace(options.performance, start=start))
        kept = map(Script.fixed, script_takes.timelines(scene, character, start))
        played = [*kept, frame_range(scene, start)]
    job = perform_in_scene(
        scene, character, played if earlier else scripts, options.performance, warn
    )
    timelines, clip = yield from scale_progress(job, 0.0, 0.99)
    yield 1.0
    face, start = character.face, options.performance.start_in(scene)
    use_nla = _uses_nla(character) if options.use_nla is None else options.use_nla
    sounds = sound_strips.replacing_script_sounds(scene, face, timelines, start, warn)
    with nullcontext() if earlier else sounds:
        action = _bake(scene, character, clip, start, options.name, use_nla, warn)
    numbering.claim_number(scene, face)
    if earlier:
        stored.SCRIPT_TAKE.save(action, take)
    if scripts:
        script_takes.remember(action, timelines, start)
    mood_curves.remember(action, timelines, clip, start)
    if not character.controls:
        character_settings(face).use_nla = use_nla
    slider_settings(face).reset()  # The face no longer shows the sliders' pose.
    if options.set_range and scripts:
        scene.frame_start = min(scene.frame_start, start)
        scene.frame_end = start + len(clip.times) - 1
    return Baked(action, clip)


def bake_take(
    scene: Scene, character: Character, take: Clip, start: int, overdub: bool, warn: Warn
) -> Action:
    """Bake a live take to a new action. An overdub keeps the rest of the present bake."""
    _require_bakeable(scene, character)
    # The take was mixed with the character's mood as it was played, so no actor is laid over it.
    script = Script.fixed(clip_timeline(take, is_mixed=True))
    clip = finish(perform([script], Actor(), timing.scene_fps(scene), Inputs(), warn)).clip
    names = (f"Take {number}" for number in itertools.count(1))
    name = next(name for name in names if name not in bpy.data.actions)
    return _bake(scene, character, clip, start, name, _uses_nla(character), warn, overdub)


def _require_bakeable(scene: Scene, character: Character) -> None:
    character.require_animatable()
    bakes = filter(None, map(baked_actions.assigned_bake, animation_owners(character)))
    stored.require_supported([*bakes, *sound_strips.all_in(scene)])


def _uses_nla(character: Character) -> bool:
    """Read the NLA Strip setting. Until it has been set, a bake on a strip stays on one."""
    settings = character_settings(character.face)
    if settings.is_property_set("use_nla"):
        return settings.use_nla
    return baked_actions.is_layered(animation_owners(character))


def _bake(
    scene: Scene,
    character: Character,
    clip: Clip,
    start: int,
    name: str,
    use_nla: bool,
    warn: Warn,
    overdub: bool = False,
) -> Action:
    """Bake a clip with a value on every frame, from frame `start`. Returns the face's action."""
    if controls := character.controls:
        overrides.make_editable([controls.object, character.face])
        # On a strip, the bake leaves the active action to the hand layer.
        use_nla, title = True, f"{controls.character_name} {name}"
    else:
        overrides.make_keys_editable(character.keyed, character.objects)
        meshes.make_single_user(character.keyed, warn)
        title = name
    everything = list(targets(character, clip))
    in_use = [target for target in everything if target.in_use]
    for message in missing_channel_warnings(character, clip):
        warn(message)
    others = [character.armature, *(mesh_of(mesh).shape_keys for mesh in character.meshes)]
    baked = (
        owner
        for owner in others
        if owner and not owner.library and baked_actions.assigned_bake(owner)
    )
    owners = list(
        dict.fromkeys([*animation_owners(character), *(target.owner for target in in_use), *baked])
    )
    earlier = {
        (owner, curve.data_path, curve.array_index): curve
        for owner in owners
        for curve in (baked_actions.assigned_bake_curves(owner) if overdub else ())
    }
    baked_actions.remove_previous_bake(character.face, owners, name, use_nla, warn)
    for target in in_use if overdub else everything:
        target.set(0)
    columns = {
        place: (target.values[:, index], _tolerance(target))
        for target in in_use
        for index in range(target.values.shape[1])
        if (place := (target.owner, target.path, index))
        if target.values[:, index].round(6).any() or target.name != "rotation_euler"
    }
    tracks = np.reshape([values for values, _ in columns.values()], (len(columns), len(clip.times)))
    if overdub:
        tracks, start = _spliced(tracks, start, list(columns), earlier)
    tolerances = np.array([tolerance for _, tolerance in columns.values()])
    contents = earlier | dict(zip(columns, thin(tracks, tolerances), strict=True))

    groups = {target.path: target.group for target in everything}
    actions: list[Action] = []
    parts: dict[Action, str | None] = {}
    for owner in owners:
        own = {place[1:]: content for place, content in contents.items() if place[0] == owner}
        if actions and not own:
            continue
        actions.append(compat.action_for(owner, title, actions[0] if actions else None))
        parts.setdefault(actions[-1], compat.label_of(owner) if parts else None)
        hand_keys = compat.assigned(required(owner.animation_data_create()))
        collection = compat.assign_new_curves(actions[-1], owner)
        for (path, index), content in own.items():
            curve = fcurves.new(collection, path, index, groups.get(path, "Face"))
            if isinstance(content, Keys):
                fcurves.fill(curve, content, start)
            else:
                fcurves.copy(content, curve)
        if use_nla:
            baked_actions.push_bake_to_nla(owner, hand_keys)
        elif owner == character.armature:
            baked_actions.add_to_body_action(owner)
    record = BakeRecord(
        name, uuid.uuid4().hex, character.face.name, timing.scene_fps(scene), use_nla
    )
    for action, part in parts.items():
        bake_records.mark(action, record, part)
    moved = direct_targets(character, clip) if controls else in_use
    for message in blockers.find(character, [target.holder for target in moved if target.in_use]):
        warn(message)
    return actions[0]


def missing_channel_warnings(character: Character, clip: Clip) -> Iterator[str]:
    """Yield a warning for each part of the clip that this character cannot show."""
    if unsupported := character.binding.unsupported(clip.channels):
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
    ranges = [curve.range() for curve in earlier.values()]
    first, last = (
        min([start, *(span[0] for span in ranges)]),
        max([end, *(span[1] for span in ranges)]),
    )
    frames = np.arange(math.floor(first), math.ceil(last) + 1)
    share = smoothstep(start - _EASE_FRAMES, start, frames) * smoothstep(
        end + _EASE_FRAMES, end, frames
    )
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
