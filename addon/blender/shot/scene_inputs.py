"""Gathers what a scene adds to any script: settings, keyframed traits, emotions, lines and gaze."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np
from bpy.types import Object, Scene

from ...behaviour.actor import Actor
from ...behaviour.gaze import GazeTargets
from ...behaviour.lip_sync.utterance import Utterance
from ...maths import Floats
from ...model.clip import Clip
from ...model.events import MAX_SECONDS, Event
from ...model.moves import EmotionEvent, Look
from ...model.persona import DEFAULT_TRAITS, MAX_SEED, TRAITS
from ...model.timeline import Timeline
from ..character.character import Character
from ..character.numbering import number_of
from ..common import compat
from ..common.access import current_scene
from ..common.timing import scene_fps
from ..settings import character_settings, slider_settings, speech_settings
from . import dialogue_strips, emotion_markers, gaze_sampling, look_markers, script_takes

_LOOK_SECONDS = 0.12  # The eyes take this long from one keyed target to the next.
_SEED_STEP = 7919


def own_actor(face: Object) -> Actor:
    """Return the character as its settings have it, with nothing from the timeline."""
    traits = character_settings(face)
    voice, use_constraints = speech_settings(face).as_voice(), slider_settings(face).use_constraints
    return Actor(traits.as_persona(), traits.seed, voice, use_constraints)


def still_actor(character: Character) -> Actor:
    """Return the character as it is on the current frame, looking at its target."""
    gaze = None
    if target := character_settings(character.face).gaze_target:
        gaze = gaze_sampling.still_targets(current_scene(), character, target)
    return replace(own_actor(character.face), sample_gaze=lambda names, times: gaze)


def scene_actor(scene: Scene, character: Character, start: int, music_only: bool = False) -> Actor:
    """Return the character with all that the scene adds, for a shot that begins on frame `start`.

    The mood needs only the music among its lines, and `music_only` saves reading the rest.
    """
    face = character.face
    lines = dialogue_strips.timeline(scene, face, start, music_only)
    actor = own_actor(face)
    return replace(
        actor,
        # Two characters with the same seed would blink together.
        seed=(actor.seed + _SEED_STEP * (number_of(scene, face) - 1)) % (MAX_SEED + 1),
        timelines=(_marker_emotions(scene, face, start), lines, _marker_looks(scene, face, start)),
        heard=None if music_only else _heard_phrases(scene, character, start),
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
            EmotionEvent(
                emotion=entry.emotion,
                intensity=entry.intensity,
                start=seconds,
                **_phases(entry, scene_fps(scene)),
            )
            for marker, entry in emotion_markers.listed(scene, face)
            if (seconds := (marker.frame - start) / scene_fps(scene)) >= -MAX_SECONDS
        ]
    )


def _phases(entry: emotion_markers.Entry, fps: float) -> dict[str, float]:
    lengths = {name: getattr(entry, name) for name in emotion_markers.PHASES}
    return {name: frames / fps for name, frames in lengths.items() if frames is not None}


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
    default = _first_target(scene, character.face)
    targets = list(dict.fromkeys(filter(None, (default, *map(scene.objects.get, names)))))
    frames = _frames_at(scene, start, times)
    return (
        gaze_sampling.sample_targets(scene, character, targets, default, frames)
        if targets
        else None
    )


def _first_target(scene: Scene, face: Object) -> Object | None:
    """As with any keyframes, the first key of the look holds before it."""
    if keys := look_markers.listed(scene, face):
        return scene.objects.get(keys[0][1] or "")
    return character_settings(face).gaze_target


def _marker_looks(scene: Scene, face: Object, start: int) -> Timeline:
    keys, fps = look_markers.listed(scene, face), scene_fps(scene)
    moves = [
        Look(target=name, start=max((own.frame - start) / fps, -1.0), duration=_LOOK_SECONDS)
        for own, name in keys
    ]
    return Timeline(
        moves, targets={name: (f"the marker '{own.name}'", 0) for own, name in keys if name}
    )


def _heard_phrases(
    scene: Scene, character: Character, start: int
) -> list[tuple[float, float]] | None:
    """Return the phrases of the characters that this one looks at, or None if it looks at none."""
    keyed = (
        scene.objects.get(name or "") for _, name in look_markers.listed(scene, character.face)
    )
    targets = filter(None, {_first_target(scene, character.face), *keyed})
    found = filter(None, (gaze_sampling.character_of(scene, target) for target in targets))
    if not (others := {own.face: own for own in found if own.face != character.face}):
        return None
    timelines = [dialogue_strips.timeline(scene, face, start) for face in others]
    timelines += [
        own for other in others.values() for own in script_takes.timelines(scene, other, start)
    ]
    return sorted(
        span for own in timelines for sound in own.sounds for span in Utterance(sound).phrases
    )
