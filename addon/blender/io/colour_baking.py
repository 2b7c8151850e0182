"""Bakes a colour that nodes have made or adjusted, such as by Hue/Saturation, to one texture."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import bmesh
import bpy
import numpy as np
from bpy.types import Material, Node, Object, ShaderNodeTexImage

from ...errors import Warn
from ..common import compat, images, materials
from ..common.access import (
    current_scene,
    cycles_settings,
    image_size,
    mesh_of,
    required,
    set_engine,
    view_layer,
)
from ..common.materials import VERTEX_COLOURS

if TYPE_CHECKING:
    from .export_copy import Scratch

# These give a colour without knowing where on the mesh they are, apart from the UVs. A bake looks
# straight at each face, which settles those that depend on the view.
_FLAT = {
    "TEX_IMAGE", "REROUTE", "RGB", "VALUE", "MIX", "MIX_RGB", "MATH", "VECT_MATH", "HUE_SAT",
    "BRIGHTCONTRAST", "GAMMA", "INVERT", "CURVE_RGB", "VALTORGB", "RGBTOBW", "SEPARATE_COLOR",
    "COMBINE_COLOR", "MAP_RANGE", "CLAMP", "LAYER_WEIGHT", "FRESNEL", "LIGHT_PATH",
}  # fmt: skip
_PLAIN_SIZE, _PATTERN_SIZE, _MARGIN = (4, 4), (1024, 1024), 8


def light_fully(tree: Any) -> None:
    """Have each Shader to RGB node give its shader's own colour, since the engine lights it."""
    for node in [node for node in tree.nodes if node.type == "SHADERTORGB"]:
        shaders = materials.upstream(node.inputs[0])
        inputs: Any = (socket for shader in shaders for socket in shader.inputs)
        colour = next((socket for socket in inputs if socket.type == "RGBA"), None)
        lit = tree.nodes.new("ShaderNodeRGB").outputs[0]
        lit.default_value = colour.default_value if colour else (1, 1, 1, 1)
        for link in node.outputs["Color"].links:
            source = colour.links[0].from_socket if colour and colour.links else lit
            tree.links.new(source, link.to_socket)


def simplify(
    material: Material, users: Sequence[Object], is_flattened: bool, scratch: "Scratch", lose: Warn
) -> None:
    """Leave the material's colour as one texture, or as what the format can hold beside one.

    glTF can multiply a texture by a colour, and FBX cannot.
    """
    if (socket := materials.colour_socket(material)) is None:
        return
    textures: list[Any] = [
        node for node in materials.upstream(socket) if isinstance(node, ShaderNodeTexImage)
    ]
    placing = {
        node for texture in textures for node in materials.upstream(texture.inputs["Vector"])
    }
    nodes = [node for node in materials.upstream(socket) if node not in placing]
    others = [node for node in nodes if node.type not in {"TEX_IMAGE", "REROUTE", *VERTEX_COLOURS}]
    is_product = len(textures) < 2 and all(map(_only_multiplies, others))
    has_vertex_colours = any(node.type in VERTEX_COLOURS for node in nodes)
    if not others or (is_product and (has_vertex_colours or not is_flattened)):
        return
    tree, sources = compat.node_tree(material), [required(node.image) for node in textures]
    vectors = [link.from_socket for node in textures for link in node.inputs["Vector"].links or ()]
    is_on_uvs = all(node.type == "UVMAP" for node in placing)
    if (len(textures) < 2 or is_on_uvs) and all(node.type in _FLAT for node in nodes):
        for link in [link for node in textures for link in node.inputs["Vector"].links or ()]:
            tree.links.remove(link)
        size = max(map(image_size, sources), default=_PLAIN_SIZE)
        baked = _baked(material, [_square(material, scratch)], size, scratch)
        for texture in (baked, *textures) if vectors else ():
            tree.links.new(required(vectors[0]), texture.inputs["Vector"])
    elif unmapped := next((obj for obj in users if not _has_uvs_to_bake_to(obj, material)), None):
        lose(
            f"the colour of '{material.name}' has to be baked, and '{unmapped.name}' has no UVs "
            "within one square; unwrap it"
        )
        return
    else:
        size = max([_PATTERN_SIZE, *map(image_size, sources)])
        baked = _baked(
            material, [_stand_in(obj, material, scratch) for obj in users], size, scratch
        )
        textures = textures if is_on_uvs else []
    tree.links.new(baked.outputs["Color"], socket)
    if textures:
        _take_over_alpha(baked, textures[0])


