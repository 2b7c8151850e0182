"""Poses, expressions, emotions and personas."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from bpy.types import Object

from ..behaviour import affect, mixer
from ..behaviour.mood_face import blend_emotions
from ..blender import settings
from ..blender.character import hand_layer, posing
from ..blender.character.dead_channels import dead_channels
from ..blender.common.access import current_scene, required, view_layer
from ..blender.common.user_library import library
from ..blender.rig import control_rig
from ..blender.shot import markers
from ..errors import MienError
from ..model import conversion, expressions
from ..model.channels import MOOD, SHAPE_CHANNELS, Pose, as_pose, scaled
from ..model.clip import Clip
from ..model.emotions import EMOTIONS, canonical_name
from ..model.faps import KEYED_FAPS
from ..model.markers import Emotion
from ..model.persona import OPTIONS, Persona, as_persona
from ..model.presets import EXPRESSIONS
from ._shared import FilePath, found_character, played_character, warn

_MAX_FRAME = 1_048_574  # This is Blender's own limit.


def expression(
    name: str, strength: float = 1.0, *, region: str = "face", mirror: bool = False
) -> Pose:
    """Return the channels of an emotion or a saved expression, in `region` of the face."""
    whole = scaled(expressions.expression(name, library().expressions), strength)
    part = expressions.limit_to_region(whole, expressions.region_name(region))
    return as_pose(expressions.mirrored(part) if mirror else part)


def emotions() -> dict[str, tuple[float, float, float]]:
    """Return each emotion's pleasure, arousal and dominance."""
    return {name: emotion.pad for name, emotion in EMOTIONS.items()}


def blend(strengths: Mapping[str, float]) -> Pose:
    """Return the pose of several expressions at once, such as `{"surprise": 0.8, "anger": 0.6}`."""
    for name, strength in strengths.items():
        expression(name, strength)
    faces = {canonical_name(name): expression(name) for name in strengths}
    levels = {canonical_name(name): strength for name, strength in strengths.items()}
    return mixer.clipped(blend_emotions(levels, faces))


def save_expression(name: str, channels: Mapping[str, float], *, overwrite: bool = False) -> None:
    """Put a pose in the user's library, where `expression` and FML find it."""
    shown = mixer.clipped(mixer.with_mood(as_pose(channels)))
    library().expressions.save(name, shown, overwrite)


def rename_expression(name: str, new_name: str) -> None:
    library().expressions.rename(name, new_name)


def delete_expression(name: str) -> None:
    library().expressions.delete(name)


def persona(
    *,
    cues: Mapping[str, Mapping[str, Any]] | None = None,
    moods: Mapping[str, float] | None = None,
    **traits: Any,
) -> Persona:
    """Make a persona from traits and options such as `neuroticism=0.9, link=False`."""
    options = {name: traits.pop(name) for name in OPTIONS if name in traits}
    return as_persona(traits, options, cues, moods)


def load_persona(preset: FilePath) -> Persona:
    """Load one of Wiggins' octants, a shipped or saved character, or a preset's .json file."""
    return library().character_or_file(preset)


def save_persona(name: str, persona: Persona, *, overwrite: bool = False) -> None:
    """Put a character in the user's library, where `load_persona` and FML find it."""
    library().characters.save(name, persona, overwrite)


def add_emotion(
    emotion: str,
    frame: int,
    intensity: float = 1.0,
    character: Object | None = None,
    *,
    hold: int | None = None,
    onset: int | None = None,
    release: int | None = None,
) -> None:
    """Add to the character's emotion list, which every bake plays.

    It comes on over `onset` frames, stays for `hold`, and goes over `release`. A phase that is left
    out is as long as the emotion and the personality have it.
    """
    entry = Emotion(emotion, intensity, onset=onset, hold=hold, release=release)
    markers.add_emotion(current_scene(), found_character(character), entry, frame)


def look_at(target: Object | None, frame: int, character: Object | None = None) -> None:
    """From this frame, look at an object, into another character's eyes, or with None, ahead."""
    markers.add_look(current_scene(), found_character(character), target, frame)


def mood_in_words(pleasure: float, arousal: float, dominance: float) -> str:
    """Describe a mood in words such as `moderately exuberant`."""
    mood = as_pose({"pleasure": pleasure, "arousal": arousal, "dominance": dominance})
    return affect.in_words(np.array([*mood.values()]))


def aus_to_faps(units: Mapping[str, float]) -> Pose:
    """Return the FAP values that put the feature points where these AUs and visemes do."""
    return Clip(np.zeros(1), conversion.to_faps(_among(units, SHAPE_CHANNELS).channels)).pose(0)


def faps_to_aus(faps: Mapping[str, float]) -> Pose:
    """Return the AUs that come nearest to these FAP values."""
    given = _among(faps, [fap.channel for fap in KEYED_FAPS])
    return Clip(np.zeros(1), conversion.to_shapes(given.channels)).pose(0)


@settings.registered()
def pose(
    channels: Mapping[str, float],
    character: Object | None = None,
    *,
    constraints: bool | None = None,
) -> None:
    """Show these channels now, with all others at rest."""
    found, shown = played_character(character), as_pose(channels)
    # A whole expression often has a part that a simple face lacks, and still shows.
    moving = [name for name, value in shown.items() if value]
    if moving and found.binding.unsupported(moving) == moving:
        warn(f"this character has nothing to show {', '.join(moving)} with")
    if constraints is None:
        constraints = settings.slider_settings(found.face).use_constraints
    posing.apply_alone(found, mixer.mix_poses([shown], constraints), is_kept=True)
    view_layer().update()


def key(channels: Mapping[str, float], frame: float, character: Object | None = None) -> None:
    """Set hand keys on just these channels or basic emotions, which add to any bake.

    A value below 0 takes from the bake. A character without controls is given them first.
    """
    felt = {name: float(channels[name]) for name in EXPRESSIONS if name in channels}
    pose = as_pose({name: by for name, by in channels.items() if name not in felt}, signed=True)
    if wrong := [name for name, strength in felt.items() if not 0 <= strength <= 1]:
        raise MienError(f"{wrong[0]} must be between 0 and 1, not {felt[wrong[0]]:g}")
    if not abs(frame) <= _MAX_FRAME:
        raise MienError(f"the frame must be within {_MAX_FRAME:,} of 0, not {frame}")
    scene, found = current_scene(), played_character(character)
    found.require_animatable()
    moods = [name for name in MOOD if name in pose]
    if missing := [*dead_channels(found, [*(pose.keys() - moods), *felt]), *moods]:
        warn(f"this character has nothing to key {', '.join(sorted(missing))} with")
    controls = required((found := control_rig.with_controls(scene, found, warn)).controls)
    shown = {name: value for name, value in pose.items() if name not in missing}
    hand_layer.set_and_key(controls, hand_layer.values_for(found, controls, shown | felt), frame)
    scene.frame_set(scene.frame_current)


def _among(values: Mapping[str, float], channels: list[str]) -> Clip:
    checked = as_pose(values)
    if others := [name for name in checked if name not in channels]:
        raise MienError(f"{', '.join(others)} cannot be converted this way")
    return Clip.of_pose(checked)
