"""Makes Workbench show a textured character as its materials mean it to look."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from bpy.types import Material, Scene, ShaderNodeTexImage

from ..common import materials


@contextmanager
def colour_textures_shown(scene: Scene) -> Iterator[None]:
    """Left alone, Workbench takes any texture for the colour, and fills in cut-out lashes."""
    used = {slot.material for obj in scene.objects for slot in obj.material_slots if slot.material}
    with ExitStack() as undoing:
        for holder, name, value in (change for own in used for change in _changes(own)):
            undoing.callback(setattr, holder, name, getattr(holder, name))
            setattr(holder, name, value)
        yield


def _changes(material: Material) -> Iterator[tuple[object, str, object]]:
    if not (node := materials.colour_texture(material)) or not material.node_tree or not node.image:
        return
    textures = [own for own in material.node_tree.nodes if isinstance(own, ShaderNodeTexImage)]
    if not any(own.show_texture for own in textures):
        yield node, "show_texture", True
    # The glTF importer sets this mode. A change reloads the picture, and loses unsaved paint.
    is_packed = node.image.alpha_mode == "CHANNEL_PACKED" and not node.image.is_dirty
    if is_packed and node.outputs["Alpha"].is_linked:
        yield node.image, "alpha_mode", "STRAIGHT"
