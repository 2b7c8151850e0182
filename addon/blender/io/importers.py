"""Adds the contents of a mesh or picture file to the scene: all of it, or on a fault, none."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, Action, Image, Mesh

from ...errors import MienError, operator_cause
from ...formats import mtl, suffixes
from ...formats.files import require_file
from ..common import compat, images, materials, selection, stored
from ..common.access import current_scene
from ..common.timing import scene_fps
from ..rig import portrait_mesh
from . import gltf_import


def add_file(path: Path, suffix: str) -> None:
    require_file(path)
    with undone_on_failure() as added:
        try:
            IMPORTERS[suffix](path)
        except (RuntimeError, OSError) as error:
            raise MienError(f"cannot be read as {suffix}: {operator_cause(error)}", path) from error
        for block in added():
            if isinstance(block, Action):
                # Blender's FBX importers put a clip's start on frame 1, and the others on frame 0.
                timing = {"fps": scene_fps(current_scene()), "start": int(suffix == ".fbx")}
                stored.IMPORTED.save(block, timing)
            elif isinstance(block, Image) and _never_came(block, path):
                stored.IMPORTED.save(block, {"is_missing": True})


@contextmanager
def undone_on_failure() -> Iterator[Callable[[], set[ID]]]:
    """Give a function that lists the data-blocks added since. An error removes them again."""
    before = set(bpy.data.user_map())

    def added() -> set[ID]:
        return set(bpy.data.user_map()) - before

    try:
        yield added
    except BaseException:
        bpy.data.batch_remove(added())
        raise


def _never_came(image: Image, head: Path) -> bool:
    """Say whether a texture is named on its author's own disk, and not beside the head's file."""
    if image.packed_file or image.source != "FILE" or (file := images.file_of(image)).is_file():
        return False
    is_near = file.resolve().is_relative_to(head.resolve().parent.parent)
    return not is_near or any(":" in part for part in file.parts[1:])


def _import_fbx(path: Path) -> None:
    # Blender 5.0's older importer fails on any file that has a light in it.
    importer = bpy.ops.wm.fbx_import if bpy.app.version[:2] == (5, 0) else bpy.ops.import_scene.fbx
    importer(filepath=str(path))


def _import_surface(operator: str, path: Path) -> None:
    """Import a format that may have neither normals nor materials."""
    if operator not in dir(bpy.ops.wm):
        raise MienError(f"this Blender was built without an importer for {path.suffix}", path)
    before = set(bpy.data.meshes)
    getattr(bpy.ops.wm, operator)(filepath=str(path))
    for mesh in set(bpy.data.meshes) - before:
        if not mesh.has_custom_normals:
            mesh.shade_smooth()
        if mesh.color_attributes and not any(mesh.materials):
            _show_vertex_colours(mesh)


def _show_vertex_colours(mesh: Mesh) -> None:
    mesh.materials.clear()
    mesh.materials.append(material := bpy.data.materials.new(mesh.name))
    tree = compat.node_tree(material)
    colours: Any = tree.nodes.new("ShaderNodeVertexColor")
    colours.layer_name, colours.location = mesh.color_attributes[0].name, (-300, 300)
    tree.links.new(colours.outputs["Color"], materials.colour_socket(material))


def _import_obj(path: Path) -> None:
    _import_surface("obj_import", path)
    for name, opacity in mtl.maya_opacities(path).items():
        if material := bpy.data.materials.get(name):
            shader = materials.principled(material)
            shader.inputs["Transmission Weight"].default_value = 0.0
            shader.inputs["Alpha"].default_value = material.diffuse_color[3] = opacity


def _import_picture(path: Path) -> None:
    selection.select([picture := portrait_mesh.add_picture(path)])
    render = current_scene().render
    render.resolution_x, render.resolution_y = stored.PORTRAIT.load(picture)["size"]
    render.film_transparent, render.dither_intensity = True, 0.0


IMPORTERS: dict[str, Callable[[Path], None]] = {
    **dict.fromkeys((".glb", ".gltf", ".vrm"), gltf_import.import_file),
    ".fbx": _import_fbx,
    ".obj": _import_obj,
    ".stl": partial(_import_surface, "stl_import"),
    ".ply": partial(_import_surface, "ply_import"),
    ".abc": partial(_import_surface, "alembic_import"),
    **dict.fromkeys((".usd", ".usda", ".usdc", ".usdz"), partial(_import_surface, "usd_import")),
    **dict.fromkeys(suffixes.PICTURES, _import_picture),
}
