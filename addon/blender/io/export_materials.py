"""Gives an export's copy materials and textures of its own, in forms that game engines read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.types import Image, Material, Object

from ...errors import Warn
from ...formats import picture_tags
from ...formats.output_files import file_safe
from ..common import compat, images, materials
from ..common.access import required, set_inputs
from ..rig import wrinkles
from . import colour_baking, unsupported

if TYPE_CHECKING:
    from .export_copy import Scratch

_PORTABLE = {"PNG": ".png", "JPEG": ".jpg"}
_MATT, _GLOSSY = {"Roughness": 1.0, "Specular IOR Level": 0.0}, {"Metallic": 1.0}
_SIMPLE_SHADERS = dict.fromkeys(("BSDF_DIFFUSE", "BSDF_TOON", "SUBSURFACE_SCATTERING"), _MATT)
_SIMPLE_SHADERS |= dict.fromkeys(("BSDF_GLOSSY", "BSDF_ANISOTROPIC"), _GLOSSY)


@dataclass(frozen=True)
class Looks:
    skips_unsupported: bool
    keeps_webp: bool = False
    # FBX knows only a shader with textures linked straight to it, each of which is a named file.
    is_flattened: bool = False


def replace(objects: Sequence[Object], looks: Looks | None, scratch: "Scratch", warn: Warn) -> None:
    """Swap each material for a copy of the same name. Without `looks`, it is a blank one."""
    slots = [slot for obj in objects for slot in obj.material_slots if slot.material]
    originals = {required(slot.material): required(slot.material).name for slot in slots}
    copies = {
        source: scratch.copy(source) if looks else scratch.add(bpy.data.materials.new(name))
        for source, name in originals.items()
    }
    for slot in slots:
        # The FBX exporter loses the keys of a mesh whose materials are linked to its object.
        slot.link, slot.material = "DATA", copies[required(slot.material)]
    files: dict[Image, Image] = {}
    for original, material in copies.items():
        scratch.name(material, originals[original], bpy.data.materials)
        if not looks or (tree := material.node_tree) is None:
            continue
        tree.animation_data_clear()
        wrinkles.take_out_of(material)
        for node in images.texture_nodes(tree):
            if images.is_missing(image := required(node.image)):
                images.require_found(image, warn)
                tree.nodes.remove(node)
        colour_baking.light_fully(tree)
        _keep_one_shader(material)
        users = [
            obj for obj in objects if material in (used.material for used in obj.material_slots)
        ]
        lose = warn if looks.skips_unsupported else unsupported.refuse
        colour_baking.simplify(material, users, looks.is_flattened, scratch, lose)
        if looks.is_flattened:
            _flatten(material)
            _split_channels(material, scratch)
        for node in images.texture_nodes(tree):
            image = required(node.image)
            is_webp = image.file_format == "WEBP" and not looks.keeps_webp
            if image not in files and (looks.is_flattened or is_webp):
                files[image] = _as_file(image, scratch)
            node.image = files.get(image, image)


def _keep_one_shader(material: Material) -> None:
    """Take out the shaders that show nowhere, and make a simple one Principled."""
    tree: Any = material.node_tree
    if (output := tree.get_output_node("EEVEE") or tree.get_output_node("CYCLES")) is None:
        return
    shown = list(materials.upstream(output.inputs["Surface"]))
    for node in [unused for unused in tree.nodes if unused not in shown]:
        if any(socket.type == "SHADER" for socket in node.outputs):
            tree.nodes.remove(node)
    by_kind = (match for kind in _SIMPLE_SHADERS for match in shown if match.type == kind)
    simple: Any = next(by_kind, None)
    if simple is None or materials.principled(material):
        return
    shader = tree.nodes.new("ShaderNodeBsdfPrincipled")
    set_inputs(shader, _SIMPLE_SHADERS[simple.type])
    for theirs, ours in (("Color", "Base Color"), ("Normal", "Normal")):
        shader.inputs[ours].default_value = simple.inputs[theirs].default_value
        for link in simple.inputs[theirs].links:
            tree.links.new(link.from_socket, shader.inputs[ours])
    for link in list(simple.outputs[0].links):
        tree.links.new(shader.outputs[0], link.to_socket)
    tree.nodes.remove(simple)


def _as_file(image: Image, scratch: "Scratch") -> Image:
    """Return a new image like this one, in a PNG or JPEG file that has a name of its own."""
    is_portable = image.file_format in _PORTABLE and image.source == "FILE" and not image.is_dirty
    stem = file_safe(Path(image.name).stem)
    taken = {file.stem.lower() for file in scratch.folder.iterdir()}
    while stem.lower() in taken:
        stem += "_"
    path = scratch.folder / (stem + (_PORTABLE[image.file_format] if is_portable else ".png"))
    if is_portable:
        path.write_bytes(picture_tags.stripped(images.stored_bytes(image)))
    else:
        is_data = required(image.colorspace_settings).is_data
        written = scratch.add(
            images.from_pixels(stem, images.pixels_of(image), is_data, image.is_float)
        )
        written.filepath_raw, written.file_format = str(path), "PNG"
        written.save()
    copy = scratch.add(bpy.data.images.load(str(path)))
    required(copy.colorspace_settings).name = required(image.colorspace_settings).name
    copy.alpha_mode = image.alpha_mode
    return copy


def _flatten(material: Material) -> None:
    """Link the textures straight to one Principled shader, which an unlit material is given."""
    tree, colour = compat.node_tree(material), materials.colour_socket(material)
    texture: Any = materials.colour_texture(material)
    shader: Any = materials.principled(material)
    if shader is None:
        shader = tree.nodes.new("ShaderNodeBsdfPrincipled")
        plain = colour.default_value if colour and colour.type == "RGBA" else material.diffuse_color
        set_inputs(shader, {"Base Color": plain, **_MATT})
        if texture and (alpha := texture.outputs["Alpha"]).is_linked:
            tree.links.new(alpha, shader.inputs["Alpha"])
    if texture:
        tree.links.new(texture.outputs["Color"], shader.inputs["Base Color"])
        shader.inputs["Base Color"].default_value = (1.0, 1.0, 1.0, 1.0)
    for name, output in (("Alpha", "Alpha"), ("Emission Color", "Color")):
        sources = materials.upstream(shader.inputs[name])
        if source := next((node for node in sources if node.type == "TEX_IMAGE"), None):
            tree.links.new(source.outputs[output], shader.inputs[name])
    for node in [node for node in tree.nodes if node.type == "OUTPUT_MATERIAL"]:
        tree.nodes.remove(node)
    tree.links.new(shader.outputs[0], tree.nodes.new("ShaderNodeOutputMaterial").inputs[0])


def _split_channels(material: Material, scratch: "Scratch") -> None:
    """Give roughness and metal a grey texture each, where they are channels of one picture."""
    tree, shader = compat.node_tree(material), materials.principled(material)
    for name in ("Roughness", "Metallic"):
        nodes: list[Any] = [*materials.upstream(shader.inputs[name])]
        kinds = [node.type for node in nodes]
        if kinds[-2:] == ["SEPARATE_COLOR", "TEX_IMAGE"] and nodes[-1].image:
            taker = nodes[-3].inputs[0] if len(nodes) > 2 else shader.inputs[name]
            channel = [*nodes[-2].outputs].index(taker.links[0].from_socket)
            pixels = images.pixels_of(source := nodes[-1].image)
            pixels[..., :3], pixels[..., 3] = pixels[..., [channel]], 1.0
            grey: Any = tree.nodes.new("ShaderNodeTexImage")
            grey.image = scratch.add(
                images.from_pixels(f"{source.name} {name}", pixels, is_data=True)
            )
            tree.links.new(grey.outputs["Color"], shader.inputs[name])
