"""Opening a head from any supported file, and saving the scene as a .blend."""

from collections.abc import Callable
from pathlib import Path

import bpy
from bpy.types import SpaceView3D

from ...errors import MienError, Warn, operator_cause, unknown
from ...formats import mtl, suffixes
from ...formats.files import require_file
from ...formats.output_files import atomic_output
from ..common import selection, stored
from ..common.access import (
    current_scene,
    cycles_settings,
    mesh_of,
    preferences,
    required,
    set_engine,
)
from ..render import solid_textures, temp_scene
from ..rig import portrait_mesh
from . import gltf_import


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
    """Replace the present scene with this file's."""
    suffix = path.suffix.lower()
    if suffix not in _READERS:
        raise MienError(unknown("kind of head file", suffix, _READERS), path)
    require_file(path)
    if suffix != ".blend":
        new_scene()
    add_file(path, suffix)
    if not any(obj.type == "MESH" and mesh_of(obj).polygons for obj in current_scene().objects):
        raise MienError("there is no mesh in this file", path)


def add_file(path: Path, suffix: str) -> None:
    require_file(path)
    try:
        _READERS[suffix](path)
    except (RuntimeError, OSError) as error:
        raise MienError(f"cannot be read as {suffix}: {operator_cause(error)}", path) from error


def files_in_use() -> list[Path]:
    """Return the textures, sounds and libraries that the open file names, packed or not."""
    return [Path(name) for name in bpy.utils.blend_paths(absolute=True, packed=True)]


def pack(warn: Warn) -> None:
    """Take textures and sounds into the file, so that it renders anywhere."""
    for item in (*bpy.data.images, *bpy.data.sounds):
        if (
            item.filepath
            and not item.packed_file
            and not item.library
            and getattr(item, "source", "FILE") == "FILE"
        ):
            try:
                item.pack()
            except RuntimeError:
                warn(f"'{item.filepath}' is missing, and so is not in the file")


def save_blend(path: Path) -> None:
    """Save a copy, leaving the open file as it is."""
    # Blender writes beside the file and renames, so this cannot leave half a file either.
    with atomic_output(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        paths = preferences().filepaths
        backups, paths.save_version = paths.save_version, 0
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(path.absolute()), copy=True, compress=True)
        except RuntimeError as error:
            raise MienError(f"cannot be written: {operator_cause(error)}", path) from error
        finally:
            paths.save_version = backups


def _open_blend(path: Path) -> None:
    bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), use_scripts=False)
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


def _import_fbx(path: Path) -> None:
    # Blender 5.0's older importer fails on any file that has a light in it.
    importer = bpy.ops.wm.fbx_import if bpy.app.version[:2] == (5, 0) else bpy.ops.import_scene.fbx
    importer(filepath=str(path))


def _import_obj(path: Path) -> None:
    bpy.ops.wm.obj_import(filepath=str(path))
    for mesh in bpy.data.meshes:
        if not mesh.has_custom_normals:
            mesh.shade_smooth()
    for name, opacity in mtl.maya_opacities(path).items():
        if material := bpy.data.materials.get(name):
            shader = next(
                node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED"
            )
            shader.inputs["Transmission Weight"].default_value = 0.0
            shader.inputs["Alpha"].default_value = material.diffuse_color[3] = opacity


def _open_picture(path: Path) -> None:
    selection.select([picture := portrait_mesh.add_picture(path)])
    render = current_scene().render
    render.resolution_x, render.resolution_y = stored.PORTRAIT.load(picture)["size"]
    render.film_transparent, render.dither_intensity = True, 0.0


_READERS: dict[str, Callable[[Path], object]] = {
    ".blend": _open_blend,
    **dict.fromkeys((".glb", ".gltf", ".vrm"), gltf_import.import_file),
    ".fbx": _import_fbx,
    ".obj": _import_obj,
    **dict.fromkeys(suffixes.PICTURES, _open_picture),
}
