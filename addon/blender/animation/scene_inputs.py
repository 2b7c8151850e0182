"""Gathers what a scene adds to any script: settings, keyframed traits, emotions, lines and gaze."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np
from bpy.types import Object, Scene

from ...behaviour.actor import Actor
from ...behaviour.gaze import GazeTargets
from ...jobs import finish
from ...maths import Floats, transformed
from ...model.clip import Clip
from ...model.events import MAX_SECONDS, Event
from ...model.moves import EmotionEvent
from ...model.persona import DEFAULT_TRAITS, TRAITS
from ...model.timeline import Timeline
from ..character.character import Character
from ..common import compat
from ..common.access import required
from ..common.timing import scene_fps
from ..settings import character_settings, slider_settings, speech_settings
from . import emotion_markers, sampling
from .audio import dialogue_strips

_DEFAULT_PIVOT = np.array([0.0, 75.0, -70.0])  # A head with no bone turns about this in face space.


def own_actor(face: Object) -> Actor:
    """Return the character as its settings have it, with nothing from the timeline."""
    traits = character_settings(face)
    voice, use_constraints = speech_settings(face).as_voice(), slider_settings(face).use_constraints
    return Actor(traits.as_persona(), traits.seed, voice, use_constraints)


def still_actor(character: Character) -> Actor:
    """Return the character as it is on the current frame, looking at its target."""
    gaze = None
    if target := character_settings(character.face).gaze_target:
        gaze = _gaze_targets(character, [target], [_positions(character, [target])])
    return replace(own_actor(character.face), sample_gaze=lambda names, times: gaze)


def scene_actor(scene: Scene, character: Character, start: int, music_only: bool = False) -> Actor:
    """Return the character with all that the scene adds, for a shot that begins on frame `start`.

    The mood needs only the music among its lines, and `music_only` saves reading the rest.
    """
    face = character.face
    lines = dialogue_strips.timeline(scene, face, start, music_only)
    return replace(
        own_actor(face),
        timelines=(_marker_emotions(scene, face, start), lines),
        sample_traits=partial(_sample_traits, scene, face, start),
        sample_gaze=partial(_sample_gaze, scene, character, start),
    )


def marker_events(scene: Scene, start: int) -> list[Event]:
    """Read events from markers named such as `choice=2`. One before `start` holds from there."""
    return [
        Event(found[1].strip(), found[2].strip(), max(marker.frame - start, 0) / scene_fps(scene))
        for marker in sorted(scene.timeline_markers, key=lambda marker: marker.frame)
        if (found := re.fullmatch(r"([^=]+)=([^=]+)", marker.name))
    ]


def _marker_emotions(scene: Scene, face: Object, start: int) -> Timeline:
    return Timeline(
        [
            EmotionEvent(emotion=entry.emotion, intensity=entry.intensity, start=seconds)
            for marker, entry in emotion_markers.listed(scene, face)
            if (seconds := (marker.frame - start) / scene_fps(scene)) >= -MAX_SECONDS
        ]
    )


def _frames_at(scene: Scene, start: int, times: Floats) -> list[float]:
    return (start + times * scene_fps(scene)).round(4).tolist()


def _sample_traits(scene: Scene, face: Object, start: int, times: Floats) -> Clip | None:
    tracks = {}
    for curve in compat.played_curves(face.animation_data):
        group, _, name = curve.data_path.partition(".")
        is_trait = group == character_settings.name and name in DEFAULT_TRAITS
        if is_trait and not curve.mute and not curve.is_empty:
            values = [curve.evaluate(frame) for frame in _frames_at(scene, start, times)]
            tracks[name] = np.clip(values, *TRAITS[name])
    return Clip(times, tracks) if tracks else None


def _sample_gaze(
    scene: Scene, character: Character, start: int, names: Collection[str], times: Floats
) -> GazeTargets | None:
    default = character_settings(character.face).gaze_target
    targets = list(dict.fromkeys(filter(None, (default, *map(scene.objects.get, names)))))
    if not targets:
        return None
    if not any(map(_may_move, [*targets, character.armature or character.face])):
        return _gaze_targets(character, targets, [_positions(character, targets)] * len(times))
    # A character remembers where its face is, so each frame needs a fresh one.
    job = sampling.sample_frames(
        scene,
        _frames_at(scene, start, times),
        lambda: _positions(Character(character.face, scene, character.keyed), targets),
    )
    return _gaze_targets(character, targets, finish(job))


def _gaze_targets(character: Character, targets: list[Object], frames: list[Floats]) -> GazeTargets:
    paths = zip(targets, np.array(frames).swapaxes(0, 1), strict=True)
    default = character_settings(character.face).gaze_target
    return GazeTargets(
        {target.name: path for target, path in paths},
        _head_pivot(character),
        default.name if default else None,
    )


def _positions(character: Character, targets: list[Object]) -> Floats:
    """Return where the objects are in face space."""
    places = np.array([target.matrix_world.translation for target in targets])
    return transformed(np.linalg.inv(character.to_world), places)


def _head_pivot(character: Character) -> Floats:
    if (head := character.bones.get("head")) is None:
        return _DEFAULT_PIVOT
    joint = required(character.armature).matrix_world @ head.bone.head_local
    return transformed(character.to_face, np.array(joint))


def _may_move(obj: Object | None) -> bool:
    if obj is None:
        return False
    return bool(obj.animation_data or obj.constraints or obj.rigid_body) or _may_move(obj.parent)
