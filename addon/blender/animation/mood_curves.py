"""A character's mood over the shot, for the plot and the words in the sidebar."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Action, Scene

from ...behaviour.performance import Actor, Shot
from ...maths import Floats
from ...model.channels import MOOD
from ...model.clip import Clip
from ...model.persona import Persona
from ...model.timeline import Kind, Timeline
from ..character.character import Character
from ..common import timing
from ..storage import stored
from . import baked_actions, scene_inputs
from .audio import dialogue_strips

_MOOD = "mien_mood"
_SAMPLES = 240


def remember(action: Action, scripts: Sequence[Timeline], clip: Clip, start: int) -> None:
    """A script is gone once it is baked, so the mood that it brought is kept with the action."""
    moves = (move for script in scripts for move in script.moves)
    is_stirring = any(
        move.kind is Kind.EMOTION
        or (move.line and move.line.analysis and move.line.analysis.moods)
        or (move.kind is Kind.TRAIT and "idle" not in move.pose)
        for move in moves
    )
    if is_stirring or any(script.persona != Persona() for script in scripts):
        indices = np.unique(np.linspace(0, len(clip.times) - 1, _SAMPLES).astype(int))
        moods = [clip.track(name)[indices].round(3).tolist() for name in MOOD]
        stored.save(action, _MOOD, {"frames": (indices + start).tolist(), "moods": moods})


def baked_from_script(character: Character) -> Action | None:
    keys = character.face.data.shape_keys
    return (
        action
        if keys and (action := baked_actions.assigned_bake(keys)) and _MOOD in action
        else None
    )


def baked_moods(action: Action, frames: Floats) -> Floats:
    kept = stored.load(action, _MOOD)
    return np.column_stack([np.interp(frames, kept["frames"], axis) for axis in kept["moods"]])


def shot_frames(scene: Scene) -> Floats:
    return np.linspace(scene.frame_start, max(scene.frame_end, scene.frame_start + 1), _SAMPLES)


def moods(scene: Scene, character: Character, frames: Floats) -> Floats:
    """Rows of PAD on these frames, from the traits, their keyframes and the emotion list."""
    face, fps = character.face, timing.scene_fps(scene)
    sampled = shot_frames(scene)
    keyed = scene_inputs.keyed_traits(face, (sampled - scene.frame_start) / fps, sampled)
    emotions = scene_inputs.emotion_list(scene, face, scene.frame_start)
    times = (frames - scene.frame_start) / fps
    emotions.duration = max(float(times[-1]), 0.0)
    actor = Actor(scene_inputs.own_persona(face), keyed, seed=scene_inputs.settings_of(face).seed)
    lines = dialogue_strips.timeline(scene, face, scene.frame_start, music_only=True)
    return Shot([emotions, lines], actor, fps).emotion_state.mood(times)


def mood_now(scene: Scene, character: Character) -> Floats:
    return moods(scene, character, np.array([float(scene.frame_current)]))[0]
