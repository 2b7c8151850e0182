"""Exports one character to glTF: its meshes through Blender's exporter, and then its clips."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import bpy
from bpy.types import Action, Scene

from ...errors import MienError, Warn, operator_cause
from ...formats import gltf_clips
from ...formats.gltf_document import Document
from ...formats.gltf_side_files import settle
from ...formats.output_files import atomic_output
from ...jobs import Job, scale_progress
from ...model.motion import Motion
from ...model.persona import MAX_SEED
from ...model.timeline import Script
from ..animation import bake, sampling, stale_bakes
from ..animation.audio import soundtrack
from ..animation.scene_performance import PerformOptions, perform_in_scene
from ..character.character import Character
from ..common.access import view_layer
from ..common.selection import only_selected
from ..settings import character_settings
from . import morph_targets, open_save


class Exported(NamedTuple):
    targets: int
    size: int  # This is in bytes, without the sounds.


@dataclass(frozen=True)
class GltfOptions:
    profile: str = "used"
    clamp: bool = False
    clips: Mapping[str, Action | Script] | None = None  # None stands for the scene's animation.
    # This applies to the clips that are scripts.
    performance: PerformOptions = field(default_factory=PerformOptions)


def export(
    scene: Scene,
    character: Character,
    path: Path,
    options: GltfOptions,
    warn: Warn,
    final_path: Path | None = None,
) -> Job[Exported]:
    """Write the file. A caller that will move it afterwards says where to, in `final_path`."""
    if "gltf" not in dir(bpy.ops.export_scene):
        raise MienError("Blender's glTF add-on is switched off; enable it in the Preferences")
    if path.suffix.lower() not in (".glb", ".gltf"):
        raise MienError("a glTF file must end in .glb or .gltf", path)
    character.require_animatable()
    morph_targets.in_profile(character, [], options.profile)
    with atomic_output(path) as file:
        inputs, stem = open_save.files_in_use(), file.with_name(path.stem)
        job = _motions(scene, character, options, stem, inputs, warn)
        clips = yield from scale_progress(job, 0.0, 0.9)
        sounds = sum(sound.stat().st_size for sound in file.parent.iterdir())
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
        document.save(
            partial(settle, scratch=file, final=final_path or path, inputs=inputs, warn=warn)
        )
        size = sum(written.stat().st_size for written in file.parent.iterdir()) - sounds
    return Exported(len(document.targets), size)


def file_safe(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name)


def _motions(
    scene: Scene,
    character: Character,
    options: GltfOptions,
    stem: Path,
    inputs: list[Path],
    warn: Warn,
) -> Job[list[Motion]]:
    """Sample each clip, and write its sound as `stem.clip.wav`. Its recordings join `inputs`."""

    def sound_path(name: str) -> Path:
        return stem.with_name(f"{stem.name}.{file_safe(name)}.wav")

    if options.clips is None:
        if (name := sampling.playing_name(character)) is None:
            return []
        for message in stale_bakes.output_warnings(scene, character):
            warn(message)
        soundtrack.of_scene(scene, sound_path(name))
        frames = range(scene.frame_start, scene.frame_end + 1)
        return [replace((yield from sampling.scene_motion(scene, character, frames)), name=name)]
    found = []
    for count, (name, source) in enumerate(options.clips.items()):
        if isinstance(source, Script):
            take = _nth_take(options.performance, character, count)
            job = _script_motion(scene, character, source, take, sound_path(name), inputs, warn)
        else:
            if stale := stale_bakes.rate_warning(scene, source):
                warn(stale)
            job = sampling.action_motion(scene, character, source)
        motion = yield from scale_progress(job, count / len(options.clips), 1 / len(options.clips))
        found.append(replace(motion, name=name))
    return found


def _script_motion(
    scene: Scene,
    character: Character,
    script: Script,
    options: PerformOptions,
    sound: Path,
    inputs: list[Path],
    warn: Warn,
) -> Job[Motion]:
    options = replace(options, inputs=options.inputs.only_named(script.listens_to))
    job = perform_in_scene(scene, character, [script], options, warn)
    performance = yield from scale_progress(job, 0.0, 0.5)
    yield 0.5
    for message in bake.missing_channel_warnings(character, performance.clip):
        warn(message)
    start = options.start_in(scene)
    lines = (heard.line for timeline in performance.timelines for heard in timeline.sounds)
    inputs += [line.file for line in lines if line.file]
    soundtrack.of_performance(scene, character.face, performance, start, sound)
    sampled = sampling.clip_motion(scene, character, performance.clip, start)
    return (yield from scale_progress(sampled, 0.5, 0.5))


def _nth_take(options: PerformOptions, character: Character, count: int) -> PerformOptions:
    """Give each clip a seed of its own, or every line would blink at the same moment."""
    seed = character_settings(character.face).seed if options.seed is None else options.seed
    return replace(options, seed=(seed + count) % (MAX_SEED + 1) if count else seed)


def _export_meshes(character: Character, path: Path) -> None:
    # The exporter insists on a suffix in lower case.
    lower_case = path.with_suffix(path.suffix.lower())
    in_layer = [obj for obj in character.objects if obj.name in view_layer().objects]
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
            raise MienError(f"the glTF exporter failed: {operator_cause(error)}") from error
    lower_case.replace(path)
