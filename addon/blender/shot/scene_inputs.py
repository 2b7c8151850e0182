"""Gathers what a scene adds to any script: settings, keyframed traits, emotions, lines and gaze."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...behaviour import random_timing
from ...behaviour.actor import Actor
from ...behaviour.gaze import GazeTargets
from ...behaviour.shot import Shot
from ...maths import Floats
from ...model.clip import Clip
from ...model.events import MAX_SECONDS, Event
from ...model.markers import EVENT, Emotion
from ...model.moves import EmotionEvent, Look
from ...model.persona import MAX_SEED, TRAITS
from ...model.sound import Feeling
from ...model.timeline import Timeline
from ..character.character import Character
from ..common.access import current_scene
from ..common.timing import scene_fps
from ..settings import character_settings, slider_settings, speech_settings
from ..sound.sound_strips import heard_frames
from . import dialogue_strips, gaze_sampling, kept_scripts
from .record import ShotRecord

_LOOK_SECONDS = 0.12  # The eyes take this long from one keyed target to the next.
_SEED_STEP = 7919
_DEFAULT = "\0"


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


def scene_actor(scene: Scene, character: Character, start: int, mood_only: bool = False) -> Actor:
    """Return the character with all that its shot adds, from frame `start`.

    `mood_only` saves reading speech, which the mood does not need.
    """
    shot = ShotRecord.of(scene, character)
    heard = None if mood_only or not (others := shot.others) else _phrases_of(others, scene, start)
    return replace(_unhearing_actor(shot, character, start, mood_only), heard=heard)


def _unhearing_actor(shot: ShotRecord, character: Character, start: int, mood_only: bool) -> Actor:
    scene, actor = shot.scene, own_actor(character.face)
    lines = dialogue_strips.timeline(scene, shot.lines, start, mood_only)
    return replace(
        actor,
        # Two characters with the same seed would blink together.
        seed=(actor.seed + _SEED_STEP * (shot.identity.number - 1)) % (MAX_SEED + 1),
        timelines=(_emotions(shot, start), lines, _looks(shot, start)),
        sample_traits=partial(_sample_traits, shot, start),
        sample_gaze=partial(_sample_gaze, shot, character, start),
    )


def marker_events(scene: Scene, start: int) -> list[Event]:
    """Read events from markers named such as `choice=2`. One before `start` holds from there."""
    return [
        Event(found[1].strip(), found[2].strip(), max(marker.frame - start, 0) / scene_fps(scene))
        for marker in sorted(scene.timeline_markers, key=lambda marker: marker.frame)
        if (found := EVENT.fullmatch(marker.name))
    ]


def _emotions(shot: ShotRecord, start: int) -> Timeline:
    fps = scene_fps(shot.scene)
    moves = [
        EmotionEvent(
            emotion=entry.emotion, intensity=entry.intensity, start=at, **_phases(entry, fps)
        )
        for frame, entry in shot.emotions
        if (at := (frame - start) / fps) >= -MAX_SECONDS
    ]
    return Timeline(moves)


def _phases(entry: Emotion, fps: float) -> dict[str, Any]:
    return {name: frames / fps for name, frames in entry.phases.items()}


def _frames_at(scene: Scene, start: int, times: Floats) -> list[float]:
    return (start + times * scene_fps(scene)).round(4).tolist()


def _sample_traits(shot: ShotRecord, start: int, times: Floats) -> Clip | None:
    tracks = {
        name: np.clip([*map(curve.evaluate, _frames_at(shot.scene, start, times))], *TRAITS[name])
        for name, curve in shot.trait_curves.items()
    }
    return Clip(times, tracks) if tracks else None


def _sample_gaze(
    shot: ShotRecord, character: Character, start: int, labels: Collection[str], times: Floats
) -> GazeTargets | None:
    named = {label: target for label in labels if (target := shot.target(label))}
    default = shot.first_target
    if not (targets := [*dict.fromkeys(filter(None, (default, *named.values())))]):
        return None
    frames = _frames_at(shot.scene, start, times)
    seen = gaze_sampling.sample_targets(shot.scene, character, targets, default, frames)
    # A label may be another object's name by now, so the default goes by one that none can have.
    paths = {label: seen.paths[target.name] for label, target in named.items()}
    paths |= {_DEFAULT: seen.paths[default.name]} if default else {}
    return replace(seen, paths=paths, default=_DEFAULT if default else None)


def _looks(shot: ShotRecord, start: int) -> Timeline:
    """Return the keyed looks, and those of the lines, after each of which it looks back."""
    keys: list[tuple[float, str | None]] = [*shot.looks]
    for strip in shot.lines:
        label, frames = dialogue_strips.direction_of(strip).look, heard_frames(shot.scene, strip)
        if frames and shot.target(label):
            _, first, last = frames
            earlier = [keyed for frame, keyed in shot.looks if frame <= last]
            back = earlier[-1] if earlier else _DEFAULT if shot.first_target else None
            keys = [key for key in keys if not first <= key[0] <= last] + [
                (first, label),
                (last, back),
            ]
    moves = [
        Look(
            target=label,
            start=max((frame - start) / scene_fps(shot.scene), -1.0),
            duration=_LOOK_SECONDS,
        )
        for frame, label in keys
    ]
    labels = {label for _, label in keys if label and label != _DEFAULT}
    return Timeline(
        moves, targets={label: (f"the marker 'look at {label}'", 0) for label in labels}
    )


def _phrases_of(others: list[Character], scene: Scene, start: int) -> list[Feeling]:
    phrases = []
    for other in others:
        actor = _unhearing_actor(ShotRecord.of(scene, other), other, start, mood_only=False)
        script = kept_scripts.timelines(scene, other, start) or [Timeline()]
        ends = (move.end for timeline in (*script, *actor.timelines) for move in timeline.sounds)
        times = random_timing.grid(until := max([1.0, *ends]))
        phrases += Shot(script, actor, scene_fps(scene), times, until).felt_phrases()
    return sorted(phrases)
