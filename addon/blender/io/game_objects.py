"""Decides which objects go into a game file."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from bpy.types import LayerCollection, Object

from ..character.character import Character
from ..character.skeleton import armature_of
from ..common import stored
from ..common.access import current_scene, required, view_layer

_HELPERS = (stored.CONTROLS, stored.LANDMARK_EMPTY, stored.SET_ASIDE)
_HOLDING = ("CHILD_OF", "ARMATURE", "COPY_TRANSFORMS", "COPY_LOCATION")
_NO_PROPS = ("CAMERA", "LIGHT", "ARMATURE")  # A character may well be held by another's hand.


def exported(character: Character, others: Collection[Object]) -> list[Object]:
    """Return the character with whatever hangs from it, as far as a render would show them."""
    shown = {*_rendered(required(view_layer().layer_collection)), character.face}
    hanging = _hanging(character.objects)
    objects = [
        obj
        for obj in dict.fromkeys([*character.objects, *hanging, *others])
        if obj in shown and not any(helper.is_on(obj) for helper in _HELPERS)
    ]
    return [*dict.fromkeys([*objects, *filter(None, map(armature_of, objects))])]


def _hanging(holders: list[Object]) -> list[Object]:
    """Return the objects' children and what a constraint fixes to them, and so on down."""
    held: dict[Object | None, list[Object]] = defaultdict(list)
    for obj in current_scene().objects:
        held[obj.parent].append(obj)
        constraints: Any = () if obj.type in _NO_PROPS else obj.constraints
        for constraint in (row for row in constraints if row.type in _HOLDING and row.enabled):
            for tie in constraint.targets if constraint.type == "ARMATURE" else [constraint]:
                held[tie.target].append(obj)
    found = list(holders)
    for obj in found:
        found += held.pop(obj, ())
    return found


def _rendered(layer: LayerCollection) -> Iterator[Object]:
    if not layer.collection.hide_render:
        if not layer.exclude:
            # Sockets are empties, which no render shows in any case.
            yield from (
                o for o in layer.collection.objects if o.type == "EMPTY" or not o.hide_render
            )
        for child in layer.children:
            yield from _rendered(child)
