"""Exports one character to glTF: its meshes through Blender's exporter, and then its clips."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import bpy
from bpy.types import Action, Scene

from ...audio import analysis
from ...behaviour.performance import perform
from ...errors import MienError, Warn
from ...formats import gltf_clips
from ...formats.files import atomic_output
from ...formats.gltf_clips import Motion
from ...formats.gltf_document import Document
from ...jobs import Job, scale_progress
from ...model.persona import MAX_SEED
from ...model.timeline import Timeline
from ..animation import bake, sampling, scene_inputs
from ..animation.audio import soundtrack
from ..character.character import Character
from ..common import timing
from ..common.selection import only_selected
from . import morph_targets


class Exported(NamedTuple):
    targets: int
    size: int  # in bytes, without the sounds


@dataclass(frozen=True)
class GltfOptions:
    profile: str = "used"
    clamp: bool = False
    clips: Mapping[str, Action | Timeline] | None = None  # the scene's animation, unless given
    acting: bake.BakeOptions = field(
        default_factory=bake.BakeOptions
    )  # for those that are timelines


def export(
    scene: Scene, character: Character, path: Path, options: GltfOptions, warn: Warn
) -> Job[Exported]:
    if "gltf" not in dir(bpy.ops.export_scene):
        raise MienError("Blender's glTF add-on is switched off; enable it in the Preferences")
    if path.suffix.lower() not in (".glb", ".gltf"):
        raise MienError("a glTF file must end in .glb or .gltf", path)
    character.require_editable()
    morph_targets.in_profile(character, [], options.profile)
    with atomic_output(path) as file:
        sounds = file.with_name("sounds")
        sounds.mkdir()
        clips = yield from scale_progress(
            _motions(scene, character, options, sounds / path.stem, warn), 0.0, 0.9
        )
        yield 1.0
        clips, left_out = morph_targets.in_profile(character, clips, options.profile)
        chosen = {
            mesh: morph_targets.chosen(mesh, clips, left_out, options.clamp)
            for mesh in character.meshes
        }
        with morph_targets.swapped_in(chosen, bool(clips), options.clamp):
            _export_meshes(character, file)
        document = Document(file)
        document.thin_normals()
        gltf_clips.add(
            document, [morph_targets.retargeted(motion, chosen, options.clamp) for motion in clips]
        )
        document.save()
        size = sum(written.stat().st_size for written in file.parent.iterdir() if written.is_file())
        for sound in list(sounds.iterdir()):
            sound.rename(file.with_name(sound.name))
        sounds.rmdir()
    return Exported(len(document.targets), size)


def file_safe(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name)


def _motions(
    scene: Scene, character: Character, options: GltfOptions, stem: Path, warn: Warn
) -> Job[list[Motion]]:
    """Each clip's sound is written as `stem.clip.wav`."""

    def sound_path(name: str) -> Path:
        return stem.with_name(f"{stem.name}.{file_safe(name)}.wav")

    if options.clips is None:
        if (name := sampling.playing_name(character)) is None:
            return []
        soundtrack.of_scene(scene, sound_path(name))
        frames = range(scene.frame_start, scene.frame_end + 1)
        return [(yield from sampling.of_scene(scene, character, name, frames))]
    found = []
    for count, (name, source) in enumerate(options.clips.items()):
        if isinstance(source, Timeline):
            job = _acted(scene, character, source, options.acting, count, sound_path(name), warn)
        else:
            job = sampling.of_action(scene, character, source)
        motion = yield from scale_progress(job, count / len(options.clips), 1 / len(options.clips))
        found.append(replace(motion, name=name))
    return found


def _acted(
    scene: Scene,
    character: Character,
    script: Timeline,
    how: bake.BakeOptions,
    count: int,
    sound: Path,
    warn: Warn,
) -> Job[Motion]:
    scripts = yield from analysis.ready([script], how.inputs.only_named(script.listens_to), warn)
    yield 0.99
    actor = scene_inputs.actor(scene, character, scripts, scene.frame_start, how.persona, how.seed)
    # Each clip has a take of its own, or every line would blink at the same moment.
    actor = replace(actor, seed=(actor.seed + count) % (MAX_SEED + 1))
    clip = perform(scripts, timing.scene_fps(scene), how.constraints, actor)
    for message in bake.missing_channel_warnings(character, clip):
        warn(message)
    soundtrack.of_script(scripts[0], timing.scene_fps(scene), sound)
    return sampling.of_clip(character, clip)


def _export_meshes(character: Character, path: Path) -> None:
    lower_case = path.with_suffix(path.suffix.lower())  # which the exporter insists on
    in_layer = [obj for obj in character.objects if obj.name in bpy.context.view_layer.objects]
    with only_selected(in_layer):
        try:
            bpy.ops.export_scene.gltf(
                filepath=str(lower_case),
                export_format="GLTF_SEPARATE" if lower_case.suffix == ".gltf" else "GLB",
                use_selection=True,
                use_active_scene=True,
                export_animations=False,
                export_current_frame=True,
                export_try_sparse_sk=True,
            )
        except RuntimeError as error:
            raise MienError(f"the glTF exporter failed: {str(error).strip()}") from error
    lower_case.replace(path)
