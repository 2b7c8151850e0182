"""Reads what meshes look like: their UVs, and each material's colour or base texture."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Material, Mesh, Node, Object, ShaderNodeTexImage
from mathutils import Color
from numpy.typing import NDArray

from ...maths import Ints
from ...rigging.geometry.views import Appearance
from .access import image_size, mesh_of, required
from .images import pixels_of, texture_nodes
from .meshes import triangles

VERTEX_COLOURS = {"VERTEX_COLOR", "ATTRIBUTE"}
_PICTURE_SIZE, _SHARP_SIZE = 1024, 4096
_PLAIN = np.array([[[0.906, 0.906, 0.906, 1.0]]], np.float32)  # Blender shows no material so.


def triangle_slots(obj: Object) -> Ints:
    """Return each triangle's material slot."""
    slots = np.empty(len(mesh_of(obj).loop_triangles), np.int32)
    mesh_of(obj).loop_triangles.foreach_get("material_index", slots)
    return np.clip(slots, 0, max(len(obj.material_slots) - 1, 0))


def uvs(obj: Object) -> NDArray:
    """Return each face corner's UV in the map that renders use, or zeros."""
    mesh = mesh_of(obj)
    flat = np.zeros(2 * len(mesh.loops), np.float32)
    if layer := next((layer for layer in mesh.uv_layers if layer.active_render), None):
        layer.uv.foreach_get("vector", flat)
    return flat.reshape(-1, 2)


def appearance(objects: Sequence[Object], is_sharp: bool = False) -> Appearance:
    """Return the looks of the triangles that `meshes.geometry` gives for the same objects.

    Large pictures are shrunk, unless they are to be sharp.
    """
    known: dict[Material | None, int] = {}
    mapped, materials, tints = [], [], []
    for obj in objects:
        mesh = mesh_of(obj)
        corners = np.empty(3 * len(mesh.loop_triangles), np.int32)
        mesh.loop_triangles.foreach_get("loops", corners)
        mapped.append(uvs(obj)[corners].reshape(-1, 3, 2))
        tints.append(_tints(obj, corners))
        slotted = [slot.material for slot in obj.material_slots] or [None]
        numbers = np.array([known.setdefault(material, len(known)) for material in slotted])
        materials.append(numbers[triangle_slots(obj)])
    tinted = np.concatenate(tints) if any(tint.min(initial=1) < 1 for tint in tints) else None
    pictures = [
        _picture(material, _SHARP_SIZE if is_sharp else _PICTURE_SIZE) for material in known
    ]
    return Appearance(np.concatenate(mapped), np.concatenate(materials), pictures, tinted)


def _tints(obj: Object, corners: Ints) -> NDArray:
    """Return each triangle's three vertex colours, or white where its material shows none."""
    mesh, tints = mesh_of(obj), np.ones((len(corners) // 3, 3, 3), np.float32)
    sockets = [slot.material and colour_socket(slot.material) for slot in obj.material_slots]
    shows = [any(n.type in VERTEX_COLOURS for n in upstream(s)) if s else False for s in sockets]
    if mesh.color_attributes and any(shows):
        layer: Any = mesh.color_attributes[max(mesh.color_attributes.render_color_index, 0)]
        layer.data.foreach_get(
            "color_srgb", (colours := np.empty((len(layer.data), 4), "f")).ravel()
        )
        at = corners.reshape(-1, 3) if layer.domain == "CORNER" else triangles(obj)
        is_shown = np.array(shows)[triangle_slots(obj)]
        tints[is_shown] = colours[at[is_shown], :3]
    return tints


def colour_texture(material: Material) -> ShaderNodeTexImage | None:
    """Return the texture node that gives a material its colour.

    A toon material has no Principled shader, and its first picture is taken for its colour.
    """
    nodes, socket = material.node_tree.nodes if material.node_tree else (), colour_socket(material)
    sources = [*upstream(socket)] if socket else []
    sources += [] if principled(material) else [*nodes]
    textures = (node for node in sources if isinstance(node, ShaderNodeTexImage))
    return next((node for node in textures if node.image and all(image_size(node.image))), None)


def colour_socket(material: Material) -> Any:
    """Return the input that takes a material's colour, if it is Principled or unlit."""
    if shader := principled(material):
        return shader.inputs["Base Color"]
    nodes = material.node_tree.nodes if material.node_tree else ()
    shaders = (node for node in nodes if node.type in ("EMISSION", "BACKGROUND", "BSDF_DIFFUSE"))
    colours = [node.inputs["Color"] for node in shaders]
    # A colour that is linked in place of a shader is unlit too.
    colours += [
        socket
        for node in nodes
        for socket in node.inputs
        if socket.type == "SHADER"
        and any(required(link.from_socket).type == "RGBA" for link in socket.links or ())
    ]
    return next(iter(colours), None)


def principled(material: Material) -> Any:
    nodes = material.node_tree.nodes if material.node_tree else ()
    return next((node for node in nodes if node.type == "BSDF_PRINCIPLED"), None)


def _picture(material: Material | None, size: int) -> NDArray:
    if material is None:
        return _PLAIN
    shader = principled(material)
    alpha = shader.inputs["Alpha"] if shader else None
    if texture := colour_texture(material):
        pixels = _pixels(required(texture.image), size)
    else:
        linear: Any = (
            shader.inputs["Base Color"].default_value if shader else material.diffuse_color
        )
        pixels = np.array([[[*Color(linear[:3]).from_scene_linear_to_srgb()[:], 1.0]]], np.float32)
    if alpha and not alpha.is_linked:
        pixels[..., 3] = alpha.default_value
    return pixels


def discard(mesh: Mesh) -> None:
    """Remove a mesh that has no user, with the materials and pictures that nothing else uses."""
    if mesh.users:
        return
    own = {material for material in mesh.materials if material and material.users == 1}
    uses = Counter(
        node.image for one in own if one.node_tree for node in texture_nodes(one.node_tree)
    )
    pictures = {image for image, count in uses.items() if image and image.users == count}
    bpy.data.batch_remove([mesh, *own, *pictures, *filter(None, [mesh.shape_keys])])


def upstream(socket: Any) -> Iterator[Node]:
    """Yield the nodes that an input takes its value from, the nearer before the farther."""
    for link in socket.links or ():
        yield (source := link.from_node)
        for earlier in source.inputs:
            yield from upstream(earlier)


def _pixels(image: Image, size: int) -> NDArray:
    step = -(-max(image_size(image)) // size)
    return pixels_of(image)[::step, ::step].copy()
