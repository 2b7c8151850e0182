"""What a scene asks of a character beside any script: traits, keyframes, emotions, a gaze."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...behaviour.gaze import GazeTargets
from ...behaviour.performance import Actor, shot_times
from ...errors import MienError
from ...maths import Floats, transformed
from ...model.clip import Clip
from ...model.cues import CUES
from ...model.events import MAX_SECONDS
from ...model.persona import DEFAULT_TRAITS, Persona
from ...model.timeline import Kind, Move, Timeline
from ..character.character import Character
from ..common import compat
from ..common.timing import kept_frame, scene_fps
from . import emotion_markers

SETTINGS = "mien_character"
_NUMBERS = ("mood_interval", "impulse_threshold", "emphasis_threshold")
_DEFAULT_PIVOT = np.array([0.0, 75.0, -70.0])


def settings_of(face: Object) -> Any:
    """The sidebar's settings, which exist only while Mien is registered."""
    return getattr(face, SETTINGS, None)


def own_persona(face: Object) -> Persona:
    if (settings := settings_of(face)) is None:
        return Persona()
    options = {
        "affect_model": settings.affect_model.lower(),
        "link": "on" if settings.use_link else "off",
        "mood_changes": settings.mood_changes.lower(),
        **{name: round(getattr(settings, name), 4) for name in _NUMBERS},
    }
    cues = {
        cue.name: {
            **{
                name: round(getattr(cue, name), 4) for name in ("strength", "duration", "frequency")
            },
            **{name: getattr(cue, name).lower() for name in ("timing", "marks")},
        }
        for cue in settings.cues
        if cue.name in CUES
    }
    moods = {mood.emotion: round(mood.likelihood, 4) for mood in settings.moods}
    traits = {name: round(getattr(settings, name), 4) for name in DEFAULT_TRAITS}
    return Persona(traits, options, cues, moods)


def set_persona(face: Object, persona: Persona) -> None:
    settings = settings_of(face)
    for name, value in (DEFAULT_TRAITS | persona.traits).items():
        setattr(settings, name, value)
    settings.affect_model = persona.option("affect_model").upper()
    settings.mood_changes = persona.option("mood_changes").upper()
    for name in _NUMBERS:
        setattr(settings, name, persona.option(name))
    settings.cues.clear()
    for name in persona.cues:
        add_cue(face, name, persona)
    settings.moods.clear()
    for emotion, likelihood in persona.moods.items():
        if likelihood:
            mood = settings.moods.add()
            mood.emotion, mood.likelihood = emotion, likelihood
    settings.use_link = persona.option("link") == "on"


def add_cue(face: Object, name: str, persona: Persona) -> None:
    row, cue = settings_of(face).cues.add(), persona.cue(name)
    row.name, row.timing, row.marks = name, cue.timing.upper(), cue.marks.upper()
    row.strength, row.duration, row.frequency = cue.strength, cue.duration, cue.frequency


def emotion_list(scene: Scene, face: Object, start: int) -> Timeline:
    """From frame `start`. It has no length of its own."""
    moves = [
        Move(Kind.EMOTION, {entry.emotion: entry.intensity}, seconds, 0.0)
        for marker, entry in emotion_markers.listed(scene, face)
        if (seconds := (marker.frame - start) / scene_fps(scene)) >= -MAX_SECONDS
    ]
    return Timeline(moves)


def whole_shot(scene: Scene) -> Timeline:
    """An empty script as long as the scene's frame range."""
    if (seconds := (scene.frame_end - scene.frame_start) / scene_fps(scene)) > MAX_SECONDS:
        raise MienError("the frame range is longer than the limit of one hour")
    return Timeline(duration=seconds)


def keyed_traits(face: Object, times: Floats, frames: Floats) -> Clip | None:
    tracks = {}
    for curve in compat.played_curves(face.animation_data):
        owner, _, name = curve.data_path.partition(".")
        if owner == SETTINGS and name in DEFAULT_TRAITS and not curve.mute and not curve.is_empty:
            values = [curve.evaluate(frame) for frame in frames.tolist()]
            tracks[name] = np.clip(values, 0.0 if name == "idle" else -1.0, 1.0)
    return Clip(times, tracks) if tracks else None


def actor(
    scene: Scene,
    character: Character,
    scripts: Sequence[Timeline],
    start: int,
    persona: Persona | None = None,
    seed: int | None = None,
) -> Actor:
    """The character as the scene has it, unless `persona` or `seed` is given."""
    face, times = character.face, shot_times(scripts, scene_fps(scene))
    frames, settings = start + np.arange(len(times)), settings_of(face)
    usual = settings.gaze_target if settings else None
    named = (scene.objects.get(name) for script in scripts for name in script.targets)
    targets = list(dict.fromkeys(filter(None, (usual, *named))))
    own = Actor(
        own_persona(face),
        keyed_traits(face, times, frames),
        _sight(scene, character, targets, usual, frames) if targets else None,
        getattr(settings, "seed", 0) if seed is None else seed,
    )
    return own if persona is None else replace(own, persona=persona, keyed=None)


def sight_now(character: Character) -> GazeTargets | None:
    if (target := getattr(settings_of(character.face), "gaze_target", None)) is None:
        return None
    return GazeTargets({target.name: _seen(character, [target])}, _pivot(character), target.name)


def _sight(
    scene: Scene, character: Character, targets: list[Object], usual: Object | None, frames: Floats
) -> GazeTargets:
    if any(map(_may_move, [*targets, character.armature or character.face])):
        places = []
        with kept_frame(scene):
            for frame in frames.tolist():
                scene.frame_set(frame)
                places.append(_seen(Character(character.meshes, character.armature), targets))
    else:
        places = [_seen(character, targets)] * len(frames)
    paths = np.array(places).swapaxes(0, 1)
    names = [target.name for target in targets]
    return GazeTargets(
        dict(zip(names, paths, strict=True)), _pivot(character), usual.name if usual else None
    )


def _seen(character: Character, targets: list[Object]) -> Floats:
    places = np.array([target.matrix_world.translation for target in targets])
    return transformed(np.linalg.inv(character.to_world), places)


def _pivot(character: Character) -> Floats:
    if (head := character.bones.get("head")) is None:
        return _DEFAULT_PIVOT
    return transformed(
        character.to_face, np.array(head.id_data.matrix_world @ head.bone.head_local)
    )


def _may_move(obj: Object | None) -> bool:
    if obj is None:
        return False
    return bool(obj.animation_data or obj.constraints or obj.rigid_body) or _may_move(obj.parent)