def _only_multiplies(node: Node) -> bool:
    if node.type != "MIX":
        return node.type == "RGB"
    mix: Any = node
    return bool(
        mix.blend_type == "MULTIPLY"
        and not mix.inputs[0].is_linked
        and mix.inputs[0].default_value == 1
    )


def _has_uvs_to_bake_to(obj: Object, material: Material) -> bool:
    mesh, slots = mesh_of(obj), [slot.material == material for slot in obj.material_slots]
    corners = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.loop_triangles.foreach_get("loops", corners.ravel())
    places = materials.uvs(obj)[corners[np.array(slots)[materials.triangle_slots(obj)]]]
    return bool(mesh.uv_layers) and np.abs(places - 0.5).max(initial=0) <= 0.52


def _baked(
    material: Material, objects: list[Object], size: Sequence[int], scratch: "Scratch"
) -> Any:
    """Render the colour on these objects' UVs, and return a new node that has the picture."""
    tree, scene = compat.node_tree(material), current_scene()
    target: Any = tree.nodes.new("ShaderNodeTexImage")
    target.image = scratch.add(bpy.data.images.new(f"{material.name} Colour", *size, alpha=True))
    output: Any = tree.nodes.new("ShaderNodeOutputMaterial")
    tree.links.new(materials.colour_socket(material).links[0].from_socket, output.inputs[0])
    output.is_active_output, tree.nodes.active, target.select = True, target, True
    for obj in objects:
        required(scene.collection).objects.link(obj)
        obj.select_set(True)
        view_layer().objects.active = obj
    set_engine(scene, "CYCLES")
    cycles_settings(scene).samples, cycles_settings(scene).use_denoising = 1, False
    bpy.ops.object.bake(type="EMIT", margin=_MARGIN, margin_type="EXTEND", use_clear=False)
    for obj in objects:
        required(scene.collection).objects.unlink(obj)
    tree.nodes.remove(output)
    return target


def _take_over_alpha(baked: Any, texture: Any) -> None:
    """Give the baked picture the texture's alpha, since engines read both from one picture."""
    baked.extension, baked.interpolation = texture.extension, texture.interpolation
    pixels, source = images.pixels_of(baked.image), images.pixels_of(texture.image)
    rows, columns = (
        np.arange(n) * m // n for n, m in zip(pixels.shape[:2], source.shape[:2], strict=True)
    )
    pixels[..., 3] = source[..., 3][np.ix_(rows, columns)]
    baked.image.pixels.foreach_set(pixels.ravel())
    for link in list(texture.outputs["Alpha"].links):
        baked.id_data.links.new(baked.outputs["Alpha"], link.to_socket)


def _square(material: Material, scratch: "Scratch") -> Object:
    """Return an object whose UVs cover the whole picture."""
    corners = [(0, 0), (1, 0), (1, 1), (0, 1)]
    mesh = scratch.add(bpy.data.meshes.new("Square"))
    mesh.from_pydata([(*corner, 0) for corner in corners], [], [(0, 1, 2, 3)])
    required(mesh.uv_layers.new()).uv.foreach_set("vector", np.ravel(corners).astype("f"))
    mesh.materials.append(material)
    return scratch.add(bpy.data.objects.new("Square", mesh))


def _stand_in(obj: Object, material: Material, scratch: "Scratch") -> Object:
    """Return an object with just those faces of a mesh that have the material."""
    editable, mesh = bmesh.new(), scratch.add(bpy.data.meshes.new("Stand-in"))
    editable.from_mesh(whole := mesh_of(obj))
    slots = [slotted == material for slotted in whole.materials]
    others: Any = [
        face for face in editable.faces if not slots[min(face.material_index, len(slots) - 1)]
    ]
    bmesh.ops.delete(editable, geom=others, context="FACES")
    editable.to_mesh(mesh)
    editable.free()
    mesh.materials.append(material)
    mesh.use_auto_texspace = False
    mesh.texspace_location, mesh.texspace_size = whole.texspace_location, whole.texspace_size
    for layer in (uvs for uvs in whole.uv_layers if uvs.active_render):
        mesh.uv_layers.active = mesh.uv_layers[layer.name]
        mesh.uv_layers[layer.name].active_render = True
    mesh.color_attributes.render_color_index = whole.color_attributes.render_color_index
    stand_in = scratch.add(bpy.data.objects.new("Stand-in", mesh))
    stand_in.matrix_world = obj.matrix_world
    return stand_in
