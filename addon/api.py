"""Mien for scripts. Everything here is public and stays compatible; see docs/api.md.

Bad input raises `MienError` and changes nothing. Lesser trouble is a `MienWarning`.
A `character` is any of its objects, and may be left out when the scene has only one.
"""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object

from .behaviour import acting, affect, mixer
from .behaviour.mood_face import combined
from .blender import bake as _bake
from .blender import (
    check,
    direction,
    documents,
    emotion_markers,
    gltf,
    markers,
    mouth_surgery,
    posing,
    video,
)
from .blender import contact_sheet as _contact_sheet
from .blender import mapping as _mapping
from .blender import rig as _rig
from .blender.character import Character, carried
from .blender.user_library import library
from .errors import MienError, MienWarning
from .face import conversion, expressions
from .face.channels import SHAPE_CHANNELS, Pose, as_pose, scaled
from .face.clip import Clip
from .face.emotions import EMOTIONS, usual_name
from .face.faps import KEYED_FAPS
from .face.feature_points import FEATURE_POINTS
from .face.persona import OPTIONS, Persona, as_persona
from .face.timeline import Timeline
from .formats import channel_table, fml, key_mapping
from .formats import landmarks as _landmarks
from .formats.files import staged
from .formats.json_documents import write_document
from .jobs import Progress, finish
from .maths import transformed
from .rigging.detection import NoFaceError
from .rigging.generate import USUAL_SETS
from .rigging.quality import Finding

__all__ = [
    "Clip",
    "FeaturePoint",
    "Finding",
    "MienError",
    "MienWarning",
    "NoFaceError",
    "Persona",
    "add_emotion",
    "add_head",
    "adopt",
    "aus_to_faps",
    "bake",
    "blend",
    "check_rig",
    "contact_sheet",
    "delete_expression",
    "emotions",
    "export_gltf",
    "expression",
    "faps_to_aus",
    "fapus",
    "feature_points",
    "fix_mouth",
    "load_persona",
    "mood_in_words",
    "open_head",
    "parse_fml",
    "perform",
    "persona",
    "pose",
    "read_fml",
    "remove_rig",
    "rename_expression",
    "render_video",
    "rig",
    "save_blend",
    "save_csv",
    "save_expression",
    "save_landmarks",
    "save_persona",
]  # fmt: skip

FilePath = str | PathLike[str]


@dataclass(frozen=True)
class FeaturePoint:
    component: str
    feature: str
    position: tuple[float, float, float]  # in world space, with the face at rest
    vertex: int | None  # of the face's mesh, where it is one
    confidence: float  # from 0 to 1; a point that was not itself found has the others' mean


def open_head(path: FilePath) -> None:
    """Replace the open scene with a .blend, .glb, .gltf, .vrm, .fbx or .obj file."""
    documents.open_head(Path(path))


def add_head(sets: Iterable[str] = USUAL_SETS) -> Object:
    """Add the built-in head, rigged. Returns its face."""
    return _rig.add_head(_rig.Options(tuple(sets)), _warn)


