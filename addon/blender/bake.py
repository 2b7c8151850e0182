"""Writes a performance as F-curves in a named action."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve, Scene

from ..behaviour import listening
from ..behaviour.acting import perform
from ..errors import Warn, quoted
from ..face.clip import Clip
from ..face.events import Inputs
from ..face.persona import Persona
from ..face.thinning import Keys, thin
from ..face.timeline import Timeline, recorded
from ..jobs import Job, part_of
from ..maths import Floats, smoothstep
from . import curves, direction, mood_plot, sound_strips, spoken_lines, takes, versions
from .character import Character
from .own_controls import OwnControls
from .posing import Target, animation_owners, obstacles, targets
from .scripts import marker_events

WEIGHT_TOLERANCE, ROTATION_TOLERANCE = 0.008, 0.001
_EASE_FRAMES = 4
_Place = tuple[ID, str, int]  # a curve's owner, path and index


@dataclass(frozen=True)
class Options:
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
    scene: Scene, character: Character, scripts: Sequence[Timeline], options: Options, warn: Warn
) -> Job[Baked]:
    """The scripts with all that the scene adds to them, or without scripts the frame range."""
    character.require_editable()
    face, start = character.face, scene.frame_start if options.start is None else options.start
    heeded = {name for script in scripts for name in script.listens_to}
    marked = Inputs(tuple(marker_events(scene, start))).heeded_by(heeded).events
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


def bake_take(
    scene: Scene, character: Character, take: Clip, start: int, overdub: bool, warn: Warn
) -> Action:
    """A live take, as a new action. An overdub keeps what it leaves alone of the present bake."""
    character.require_editable()
    clip = perform([recorded(take, [], is_mixed=True)], direction.scene_fps(scene))
    names = (f"Take {number}" for number in itertools.count(1))
    name = next(name for name in names if name not in bpy.data.actions)
    return _bake(character, clip, start, Options(name), warn, overdub)


def _bake(
    character: Character,
    clip: Clip,
    start: int,
    options: Options,
    warn: Warn,
    overdub: bool = False,
) -> Action:
    """Bake a clip with a value on every frame, from frame `start`. Returns the face's action."""
    everything = list(targets(character, clip))
    in_use = [target for target in everything if target.in_use]
    for message in (*dict.fromkeys(obstacles(character, in_use)), *troubles(character, clip)):
        warn(message)
    others = [character.armature, *(mesh.data.shape_keys for mesh in character.meshes)]
    baked = (owner for owner in others if owner and takes.playing(owner))
    owners = list(
        dict.fromkeys([*animation_owners(character), *(at.owner for at in in_use), *baked])
    )
    earlier = {
        (owner, curve.data_path, curve.array_index): curve
        for owner in owners
        for curve in (takes.playing_curves(owner) if overdub else ())
    }
    name, layered = options.name, takes.is_layered(owners) if options.nla is None else options.nla
    takes.clear_the_way(owners, name, layered, warn)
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
        if not actions or not versions.HAS_SLOTS:
            label = versions.label_of(owner)
            actions.append(bpy.data.actions.new(f"{name} ({label})" if actions else name))
        hand_keys = versions.assigned(owner.animation_data_create())
        collection = versions.assign_new_curves(actions[-1], owner)
        for (path, index), content in own.items():
            curve = collection.new(path, index=index)
            if isinstance(content, Keys):
                curves.fill(curve, content, start)
            else:
                curves.copy(content, curve)
        if layered:
            takes.lay_down(owner, hand_keys)
    for action in actions:
        takes.stamp(action, name)
    return actions[0]


def troubles(character: Character, clip: Clip) -> Iterator[str]:
    """What of the clip will not be seen on this character."""
    if unshown := character.binding.unshown(clip.channels):
        yield f"this character has nothing to show {', '.join(unshown)} with"
    if missing := OwnControls(character, clip).missing:
        yield f"this character has no bone or key {', '.join(map(quoted, missing))}"
    if not clip.channels:
        yield "nothing moves in this animation"


def _spliced(
    tracks: Floats, start: int, places: list[_Place], earlier: dict[_Place, FCurve]
) -> tuple[Floats, int]:
    """The tracks within the curves that they replace, easing from and to those just outside."""
    end = start + tracks.shape[1] - 1
    ranges = [curve.range() for curve in earlier.values()]
    first, last = min([start, *(at[0] for at in ranges)]), max([end, *(at[1] for at in ranges)])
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
