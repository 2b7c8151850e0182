"""Selecting objects for operators that work on the selection."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import bpy
from bpy.types import Object

from .access import view_layer


@contextmanager
def only_selected(objects: Sequence[Object]) -> Iterator[None]:
    """Select just these, with the first active and in Object Mode, and then put all back."""
    layer = view_layer()
    layer.update()
    active, selected = layer.objects.active, list(layer.objects.selected)
    mode = active.mode if active else "OBJECT"
    hidden = [(obj, obj.hide_get(), obj.hide_select) for obj in objects]
    if mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    try:
        for obj in objects:
            obj.hide_set(False)
            obj.hide_select = False
        select(objects)
        yield
    finally:
        select(selected)
        for obj, was_hidden, was_locked in hidden:
            obj.hide_set(was_hidden)
            obj.hide_select = was_locked
        layer.objects.active = active
        if mode != "OBJECT":
            bpy.ops.object.mode_set(mode=mode)


def select(objects: Sequence[Object]) -> None:
    layer = view_layer()
    # Selecting comes first, since until then the layer's list lacks what has just been linked.
    for obj in objects:
        obj.select_set(True)
    for obj in set(layer.objects.selected).difference(objects):
        obj.select_set(False)
    if objects:
        layer.objects.active = objects[0]
