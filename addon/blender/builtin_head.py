"""Makes the built-in head's objects and materials from the arrays that ship with Mien."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Image, Material, Object
from mathutils import Color

from ..resources import BUILT, RIGS, table
from ..rigging.template import built_arrays
from . import versions

_METRES_PER_MM = 0.001
# Where the objects' origin is in face space: the middle of the neck's cut.
_ORIGIN = np.array([0.0, 80.0, -165.0])


def add(collection: Collection) -> list[Object]:
    """Add the face and the hair, unrigged. The face comes first."""
    images: dict[str, Image] = {}
    materials = {
        name: _material(name, look, images)
        for name, look in table(RIGS / "head.json")["materials"].items()
    }
    objects = [_object(part, materials) for part in ("face", "hair")]
    for added in objects:
        collection.objects.link(added)
    return objects


def _object(part: str, materials: dict[str, Material]) -> Object:
    stored = built_arrays()
    mesh = bpy.data.meshes.new(f"Mien {part.title()}")
    points = (stored[f"{part}_points"] - _ORIGIN) * _METRES_PER_MM
    mesh.from_pydata(points.tolist(), [], stored[f"{part}_quads"].tolist(), shade_flat=False)
    mesh.uv_layers.new(name="UVMap").uv.foreach_set("vector", stored[f"{part}_uvs"].ravel())
    slots = np.zeros(len(mesh.polygons), dtype=np.int32)
    for name, material in materials.items():
        faces = stored[f"{part}_materials"] == name
        if faces.any():
            slots[faces] = len(mesh.materials)
            mesh.materials.append(material)
    mesh.polygons.foreach_set("material_index", slots)
    mesh.update()
    return bpy.data.objects.new(mesh.name, mesh)


def _material(name: str, look: dict[str, Any], images: dict[str, Image]) -> Material:
    """A plain Principled material, which is what glTF can carry, with a viewport colour."""
    material = bpy.data.materials.new(f"Mien {name}")
    srgb = Color([channel / 255 for channel in bytes.fromhex(look["colour"][1:])])
    material.diffuse_color = (*srgb.from_srgb_to_scene_linear(), 1.0)
    material.roughness = look["roughness"]
    # Workbench has no specular setting; a metal's sheen at least takes its own colour.
    material.metallic = look.get("viewport_metallic", 0.0)
    tree = versions.node_tree(material)
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = material.diffuse_color
    shader.inputs["Metallic"].default_value = 0.0
    shader.inputs["Roughness"].default_value = look["roughness"]
    shader.inputs["Specular IOR Level"].default_value = look.get("specular", 0.5)
    if file := look.get("texture"):
        if file not in images:
            images[file] = _packed_image(file)
        texture = tree.nodes.new("ShaderNodeTexImage")
        texture.image = images[file]
        texture.location = shader.location.x - 320, shader.location.y
        tree.links.new(texture.outputs["Color"], shader.inputs["Base Color"])
        tree.nodes.active = texture
    return material


def _packed_image(file: str) -> Image:
    image = bpy.data.images.load(str(BUILT / file))
    image.name = f"mien_{file}"
    image.pack()
    image.filepath_raw = f"//textures/mien_{file}"  # not the path of this install
    return image
