"""Bakes a colour that nodes have adjusted, such as by Hue/Saturation, to one plain texture."""

from typing import TYPE_CHECKING, Any

import bpy
import numpy as np
from bpy.types import Image, Material, Node, Object, ShaderNodeTexImage

from ...errors import Warn
from ..common import compat, images, materials
from ..common.access import (
    current_scene,
    cycles_settings,
    image_size,
    required,
    set_engine,
    view_layer,
)

if TYPE_CHECKING:
    from .export_copy import Scratch

# These give a colour without knowing where on the mesh they are, apart from the UVs.
_FLAT = {
    "TEX_IMAGE", "REROUTE", "RGB", "VALUE", "MIX", "MIX_RGB", "MATH", "VECT_MATH", "HUE_SAT",
    "BRIGHTCONTRAST", "GAMMA", "INVERT", "CURVE_RGB", "VALTORGB", "RGBTOBW", "SEPARATE_COLOR",
    "COMBINE_COLOR", "MAP_RANGE", "CLAMP",
}  # fmt: skip
_VERTEX_COLOURS = {"VERTEX_COLOR", "ATTRIBUTE"}


def simplify(material: Material, is_flattened: bool, scratch: "Scratch", warn: Warn) -> None:
    """Leave the material's colour as one texture, or as what the format can hold beside one.

    glTF can multiply a texture by a colour, and FBX cannot.
    """
    if (socket := materials.colour_socket(material)) is None:
        return
    textures: list[Any] = [
        own for own in materials.upstream(socket) if isinstance(own, ShaderNodeTexImage)
    ]
    placing = {own for texture in textures for own in materials.upstream(texture.inputs["Vector"])}
    nodes = [own for own in materials.upstream(socket) if own not in placing]
    others = [own for own in nodes if own.type not in {"TEX_IMAGE", "REROUTE", *_VERTEX_COLOURS}]
    is_product = len(textures) < 2 and all(map(_only_multiplies, others))
    has_vertex_colours = any(own.type in _VERTEX_COLOURS for own in nodes)
    if not others or (is_product and (has_vertex_colours or not is_flattened)):
        return
    vectors = {link.from_socket for own in textures for link in own.inputs["Vector"].links or ()}
    is_one_map = len(textures) < 2 or not placing or {own.type for own in placing} == {"UVMAP"}
    if strange := [own for own in nodes if own.type not in _FLAT] or (
        placing if not is_one_map else ()
    ):
        name = next(iter(strange)).bl_label
        warn(f"a game file cannot hold the {name} node of '{material.name}'; bake it to a texture")
        return
    tree = compat.node_tree(material)
    for link in [link for own in textures for link in own.inputs["Vector"].links or ()]:
        tree.links.remove(link)
    baked: Any = tree.nodes.new("ShaderNodeTexImage")
    baked.image = _baked(
        material, socket, baked, [required(own.image) for own in textures], scratch
    )
    tree.links.new(baked.outputs["Color"], socket)
    for vector in [*vectors][:1]:
        for texture in (baked, *textures):
            tree.links.new(required(vector), texture.inputs["Vector"])
    if textures:
        baked.extension, baked.interpolation = textures[0].extension, textures[0].interpolation
        for link in list(required(textures[0].outputs)["Alpha"].links or ()):
            tree.links.new(baked.outputs["Alpha"], required(link.to_socket))


def _only_multiplies(node: Node) -> bool:
    if node.type != "MIX":
        return node.type == "RGB"
    mix: Any = node
    return bool(
        mix.blend_type == "MULTIPLY"
        and not mix.inputs[0].is_linked
        and mix.inputs[0].default_value == 1
    )


def _baked(
    material: Material, socket: Any, target: Any, sources: list[Image], scratch: "Scratch"
) -> Image:
    """Render the colour on a square whose UVs cover the whole picture. The alpha is the first's."""
    size = max(map(image_size, sources), default=(4, 4))
    target.image = image = scratch.add(
        bpy.data.images.new(f"{material.name} Colour", *size, alpha=True)
    )
    tree, scene = compat.node_tree(material), current_scene()
    output: Any = tree.nodes.new("ShaderNodeOutputMaterial")
    tree.links.new(socket.links[0].from_socket, output.inputs[0])
    output.is_active_output, tree.nodes.active, target.select = True, target, True
    required(scene.collection).objects.link(square := _square(material, scratch))
    square.select_set(True)
    view_layer().objects.active = square
    set_engine(scene, "CYCLES")
    cycles_settings(scene).samples, cycles_settings(scene).use_denoising = 1, False
    bpy.ops.object.bake(type="EMIT", margin=0)
    required(scene.collection).objects.unlink(square)
    tree.nodes.remove(output)
    if sources and image_size(sources[0]) == size:
        pixels = images.pixels_of(image)
        pixels[..., 3] = images.pixels_of(sources[0])[..., 3]
        image.pixels.foreach_set(pixels.ravel())  # type: ignore[arg-type]
    return image


def _square(material: Material, scratch: "Scratch") -> Object:
    corners = [(0, 0), (1, 0), (1, 1), (0, 1)]
    mesh = scratch.add(bpy.data.meshes.new("Square"))
    mesh.from_pydata([(*corner, 0) for corner in corners], [], [(0, 1, 2, 3)])
    required(mesh.uv_layers.new()).uv.foreach_set("vector", np.ravel(corners).astype("f"))
    mesh.materials.append(material)
    return scratch.add(bpy.data.objects.new("Square", mesh))
