"""Decides which objects go into a game file."""

from collections.abc import Collection, Iterator

from bpy.types import LayerCollection, Object

from ..character.character import Character
from ..character.skeleton import armature_of
from ..common import stored
from ..common.access import required, view_layer

_HELPERS = (stored.CONTROLS, stored.LANDMARK_EMPTY, stored.SET_ASIDE)


def exported(character: Character, others: Collection[Object]) -> list[Object]:
    """Return the character with whatever hangs from it, as far as a render would show them."""
    hanging = (child for obj in character.objects for child in obj.children_recursive)
    shown = {*_rendered(required(view_layer().layer_collection)), character.face}
    objects = [
        obj
        for obj in dict.fromkeys([*character.objects, *hanging, *others])
        if obj in shown and not any(helper.is_on(obj) for helper in _HELPERS)
    ]
    return [*dict.fromkeys([*objects, *filter(None, map(armature_of, objects))])]


def _rendered(layer: LayerCollection) -> Iterator[Object]:
    if not layer.collection.hide_render:
        if not layer.exclude:
            # Sockets are empties, which no render shows in any case.
            yield from (
                o for o in layer.collection.objects if o.type == "EMPTY" or not o.hide_render
            )
        for child in layer.children:
            yield from _rendered(child)
