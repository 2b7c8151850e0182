"""Wrinkles, as a bump in the skin's materials that the face's keys bring in. It needs no add-on.

A mesh attribute says where each vertex is in their picture. Two driven properties of the object say
how deep each kind is, so characters that share a material still wrinkle by themselves.
"""

from typing import Any

import bpy
import numpy as np
from bpy.types import Material, NodeTree, Object

from ...errors import MienError
from ...model.channels import channels_of
from ...rigging.shapes import wrinkles
from ..character import control_drivers
from ..character.character import Character
from ..common import compat, drivers, images, materials, meshes
from ..common.access import mesh_of, required, set_inputs
from .head_finding import HeadSelection, find_head

_PLACES, _DEPTHS = "mien_wrinkles", ("Mien wrinkles left", "Mien wrinkles right")
_HEIGHT, _BUMP = "Mien Wrinkles", "Mien Wrinkle Bump"
_PORES_PER_SIDE, _MIDLINE = 110.0, 0.08  # The two sides' depths blend over this much of a U.


def are_on(face: Object) -> bool:
    return face.get(_DEPTHS[0]) is not None


def add(character: Character, found: HeadSelection | None = None, pores: float = 0.0) -> None:
    """Add the wrinkles, or fit them afresh. `pores` is a depth in millimetres that stays."""
    character.require_editable()
    face, found = character.face, found or find_head(character.face, None)
    places = found.on_vertices(wrinkles.coordinates(found.head))[face]
    is_there = ((places[:, 2] > 0.5) & (places[:, 1] > 0))[meshes.triangles(face)].any(axis=1)
    slots = np.unique(materials.triangle_slots(face)[is_there]) if face.material_slots else ()
    shown = filter(None, (face.material_slots[slot].material for slot in slots))
    if not (skins := [own for own in shown if materials.principled(own) and not own.library]):
        raise MienError(
            f"wrinkles need a material with a Principled shader, and '{face.name}' has none"
        )
    mesh = mesh_of(face)
    layer: Any = mesh.attributes.get(_PLACES) or mesh.attributes.new(
        _PLACES, "FLOAT_VECTOR", "POINT"
    )
    layer.data.foreach_set("vector", places.astype(np.float32).ravel())
    for skin in skins:
        if _BUMP not in compat.node_tree(skin).nodes:
            _add_bump(skin, character.world_per_mm, pores)
    for side, name in enumerate(_DEPTHS):
        face[name] = [0.0] * len(wrinkles.WRINKLES)
        for index, row in enumerate(wrinkles.WRINKLES.values()):
            _drive(
                character,
                name,
                index,
                {channels_of(unit)[-side]: by for unit, by in row["by"].items()},
            )


def remove(face: Object) -> None:
    if not are_on(face):
        return
    for name in _DEPTHS:
        face.driver_remove(f'["{name}"]')
        del face[name]
    if layer := mesh_of(face).attributes.get(_PLACES):
        mesh_of(face).attributes.remove(layer)
    others = {
        slot.material for obj in bpy.data.objects if are_on(obj) for slot in obj.material_slots
    }
    for material in filter(None, {slot.material for slot in face.material_slots} - others):
        take_out_of(material)
    if (group := bpy.data.node_groups.get((_HEIGHT, None))) and not group.users:
        bpy.data.batch_remove(
            [group, *(required(own.image) for own in images.texture_nodes(group))]
        )


def take_out_of(material: Material) -> None:
    """Take the bump out of a material, and join up whatever normal went through it."""
    tree: Any = material.node_tree
    if tree and (bump := tree.nodes.get(_BUMP)):
        for source in [link.from_socket for link in bump.inputs["Normal"].links]:
            for taker in [link.to_socket for link in bump.outputs[0].links]:
                tree.links.new(source, taker)
        for node in filter(None, [bump, tree.nodes.get(_HEIGHT)]):
            tree.nodes.remove(node)


