"""Opening a head from any supported file, and saving the scene as a .blend."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Image, SpaceView3D

from ...errors import MienError, Warn, operator_cause, unknown
from ...formats import suffixes
from ...formats.files import require_file
from ...formats.output_files import atomic_output, is_among
from ..character import identity
from ..common import images, meshes, scenes
from ..common.access import changed, current_scene, cycles_settings, required, set_engine
from ..render import solid_textures, temp_scene
from ..sound import sound_strips
from . import importers

_NO_MESH = "there is no mesh in this file"

_LONGEST_PATH = 1023  # Blender keeps a path in a buffer of this size.


def new_scene() -> None:
    """Start afresh: an empty scene, set for a square portrait."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = current_scene()
    scene.render.resolution_x = scene.render.resolution_y = 720
    set_engine(scene, "CYCLES")
    cycles_settings(scene).samples = 32
    temp_scene.use_plain_colours(scene)


def look_through_camera() -> None:
    """Have the saved file open on the textured face."""
    for area in (area for screen in bpy.data.screens for area in screen.areas):
        if isinstance(view := area.spaces[0], SpaceView3D):
            view.shading.color_type = "TEXTURE"
            view.shading.light = solid_textures.solid_lighting(current_scene())
            required(view.region_3d).view_perspective = "CAMERA"
            view.overlay.show_bones = view.overlay.show_relationship_lines = False


def open_head(path: Path) -> None:
    """Replace the present scene with this file's. A file that cannot be used leaves it as it is."""
    suffix = path.suffix.lower()
    if suffix not in suffixes.HEADS:
        raise MienError(unknown("kind of head file", suffix, suffixes.HEADS), path)
    require_file(path)
    if suffix == ".blend":
        _open_blend(path)
        return
    if bpy.data.objects or bpy.data.texts:
        _try_importing(path, suffix)
    new_scene()
    with importers.undone_on_failure():
        _import_head(path, suffix)


def _try_importing(path: Path, suffix: str) -> None:
    """Import into a scene of its own, and take it all out again."""
    with importers.undone_on_failure() as added:
        with scenes.shown(bpy.data.scenes.new("Mien Trial")):
            _import_head(path, suffix)
        bpy.data.batch_remove(added())


def _import_head(path: Path, suffix: str) -> None:
    importers.add_file(path, suffix)
    _require_surface(path)


def _require_surface(path: Path) -> None:
    if not any(map(meshes.is_surface, current_scene().objects)):
        raise MienError(_NO_MESH, path)


def _open_blend(path: Path) -> None:
    file = str(path.absolute())
    try:
        if not is_among(path, [Path(bpy.data.filepath)]) and not _has_mesh_or_link(file):
            raise MienError(_NO_MESH, path)
        bpy.ops.wm.open_mainfile(filepath=file, use_scripts=False)
    except (RuntimeError, OSError) as error:
        raise MienError(f"cannot be read as .blend: {operator_cause(error)}", path) from error
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    _require_surface(path)


def _has_mesh_or_link(file: str) -> bool:
    """Look into a .blend file without opening it. Its meshes may be linked from another."""
    blend_data: Any = bpy.data
    with blend_data.temp_data() as data:
        with data.libraries.load(file, link=True) as (contents, wanted):
            wanted.scenes = contents.scenes
        return (
            any(obj.type == "MESH" or obj.is_missing for obj in data.objects)
            or len(data.libraries) > 1
        )


def files_in_use() -> list[Path]:
    """Return the textures, sounds and libraries that the open file names, packed or not."""
    return [Path(name) for name in bpy.utils.blend_paths(absolute=True, packed=True)]


def pack(warn: Warn) -> None:
    """Take textures and sounds into the file, so that it renders anywhere."""
    loose = [item for item in (*bpy.data.images, *bpy.data.sounds) if item.users and item.filepath]
    for item in (item for item in loose if not (item.packed_file or item.library)):
        if isinstance(item, Image) and item.source != "FILE":
            continue
        is_there = (file := Path(bpy.path.abspath(item.filepath))).is_file()
        if isinstance(item, Image) and is_there:
            item.pack()
        elif isinstance(item, Image):
            images.require_found(item, warn)
        elif is_there:
            sound_strips.pack(item)
        else:
            raise MienError("this sound is missing; put it back, or remove its strip", file)


def save_blend(path: Path) -> None:
    """Save a copy, leaving the open file as it is."""
    for scene in bpy.data.scenes:
        identity.forget_deleted(scene)
    # Blender writes beside the file and renames, so this cannot leave half a file either.
    with atomic_output(path), _packed_beside(path.absolute()):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(path.absolute()), copy=True, compress=True)
        except RuntimeError as error:
            raise MienError(f"cannot be written: {operator_cause(error)}", path) from error


@contextmanager
def _packed_beside(path: Path) -> Iterator[None]:
    """Have what is packed name a place beside the saved file, and not a folder of its owner's."""
    packed = [
        item
        for item in (*bpy.data.images, *bpy.data.sounds)
        if item.packed_file and not item.library and not is_among(path, [Path(bpy.data.filepath)])
    ]
    pictures = [item for item in packed if isinstance(item, Image)]
    places: list[Any] = [(item, "filepath", "sounds") for item in packed if item not in pictures]
    places += [(image, "filepath_raw", "textures") for image in pictures]
    places += [(file, "filepath", "textures") for image in pictures for file in image.packed_files]
    # Saving makes each path that is relative to the open file relative to the new one.
    start = Path(bpy.data.filepath or path).parent
    with ExitStack() as restoring:
        for holder, name, folder in places:
            # Blender saves the whole buffer, so every earlier path must be written over first.
            old = getattr(holder, name)
            restoring.enter_context(changed(holder, **{name: "_" * _LONGEST_PATH}))
            beside = path.parent if path.drive == start.drive else start
            new = os.path.relpath(beside / folder / bpy.path.basename(old), start)
            setattr(holder, name, f"//{new}")
        yield