def rig(
    face: Object | None = None,
    landmarks: FilePath | Sequence[Any] | dict[str, Any] | None = None,
    *,
    sets: Iterable[str] = USUAL_SETS,
    regions: Mapping[str, Mapping[str, float]] | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Object:
    """Rig a head, and the other meshes on it. Returns the face.

    `landmarks` is a file, or what such a file holds; without it they are found, or `NoFaceError`
    is raised. `regions` has `half_distance`, `slope` or `strength` by the name of a feature point,
    a feature, a component or `all`.
    """
    given = None
    if isinstance(landmarks, str | PathLike):
        given = _landmarks.read(Path(landmarks))
    elif landmarks is not None:
        given = _landmarks.parse(landmarks)
    options = _rig.Options(tuple(sets), regions or {}, overwrite)
    return finish(_rig.rig(face, given, options, _warn), progress)


def remove_rig(character: Object | None = None, *, sculpted_too: bool = False) -> None:
    """Take away what `rig` added. Keys that you have sculpted stay, unless `sculpted_too`."""
    _rig.remove(_found(character), sculpted_too, _warn)


def fix_mouth(character: Object | None = None) -> None:
    """Cut sealed lips, add any cavity, teeth and tongue that are lacking, and rig again."""
    mouth_surgery.fix_mouth(_found(character), _warn)


def check_rig(character: Object | None = None) -> list[Finding]:
    """Measure the rig's blink, lip seal, poke-through, flipped faces and symmetry."""
    return check.check(_found(character))


def adopt(
    character: Object | None = None, mapping: FilePath | Mapping[str, str] | None = None
) -> list[str]:
    """Use a character's own keys. Returns the channels that it cannot show.

    Well-known names need no `mapping`. Others do: a preset file, or such as `{"Grin": "AU12"}`.
    """
    if isinstance(mapping, str | PathLike):
        meanings = key_mapping.read(Path(mapping))
    else:
        meanings = key_mapping.parse({"keys": dict(mapping or {})})
    bpy.context.view_layer.update()
    return check.unshown(_mapping.adopt(bpy.context.scene, character, meanings, _warn))


def save_landmarks(path: FilePath, character: Object | None = None) -> None:
    """Write the landmarks that the character was rigged with."""
    write_document(Path(path), markers.landmark_document(_found(character)))


def feature_points(character: Object | None = None) -> dict[str, FeaturePoint]:
    """The MPEG-4 feature points, by name."""
    found = _found(character)
    record, to_world = (
        found.required_record(),
        carried(found.face) @ np.array(found.face.matrix_world),
    )
    typical = float(np.mean([*record.confidence.values()] or 1.0))
    return {
        name: FeaturePoint(
            FEATURE_POINTS[name].component,
            FEATURE_POINTS[name].feature,
            tuple(transformed(to_world, np.array(at)).tolist()),
            record.feature_vertices.get(name),
            record.confidence.get(name, typical),
        )
        for name, at in record.feature_points.items()
    }


def fapus(character: Object | None = None) -> dict[str, float]:
    """IRISD, ES, ENS, MNS and MW in scene units. A FAP's step is 1/1024 of its unit."""
    found = _found(character)
    return {name: size * found.world_per_mm for name, size in found.required_record().fapus.items()}


def expression(
    name: str, strength: float = 1.0, *, region: str = "face", mirror: bool = False
) -> Pose:
    """The channels of an emotion or a saved expression, in `region` of the face."""
    whole = scaled(expressions.expression(name, library().expressions), strength)
    part = expressions.within(whole, expressions.region_name(region))
    return as_pose(expressions.mirrored(part) if mirror else part)


def emotions() -> dict[str, tuple[float, float, float]]:
    """The 24 emotions, each with its pleasure, arousal and dominance."""
    return {name: emotion.pad for name, emotion in EMOTIONS.items()}


def blend(strengths: Mapping[str, float]) -> Pose:
    """Expressions shown at once, such as `{"surprise": 0.8, "anger": 0.6}`."""
    for name, strength in strengths.items():
        expression(name, strength)
    faces = {usual_name(name): expression(name) for name in strengths}
    levels = {usual_name(name): strength for name, strength in strengths.items()}
    return mixer.clipped(combined(levels, faces))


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
    **settings: Any,
) -> Persona:
    """Who a character is, from traits and options such as `neuroticism=0.9, link=False`."""
    options = {name: settings.pop(name) for name in OPTIONS if name in settings}
    return as_persona(settings, options, cues, moods)


def load_persona(preset: FilePath) -> Persona:
    """One of Wiggins' octants, a shipped or saved character, or a preset's .json file."""
    return library().character_or_file(preset)


def save_persona(name: str, persona: Persona, *, overwrite: bool = False) -> None:
    """Put a character in the user's library, where `load_persona` and FML find it."""
    library().characters.save(name, persona, overwrite)


def add_emotion(
    emotion: str, frame: int, intensity: float = 1.0, character: Object | None = None
) -> None:
    """Add to the character's emotion list, which every bake plays."""
    emotion_markers.add(bpy.context.scene, _found(character).face, emotion, intensity, frame)


def mood_in_words(pleasure: float, arousal: float, dominance: float) -> str:
    """Such as `moderately exuberant`."""
    mood = as_pose({"pleasure": pleasure, "arousal": arousal, "dominance": dominance})
    return affect.in_words(np.array([*mood.values()]))


def aus_to_faps(units: Mapping[str, float]) -> Pose:
    """The FAP values that put the feature points where these AUs and visemes do."""
    return Clip(np.zeros(1), conversion.to_faps(_among(units, SHAPE_CHANNELS).channels)).pose(0)