def _drive(character: Character, name: str, index: int, units: dict[str, float]) -> None:
    blocks, variables, terms = meshes.key_blocks(character.face), drivers.Variables(), []
    rows = control_drivers.gains(character, [{unit: 1.0} for unit in units])
    for by, row in zip(units.values(), rows, strict=True):
        if keys := [key for key in row if key in blocks]:
            key = max(keys, key=lambda own: abs(row[own]))
            # By way of the object, a copy or an override reads its own keys.
            path = f"data.shape_keys.{blocks[key].path_from_id('value')}"
            terms.append((by / row[key], drivers.Source(character.face, path)))
    if terms:
        expression = f"clamp({variables.weighted_sum(terms)})"
        drivers.write(character.face, f'["{name}"]', expression, variables, index)


def _add_bump(material: Material, world_per_mm: float, pores: float) -> None:
    tree: Any = material.node_tree
    shader = materials.principled(material)
    height, bump = tree.nodes.new("ShaderNodeGroup"), tree.nodes.new("ShaderNodeBump")
    height.name, bump.name = _HEIGHT, _BUMP
    height.node_tree = bpy.data.node_groups.get((_HEIGHT, None)) or _height_group()
    height.location, bump.location = (
        (shader.location.x - by, shader.location.y - 500) for by in (440, 220)
    )
    set_inputs(height, {"Pores": pores})
    set_inputs(bump, {"Distance": world_per_mm})
    for link in shader.inputs["Normal"].links:
        tree.links.new(link.from_socket, bump.inputs["Normal"])
    tree.links.new(height.outputs[0], bump.inputs["Height"])
    tree.links.new(bump.outputs[0], shader.inputs["Normal"])


def _height_group() -> NodeTree:
    tree: Any = bpy.data.node_groups.new(_HEIGHT, "ShaderNodeTree")
    for name, side in (("Pores", "INPUT"), ("Height", "OUTPUT")):
        tree.interface.new_socket(name, in_out=side, socket_type="NodeSocketFloat")

    def node(kind: str, *inputs: Any, **settings: Any) -> Any:
        made = tree.nodes.new(kind if kind.startswith("Node") else f"ShaderNode{kind}")
        made.location = 180 * (len(tree.nodes) // 3), -220 * (len(tree.nodes) % 3)
        for name, value in settings.items():
            setattr(made, name, value)
        for socket, given in zip(made.inputs, inputs, strict=False):
            if isinstance(given, bpy.types.NodeSocket):
                tree.links.new(given, socket)
            else:
                socket.default_value = given
        return made

    def maths(operation: str, *inputs: Any) -> Any:
        return node("Math", *inputs, operation=operation).outputs[0]

    image = images.from_pixels(_HEIGHT, wrinkles.heights().astype("f"), is_data=True, is_float=True)
    image.alpha_mode = "CHANNEL_PACKED"
    image.pack()
    places = node("Attribute", attribute_name=_PLACES).outputs["Vector"]
    u, v, weight = node("SeparateXYZ", places).outputs
    mirrored = node("CombineXYZ", maths("ABSOLUTE", u), v).outputs[0]
    colour, alpha = node(
        "TexImage", mirrored, image=image, extension="EXTEND", interpolation="Cubic"
    ).outputs
    sides = []
    for name in _DEPTHS:
        depths = node("Attribute", attribute_type="OBJECT", attribute_name=name).outputs
        three = node("VectorMath", colour, depths["Color"], operation="DOT_PRODUCT").outputs[
            "Value"
        ]
        sides.append(maths("MULTIPLY_ADD", alpha, depths["Alpha"], three))
    height = node("MapRange", u, _MIDLINE, -_MIDLINE, *sides, interpolation_type="SMOOTHSTEP")
    noise = node("TexNoise", places, noise_dimensions="2D")
    set_inputs(noise, {"Scale": _PORES_PER_SIDE, "Detail": 0.0})
    pores = node("NodeGroupInput").outputs[0]
    whole = maths("MULTIPLY_ADD", noise.outputs[0], pores, height.outputs[0])
    node("NodeGroupOutput", maths("MULTIPLY", whole, weight))
    return tree
