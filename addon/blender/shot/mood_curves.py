"""A character's mood over the shot, for the plot and the words in the sidebar."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Action, Scene

from ...behaviour.shot import Shot
from ...maths import Floats
from ...model.channels import MOOD
from ...model.clip import Clip
from ...model.moves import EmotionEvent, Move, Sound, TraitChange
from ...model.persona import AMOUNTS, Persona
from ...model.timeline import Timeline
from ..animation import baked_actions
from ..character.character import Character
from ..common import stored, timing
from . import scene_inputs

_SAMPLES = 240


def remember(action: Action, timelines: Sequence[Timeline], clip: Clip, start: int) -> None:
    """Keep the mood that a script brought with its action, for the plot."""
    moves = (move for timeline in timelines for move in timeline.moves)
    has_persona = any(timeline.persona != Persona() for timeline in timelines)
    if has_persona or any(map(_changes_mood, moves)):
        indices = np.unique(np.linspace(0, len(clip.times) - 1, _SAMPLES).astype(int))
        moods = [clip.track(name)[indices].round(3).tolist() for name in MOOD]
        stored.MOOD_CURVES.save(action, {"frames": (indices + start).tolist(), "moods": moods})


def _changes_mood(move: Move) -> bool:
    if isinstance(move, Sound):
        return bool(move.line.analysis and move.line.analysis.moods)
    if isinstance(move, TraitChange):
        return AMOUNTS.keys().isdisjoint(move.traits)
    return isinstance(move, EmotionEvent)


def baked_from_script(character: Character) -> Action | None:
    action = baked_actions.playing_bake(character)
    return action if action and stored.MOOD_CURVES.is_on(action) else None


def baked_moods(action: Action, frames: Floats) -> Floats:
    kept = stored.MOOD_CURVES.load(action)
    return np.column_stack([np.interp(frames, kept["frames"], axis) for axis in kept["moods"]])


def shot_frames(scene: Scene) -> Floats:
    return np.linspace(scene.frame_start, max(scene.frame_end, scene.frame_start + 1), _SAMPLES)


def moods(scene: Scene, character: Character, frames: Floats) -> Floats:
    """Return a row of PAD for each frame, from the traits, the emotion list and any music."""
    start, fps = scene.frame_start, timing.scene_fps(scene)
    times = (frames - start) / fps
    actor = scene_inputs.scene_actor(scene, character, start, mood_only=True)
    empty = Timeline(duration=max(float(times[-1]), 0.0))
    return Shot([empty], actor, fps, (shot_frames(scene) - start) / fps).feelings.state.mood(times)


def mood_now(scene: Scene, character: Character) -> Floats:
    return moods(scene, character, np.array([float(scene.frame_current)]))[0]
