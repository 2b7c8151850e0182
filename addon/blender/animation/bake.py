"""Writes a performance as F-curves in a named action."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve, Scene

from ...audio import analysis
from ...behaviour.performance import perform
from ...errors import Warn, quoted
from ...jobs import Job, scale_progress
from ...maths import Floats, smoothstep
from ...model.clip import Clip
from ...model.events import Inputs
from ...model.persona import Persona
from ...model.thinning import Keys, thin
from ...model.timeline import Timeline, recorded
from ..character.character import Character
from ..character.custom_channels import CustomChannels
from ..character.posing import Target, animation_owners, blocked_key_warnings, targets
from ..common import compat, fcurves, timing
from . import baked_actions, mood_curves, scene_inputs
from .audio import dialogue_strips, sound_strips
from .script_context import marker_events

WEIGHT_TOLERANCE, ROTATION_TOLERANCE = 0.008, 0.001
_EASE_FRAMES = 4
_Place = tuple[ID, str, int]  # a curve's owner, path and index


@dataclass(frozen=True)
class BakeOptions:
    name: str = "Mien"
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
    scene: Scene,
    character: Character,
    scripts: Sequence[Timeline],
    options: BakeOptions,
    warn: Warn,
) -> Job[Baked]:
    """The scripts with all that the scene adds to them, or without scripts the frame range."""
    character.require_editable()
    face, start = character.face, scene.frame_start if options.start is None else options.start
    heeded = {name for script in scripts for name in script.listens_to}
    marked = Inputs(tuple(marker_events(scene, start))).only_named(heeded).events
    inputs = replace(options.inputs, events=(*marked, *options.inputs.events))
    scripts = yield from scale_progress(analysis.ready(scripts, inputs, warn), 0.0, 0.99)
    yield 1.0
    timelines = [
        *(scripts or [scene_inputs.whole_shot(scene)]),
        scene_inputs.emotion_list(scene, face, start),
        dialogue_strips.timeline(scene, face, start),
    ]
    actor = scene_inputs.actor(scene, character, timelines, start, options.persona, options.seed)
    clip = perform(timelines, timing.scene_fps(scene), options.constraints, actor)
    action = _bake(character, clip, start, options, warn)
    sound_strips.replace_script_sounds(scene, face, scripts, start, warn)
    mood_curves.remember(action, scripts, clip, start)
    if settings := scene_inputs.settings_of(face):
        settings.use_nla = baked_actions.is_layered(animation_owners(character))
    if options.set_range and scripts:
        scene.frame_start = min(scene.frame_start, start)
        scene.frame_end = start + len(clip.times) - 1
    return Baked(action, clip)


def bake_take(
    scene: Scene, character: Character, take: Clip, start: int, overdub: bool, warn: Warn
) -> Action:
    """A live take, as a new action. An overdub keeps what it leaves alone of the present bake."""
    character.require_editable()
    clip = perform([recorded(take, [], is_mixed=True)], timing.scene_fps(scene))
    names = (f"Take {number}" for number in itertools.count(1))
    name = next(name for name in names if name not in bpy.data.actions)
    return _bake(character, clip, start, BakeOptions(name), warn, overdub)


def _bake(
    character: Character,
    clip: Clip,
    start: int,
    options: BakeOptions,
    warn: Warn,
    overdub: bool = False,
) -> Action:
    """Bake a clip with a value on every frame, from frame `start`. Returns the face's action."""
    everything = list(targets(character, clip))
    in_use = [target for target in everything if target.in_use]
    for message in (
        *dict.fromkeys(blocked_key_warnings(character, in_use)),
        *missing_channel_warnings(character, clip),
    ):
        warn(message)
    others = [character.armature, *(mesh.data.shape_keys for mesh in character.meshes)]
    baked = (owner for owner in others if owner and baked_actions.assigned_bake(owner))
    owners = list(
        dict.fromkeys([*animation_owners(character), *(target.owner for target in in_use), *baked])
    )
    earlier = {
        (owner, curve.data_path, curve.array_index): curve
        for owner in owners
        for curve in (baked_actions.assigned_bake_curves(owner) if overdub else ())
    }
    name, layered = (
        options.name,
        baked_actions.is_layered(owners) if options.nla is None else options.nla,
    )
    baked_actions.remove_previous_bake(owners, name, layered, warn)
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

    actions: list[Action] = []
    for owner in owners:
        own = {place[1:]: content for place, content in contents.items() if place[0] == owner}
        if actions and not own:
            continue
        if not actions or not compat.HAS_SLOTS:
            label = compat.label_of(owner)
            actions.append(bpy.data.actions.new(f"{name} ({label})" if actions else name))
        hand_keys = compat.assigned(owner.animation_data_create())
        collection = compat.assign_new_curves(actions[-1], owner)
        for (path, index), content in own.items():
            curve = collection.new(path, index=index)
            if isinstance(content, Keys):
                fcurves.fill(curve, content, start)
            else:
                fcurves.copy(content, curve)
        if layered:
            baked_actions.push_bake_to_nla(owner, hand_keys)
    for action in actions:
        baked_actions.mark_as_baked(action, name)
    return actions[0]


def missing_channel_warnings(character: Character, clip: Clip) -> Iterator[str]:
    """What of the clip will not be seen on this character."""
    if unsupported := character.binding.unsupported(clip.channels):
        yield f"this character has nothing to show {', '.join(unsupported)} with"
    if missing := CustomChannels(character, clip).missing:
        yield f"this character has no bone or key {', '.join(map(quoted, missing))}"
    if not clip.channels:
        yield "nothing moves in this animation"


def _spliced(
    tracks: Floats, start: int, places: list[_Place], earlier: dict[_Place, FCurve]
) -> tuple[Floats, int]:
    """The tracks within the curves that they replace, easing from and to those just outside."""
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
    return np.reshape(old, held.shape) * (1 - share) + held * share, int(frames[0])


def _tolerance(target: Target) -> float:
    return WEIGHT_TOLERANCE if target.name == "value" else ROTATION_TOLERANCE
