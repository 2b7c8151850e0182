"""Makes the built-in head's objects and materials from the arrays that ship with Mien."""

from collections.abc import Callable, Iterable
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Image, Material, Object, ShaderNodeTexImage
from mathutils import Color

from ...maths import Floats
from ...resources import BUILT, RIGS, table
from ...rigging.anatomy.template import built_arrays
from ..common import compat
from ..common.access import of_class, required, set_inputs
from ..common.materials import principled

_METRES_PER_MM = 0.001
# Where the objects' origin is in face space: the middle of the neck's cut.
_ORIGIN = np.array([0.0, 80.0, -165.0])


def add(collection: Collection) -> list[Object]:
    """Add the face and the hair, unrigged. The face comes first."""
    materials = _materials(table(RIGS / "head.json")["materials"])
    objects = [
        _object(part, materials, _in_metres, f"Mien {part.title()}") for part in ("face", "hair")
    ]
    for added in objects:
        collection.objects.link(added)
    return objects


def _in_metres(points: Floats) -> Floats:
    return (points - _ORIGIN) * _METRES_PER_MM


def mouth_material(name: str, is_plain: bool, is_unlit: bool, images: dict[str, Image]) -> Material:
    """Make one of the materials of the built-in mouth, for another head."""
    look = table(RIGS / "head.json")["materials"][name] | ({"texture": None} if is_plain else {})
    material = _material(name, look, images)
    if is_unlit:
        tree: Any = compat.node_tree(material)
        source = tree.nodes.active if look["texture"] else tree.nodes.new("ShaderNodeRGB")
        source.outputs[0].default_value = material.diffuse_color
        tree.nodes.remove(principled(material))
        tree.links.new(source.outputs[0], tree.get_output_node("ALL").inputs[0])
    return material


def _materials(names: Iterable[str]) -> dict[str, Material]:
    images: dict[str, Image] = {}
    looks = table(RIGS / "head.json")["materials"]
    return {name: _material(name, looks[name], images) for name in names}


def _object(
    part: str, materials: dict[str, Material], placed: Callable[[Floats], Floats], name: str
) -> Object:
    """Make an object from those faces of a stored part that have one of these materials."""
    stored = built_arrays()
    kept = np.isin(stored[f"{part}_materials"], list(materials))
    used, quads = np.unique(stored[f"{part}_quads"][kept], return_inverse=True)
    mesh = bpy.data.meshes.new(name)
    points = placed(stored[f"{part}_points"][used].astype(float))
    mesh.from_pydata(points.tolist(), [], quads.reshape(-1, 4).tolist(), shade_flat=False)
    required(mesh.uv_layers.new(name="UVMap")).uv.foreach_set(
        "vector", stored[f"{part}_uvs"][kept].ravel()
    )
    slots = np.zeros(len(mesh.polygons), dtype=np.int32)
    for kind, material in materials.items():
        faces = stored[f"{part}_materials"][kept] == kind
        if faces.any():
            slots[faces] = len(mesh.materials)
            mesh.materials.append(material)
    mesh.polygons.foreach_set("material_index", slots)
    mesh.update()
    return bpy.data.objects.new(mesh.name, mesh)


def _material(name: str, look: dict[str, Any], images: dict[str, Image]) -> Material:
    """Make a plain Principled material, which glTF can carry, with a viewport colour."""
    material = bpy.data.materials.new(f"Mien {name}")
    srgb = Color([channel / 255 for channel in bytes.fromhex(look["colour"][1:])])
    colour: Any = (*srgb.from_srgb_to_scene_linear()[:], 1.0)
    material.diffuse_color = colour
    material.roughness = look["roughness"]
    # Workbench has no specular setting; a metal's sheen at least takes its own colour.
    material.metallic = look.get("viewport_metallic", 0.0)
    tree = compat.node_tree(material)
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    set_inputs(shader, {"Base Color": colour, "Metallic": 0.0, "Roughness": look["roughness"]})
    set_inputs(shader, {"Specular IOR Level": look.get("specular", 0.5)})
    if file := look.get("texture"):
        if file not in images:
            images[file] = _packed_image(file)
        texture = of_class(tree.nodes.new("ShaderNodeTexImage"), ShaderNodeTexImage)
        texture.image = images[file]
        texture.location = shader.location.x - 320, shader.location.y
        tree.links.new(required(texture.outputs)["Color"], shader.inputs["Base Color"])
        tree.nodes.active = texture
    return material


def _packed_image(file: str) -> Image:
    image = bpy.data.images.load(str(BUILT / file))
    image.name = f"mien_{file}"
    image.pack()
    image.filepath_raw = f"//textures/mien_{file}"  # The file must not name this install's path.
    return image
