"""The part of `mien rig`, `mien bake` and `mien check` that runs in Blender."""

import itertools
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import api
from ..blender import settings
from ..blender.animation.bake import BakeOptions, bake_scripts
from ..blender.animation.scene_performance import PerformOptions
from ..blender.character.character import Character
from ..blender.common.access import current_scene, view_layer
from ..blender.io import gltf, open_save
from ..blender.io.exporters import Export
from ..blender.render import camera_lights, contact_sheet
from ..blender.render.temp_scene import RenderSettings
from ..errors import MienError
from ..formats import suffixes
from ..jobs import finish
from ..model.events import Inputs
from ..model.timeline import Script
from . import outputs
from .console import Console


def rig(options: Namespace, sets: list[str], planned: outputs.Outputs, console: Console) -> None:
    render = RenderSettings(options.quality, options.size)
    if options.head:
        api.open_head(options.head)
        outputs.refuse_inputs(planned, open_save.files_in_use())
        with _errors_in(options.head):
            face = api.rig(
                None,
                options.landmarks,
                sets=sets,
                add_geometry=options.add_geometry,
                face_number=options.face,
                progress=console.progress("rigging"),
            )
            _fix_mouth(options, Character.from_object(face, current_scene()))
    else:
        open_save.new_scene()
        face = api.add_head(sets)
    if options.controls:
        api.add_controls(face)
    character = Character.require(current_scene(), face)
    # A rig is wanted whole, even if its body has an animation that uses none of its keys.
    profile = "all" if options.profile == "used" else options.profile
    exporting, poses = gltf.GltfOptions(profile, options.clamp), contact_sheet.rig_poses(character)
    outputs.write(
        planned, Export(current_scene(), character, exporting, render, poses), None, console
    )


@settings.registered()
def bake(
    options: Namespace,
    scripts: list[Script],
    inputs: Inputs,
    persona: api.Persona | None,
    planned: outputs.Outputs,
    console: Console,
) -> None:
    render = RenderSettings(options.quality, options.size)
    character, scene = _prepare_character(options, console), current_scene()
    outputs.refuse_inputs(planned, open_save.files_in_use())
    acting = PerformOptions(None, None, options.constraints, persona, options.seed, inputs)
    clip, clips = None, None
    if len(scripts) > 1 and not options.together:
        clips = dict(zip(_clip_names(options.inputs), scripts, strict=True))
    if clips is None or not all(exporter.has_clips for exporter in planned.values()):
        baking = BakeOptions(options.inputs[0].stem, performance=acting)
        with _errors_in(options.head):
            job = bake_scripts(scene, character, scripts, baking, console.warn)
            clip = finish(job, console.progress("baking")).clip
    scene.frame_set(scene.frame_start)
    if not options.head or options.head.suffix.lower() in suffixes.PICTURES:
        open_save.look_through_camera()
    exporting = gltf.GltfOptions(options.profile, options.clamp, clips, acting)
    export = Export(scene, character, exporting, render, frames=options.frames)
    outputs.write(planned, export, clip, console)


def _prepare_character(options: Namespace, console: Console) -> Character:
    """Open the head, rig it if it has no known keys, and give it a camera and lights."""
    if options.head:
        api.open_head(options.head)
    else:
        open_save.new_scene()
        api.add_head()
    scene = current_scene()
    with _errors_in(options.head):
        if options.mapping:
            api.adopt(None, options.mapping)
        elif not Character.all_in(scene):
            api.rig(
                add_geometry=options.add_geometry,
                face_number=options.face,
                progress=console.progress("rigging"),
            )
        _fix_mouth(options, Character.require(scene, view_layer().objects.active))
        if options.controls:
            api.add_controls()
        character = Character.require(scene, view_layer().objects.active)
        if options.fps:
            scene.render.fps = round(options.fps)
            scene.render.fps_base = scene.render.fps / options.fps
        camera_lights.add_missing(scene, character)
    view_layer().update()
    return character


def _fix_mouth(options: Namespace, character: Character) -> None:
    if options.fix_mouth and character.required_rig_data().mouth_lacks:
        api.fix_mouth(character.face)


def _clip_names(paths: list[Path]) -> list[str]:
    """Name each clip after its file, numbering those whose sounds would get the same file name."""
    names: dict[str, str] = {}
    for path in paths:
        tries = (f"{path.stem}_{count}" if count > 1 else path.stem for count in itertools.count(1))
        name = next(name for name in tries if gltf.file_safe(name).lower() not in names)
        names[gltf.file_safe(name).lower()] = name
    return list(names.values())


def check(path: Path, console: Console) -> None:
    api.open_head(path)
    with _errors_in(path):
        for finding in api.check_rig():
            console.report(finding.passed, f"{finding.check}: {finding.summary}")


@contextmanager
def _errors_in(path: Path | None) -> Iterator[None]:
    """Name this file in errors that name none."""
    try:
        yield
    except api.NoFaceError as error:
        advice = "place its points in Blender (Mien > Place by Hand), or pass --landmarks"
        raise MienError(f"{error.cause}; {advice}", path) from error
    except MienError as error:
        raise MienError(error.cause, error.source or path, error.line) from error
