"""The part of `mien rig`, `bake` and `check` that runs in Blender."""

import itertools
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import bpy

from .. import api, register
from ..blender.animation import bake as baking
from ..blender.animation import scene_inputs
from ..blender.character.character import Character
from ..blender.io import gltf, open_save
from ..blender.render import camera_lights, contact_sheet, temp_scene
from ..errors import MienError
from ..formats.files import atomic_output
from ..jobs import finish
from ..model.channels import Pose
from ..model.events import Inputs
from ..model.timeline import Timeline
from .console import Console
from .reading import WRITERS

_GLTF = (".glb", ".gltf")


def rig(options: Namespace, sets: list[str], console: Console) -> None:
    temp_scene.check_options(options.quality, options.size)
    if options.head:
        api.open_head(options.head)
        with _blaming(options.head):
            face = api.rig(None, options.landmarks, sets=sets, progress=console.progress("rigging"))
            _fix_mouth(options, Character.from_object(face, bpy.context.scene))
    else:
        open_save.new_scene()
        face = api.add_head(sets)
    character = Character.require(bpy.context.scene, face)
    profile = "all" if options.profile == "used" else options.profile  # whatever its body is doing
    _write(
        options,
        character,
        console,
        gltf.GltfOptions(profile, options.clamp),
        poses=contact_sheet.rig_poses(character),
    )


def bake(
    options: Namespace,
    scripts: list[Timeline],
    inputs: Inputs,
    persona: api.Persona | None,
    console: Console,
) -> None:
    temp_scene.check_options(options.quality, options.size)
    if options.head:
        if not hasattr(bpy.types.Object, scene_inputs.SETTINGS):
            register()  # or the character's settings in a .blend could not be read
        api.open_head(options.head)
    else:
        open_save.new_scene()
        api.add_head()
    scene = bpy.context.scene
    with _blaming(options.head):
        if options.mapping:
            api.adopt(None, options.mapping)
        elif not Character.all_in(scene):
            api.rig(progress=console.progress("rigging"))
        _fix_mouth(options, Character.require(scene, bpy.context.view_layer.objects.active))
        character = Character.require(scene, bpy.context.view_layer.objects.active)
        if options.fps:
            scene.render.fps = round(options.fps)
            scene.render.fps_base = scene.render.fps / options.fps
        camera_lights.add_missing(scene, character)
        bpy.context.view_layer.update()
        how = baking.BakeOptions(
            options.inputs[0].stem,
            None,
            options.constraints,
            persona=persona,
            seed=options.seed,
            inputs=inputs,
        )
        clip, clips = None, None
        if len(scripts) > 1 and not options.together:
            clips = dict(zip(_clip_names(options.inputs), scripts, strict=True))
        if clips is None or any(path.suffix.lower() not in _GLTF for path in options.outputs):
            job = baking.bake_scripts(scene, character, scripts, how, console.warn)
            clip = finish(job, console.progress("baking")).clip
    scene.frame_set(scene.frame_start)
    if not options.head:
        open_save.look_through_camera()
    _write(
        options,
        character,
        console,
        gltf.GltfOptions(options.profile, options.clamp, clips, how),
        clip=clip,
    )


def _fix_mouth(options: Namespace, character: Character) -> None:
    if options.fix_mouth and character.required_rig_data().mouth_lacks:
        api.fix_mouth(character.face)


def _clip_names(paths: list[Path]) -> list[str]:
    """Names that would give two sounds one file are numbered."""
    names: dict[str, str] = {}
    for path in paths:
        tries = (f"{path.stem}_{count}" if count > 1 else path.stem for count in itertools.count(1))
        name = next(name for name in tries if gltf.file_safe(name).lower() not in names)
        names[gltf.file_safe(name).lower()] = name
    return list(names.values())


def check(path: Path, console: Console) -> None:
    api.open_head(path)
    with _blaming(path):
        for finding in api.check_rig():
            console.say(
                f"{'ok  ' if finding.passed else 'FAIL'}  {finding.check}: {finding.summary}"
            )


@contextmanager
def _blaming(path: Path | None) -> Iterator[None]:
    """Name this file in errors that name none."""
    try:
        yield
    except api.NoFaceError as error:
        advice = "place its points in Blender (Mien > Place by Hand), or pass --landmarks"
        raise MienError(f"{error.cause}; {advice}", path) from error
    except MienError as error:
        raise MienError(error.cause, error.source or path, error.line) from error


def _write(
    options: Namespace,
    character: Character,
    console: Console,
    exporting: gltf.GltfOptions,
    *,
    clip: api.Clip | None = None,
    poses: dict[str, Pose] | None = None,
) -> None:
    """No output appears until all of them have been made."""
    face, looks = character.face, {"quality": options.quality, "size": options.size}
    blends = [path for path in options.outputs if path.suffix.lower() == ".blend"]
    notes = {}
    with ExitStack() as finished:
        for path in (path for path in options.outputs if path not in blends):
            progress = console.progress(f"writing {path.name}")
            if (
                "#" in path.name and path.suffix.lower() == ".png"
            ):  # each frame stays, to resume from
                api.render_frames(
                    path, face, frames=getattr(options, "frames", None), progress=progress, **looks
                )
                continue
            file = finished.enter_context(atomic_output(path))
            match path.suffix.lower():
                case ".mp4":
                    api.render_video(file, face, progress=progress, **looks)
                case ".png":
                    api.contact_sheet(file, face, poses=poses, progress=progress, **looks)
                case ".csv" | ".fap" as suffix if clip:
                    WRITERS[suffix](clip, file)
                case ".json":
                    api.save_landmarks(file, face)
                case _:
                    made = finish(
                        gltf.export(bpy.context.scene, character, file, exporting, console.warn),
                        progress,
                    )
                    notes[path] = f": {made.targets} morph targets, {made.size / 1e6:.1f} MB"
        for path in blends:  # saved in place, or its relative paths would point astray
            open_save.pack(console.warn)
            api.save_blend(path)
    for path in options.outputs:
        console.say(f"wrote {path}{notes.get(path, '')}")