def faps_to_aus(faps: Mapping[str, float]) -> Pose:
    """The AUs that come nearest to these FAP values."""
    given = _among(faps, [fap.channel for fap in KEYED_FAPS])
    return Clip(np.zeros(1), conversion.to_shapes(given.channels)).pose(0)


def pose(
    channels: Mapping[str, float], character: Object | None = None, *, constraints: bool = True
) -> None:
    """Show these channels now, with all others at rest."""
    posing.show(_found(character), mixer.mix_poses([as_pose(channels)], constraints))
    bpy.context.view_layer.update()


def read_fml(path: FilePath) -> Timeline:
    """Read an FML file, for `perform` or `bake`."""
    return _reported(fml.read(Path(path), library()))


def parse_fml(text: str) -> Timeline:
    """Read FML from a string, for `perform` or `bake`."""
    return _reported(fml.parse(text, library=library()))


def perform(
    *scripts: Timeline,
    fps: float | None = None,
    constraints: bool = True,
    persona: Persona | None = None,
    seed: int = 0,
) -> Clip:
    """Scripts played together and mixed, on every frame, at the scene's rate or at `fps`."""
    rate = direction.scene_fps(bpy.context.scene) if fps is None else fps
    return acting.perform(scripts, rate, constraints, acting.Actor(persona or Persona(), seed=seed))


def bake(
    *scripts: Timeline,
    character: Object | None = None,
    name: str = "Mien",
    start: int | None = None,
    constraints: bool = True,
    persona: Persona | None = None,
    seed: int | None = None,
    nla: bool | None = None,
) -> Action:
    """Bake scripts to the action `name`, and end the scene where they end.

    The character's emotion list plays with them, or without scripts over the frame range. What is
    left as None is as the character has it.
    """
    options = _bake.Options(name, start, constraints, nla=nla, persona=persona, seed=seed)
    return _bake.bake_scripts(bpy.context.scene, _found(character), scripts, options, _warn).action


def render_video(
    path: FilePath,
    character: Object | None = None,
    *,
    quality: str = "preview",
    size: int | None = None,
    progress: Progress | None = None,
) -> None:
    """Render the scene's frame range to MP4. `size` is the longer side in pixels."""
    scene = bpy.context.scene
    finish(video.render(scene, _found(character), Path(path), quality, size, _warn), progress)


def contact_sheet(
    path: FilePath,
    character: Object | None = None,
    *,
    poses: Mapping[str, Mapping[str, float]] | None = None,
    quality: str = "preview",
    size: int | None = None,
    progress: Progress | None = None,
) -> None:
    """Write a labelled PNG of these poses, or else of frames from the animation."""
    checked = None if poses is None else {label: as_pose(one) for label, one in poses.items()}
    scene, found = bpy.context.scene, _found(character)
    finish(_contact_sheet.render(scene, found, Path(path), checked, quality, size, _warn), progress)


def export_gltf(path: FilePath, character: Object | None = None, *, all_keys: bool = False) -> None:
    """Write a .glb or .gltf. Unless `all_keys`, keys that the animation never uses are left out."""
    gltf.export(_found(character), Path(path), all_keys)


def save_csv(path: FilePath, clip: Clip) -> None:
    """Write a clip's channels, one row a frame."""
    with staged(Path(path)) as file:
        channel_table.write(clip, file)


def save_blend(path: FilePath) -> None:
    """Save a copy of the open file."""
    documents.save_blend(Path(path))


def _warn(message: str) -> None:
    warnings.warn(message, MienWarning, stacklevel=2)


def _found(obj: Object | None) -> Character:
    bpy.context.view_layer.update()
    if obj is None:
        return Character.find(bpy.context.scene, bpy.context.view_layer.objects.active)
    if (character := Character.around(obj, bpy.context.scene)) is None:
        raise MienError(f"'{obj.name}' is not part of a character with a face rig")
    return character


def _among(values: Mapping[str, float], channels: list[str]) -> Clip:
    checked = as_pose(values)
    if others := [name for name in checked if name not in channels]:
        raise MienError(f"{', '.join(others)} cannot be converted this way")
    return Clip.of_pose(checked)


def _reported(timeline: Timeline) -> Timeline:
    for message in timeline.warnings:
        _warn(message)
    return timeline
