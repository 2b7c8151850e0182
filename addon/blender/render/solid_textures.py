"""Makes Workbench show a textured character as its materials mean it to look."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Literal

from bpy.types import Material, Scene, ShaderNodeTexImage

from ..common import materials, stored
from ..common.access import changed, required


def solid_lighting(scene: Scene) -> Literal["FLAT", "STUDIO"]:
    """Return flat lighting for a portrait or mostly unlit materials, whose light is painted in."""
    trees = filter(None, (material.node_tree for material in _used(scene)))
    kinds = [{node.type for node in tree.nodes} for tree in trees]
    unlit = [types for types in kinds if "EMISSION" in types and "BSDF_PRINCIPLED" not in types]
    is_unlit = len(unlit) > len(kinds) / 2
    return "FLAT" if is_unlit or any(map(stored.PORTRAIT.is_on, scene.objects)) else "STUDIO"


def solid_colours(scene: Scene) -> Literal["TEXTURE", "VERTEX", "MATERIAL"]:
    """Return where Workbench should take colours from: textures, vertices or materials."""
    # A character whose textures are all missing would be magenta.
    if any(map(materials.colour_texture, used := _used(scene))):
        return "TEXTURE"
    nodes = (node for material in used if material.node_tree for node in material.node_tree.nodes)
    return "VERTEX" if any(node.type == "VERTEX_COLOR" for node in nodes) else "MATERIAL"


@contextmanager
def colour_textures_shown(scene: Scene) -> Iterator[None]:
    """Have Workbench show each material's colour texture and its alpha, for the length of a block.

    Left alone, Workbench takes any texture for the colour, and fills in cut-out lashes.
    """
    with ExitStack() as undoing:
        for material in _used(scene):
            for holder, name, value in _changes(material):
                undoing.enter_context(changed(holder, **{name: value}))
        yield


def _used(scene: Scene) -> set[Material]:
    return {slot.material for obj in scene.objects for slot in obj.material_slots if slot.material}


def _changes(material: Material) -> Iterator[tuple[object, str, object]]:
    if not (node := materials.colour_texture(material)) or not material.node_tree or not node.image:
        return
    nodes = material.node_tree.nodes
    if not any(isinstance(other, ShaderNodeTexImage) and other.show_texture for other in nodes):
        yield node, "show_texture", True
    # The glTF importer sets this mode. A change reloads the picture, and loses unsaved paint.
    is_packed = node.image.alpha_mode == "CHANNEL_PACKED" and not node.image.is_dirty
    if is_packed and required(node.outputs)["Alpha"].is_linked:
        yield node.image, "alpha_mode", "STRAIGHT"
