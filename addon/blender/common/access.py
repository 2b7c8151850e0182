"""Typed access to the parts of Blender's API that its stubs declare as optional or as unions."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import bpy
from bpy.types import (
    Armature,
    Collection,
    Context,
    Image,
    Key,
    Mesh,
    Node,
    Object,
    PoseBone,
    Preferences,
    Scene,
    ViewLayer,
)

if TYPE_CHECKING:
    from bpy.types import bpy_prop_collection

_Value = TypeVar("_Value")
# Mien animates a mesh's shape keys, and an armature's object.
Animated = Key | Object


def required(value: _Value | None) -> _Value:
    """Return a value that Blender always has at this point, though its type allows None."""
    if value is None:
        raise TypeError("Blender gave None where Mien needs a value")
    return value


def of_class(value: object, expected: type[_Value]) -> _Value:
    if not isinstance(value, expected):
        raise TypeError(f"expected a {expected.__name__}, not {value!r}")
    return value


@contextmanager
def changed(holder: Any, **values: Any) -> Iterator[None]:
    """Set properties for the length of a block."""
    before = {name: getattr(holder, name) for name in values}
    before = {name: old[:] if hasattr(old, "__len__") else old for name, old in before.items()}
    try:
        for name, value in values.items():
            setattr(holder, name, value)
        yield
    finally:
        for name, value in before.items():
            setattr(holder, name, value)


@contextmanager
def all_changed(holders: Iterable[Any], **values: Any) -> Iterator[None]:
    """Set properties on each of these for the length of a block, where they are not so already."""
    with ExitStack() as restoring:
        for holder in holders:
            other = {name: new for name, new in values.items() if getattr(holder, name) != new}
            restoring.enter_context(changed(holder, **other))
        yield


def scene_of(context: Context) -> Scene:
    return required(context.scene)


def current_scene() -> Scene:
    return required(bpy.context.scene)


def view_layer() -> ViewLayer:
    return required(bpy.context.view_layer)


def active_collection() -> Collection:
    """Return where new objects go. Nothing can be added to a linked character's collection."""
    active = required(bpy.context.collection)
    return (
        required(current_scene().collection)
        if active.library or active.override_library
        else active
    )


def preferences() -> Preferences:
    return required(bpy.context.preferences)


def armature_object(bone: PoseBone) -> Object:
    return of_class(bone.id_data, Object)


def set_inputs(node: Node, values: Mapping[str, object]) -> None:
    """Set a node's inputs by name. The stubs do not know which kind of socket each is."""
    for name, value in values.items():
        socket: Any = node.inputs[name]
        socket.default_value = value


def cycles_settings(scene: Scene) -> Any:
    """Return the settings of Cycles, which is an add-on and so is not in the stubs."""
    return scene.cycles  # type: ignore[attr-defined]


def set_engine(scene: Scene, engine: str) -> None:
    """Set the render engine. The stubs list only EEVEE, since the others register themselves."""
    scene.render.engine = engine  # type: ignore[assignment]


def image_size(image: Image) -> tuple[int, int]:
    width, height = image.size[:]  # type: ignore[index]
    return width, height


def mesh_of(obj: Object) -> Mesh:
    return of_class(obj.data, Mesh)


def shape_keys_of(obj: Object) -> Key | None:
    """Return a mesh object's shape keys. Any other kind of object has none."""
    return obj.data.shape_keys if isinstance(obj.data, Mesh) else None


def armature_data(obj: Object) -> Armature:
    return of_class(obj.data, Armature)


def pose_bones(armature: Object) -> "bpy_prop_collection[PoseBone]":
    return required(armature.pose).bones
