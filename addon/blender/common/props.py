"""Declares Blender properties as a dataclass does its fields, and registers their classes.

Blender wants `size: IntProperty()`, which is no valid type. Mien writes
`size: int = IntProperty("Size", "Its tooltip")`, and `register_class` turns that round.
"""

from collections.abc import Callable, Mapping
from typing import Any

import bpy

# By a property's name, these are more arguments for its declaration, such as `update`.
Callbacks = Mapping[str, Mapping[str, Callable[..., Any]]]
_OPTIONS = ("animatable", "enum_flag", "hidden", "skip_save")
_DECLARED = "_declared_properties"


def _declarer(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap one of `bpy.props`. Its options are keywords, and none is on unless it is asked for."""

    def declare(name: str = "", description: str = "", **more: Any) -> Any:
        options = {option.upper() for option in _OPTIONS if more.pop(option, False)}
        return function(name=name, description=description, options=options, **more)

    return declare


BoolProperty = _declarer(bpy.props.BoolProperty)
CollectionProperty = _declarer(bpy.props.CollectionProperty)
EnumProperty = _declarer(bpy.props.EnumProperty)
FloatProperty = _declarer(bpy.props.FloatProperty)
FloatVectorProperty = _declarer(bpy.props.FloatVectorProperty)
IntProperty = _declarer(bpy.props.IntProperty)
IntVectorProperty = _declarer(bpy.props.IntVectorProperty)
PointerProperty = _declarer(bpy.props.PointerProperty)
StringProperty = _declarer(bpy.props.StringProperty)


def register_class(cls: type[Any], callbacks: Callbacks | None = None) -> None:
    for base in cls.__mro__:
        if declared := {name: row for name, row in vars(base).items() if hasattr(row, "keywords")}:
            setattr(base, _DECLARED, declared)
            for name in declared:
                delattr(base, name)
        if _DECLARED in vars(base):
            base.__annotations__ = {
                name: _with_callbacks(cls, declaration, (callbacks or {}).get(name, {}))
                for name, declaration in vars(base)[_DECLARED].items()
            }
    bpy.utils.register_class(cls)


def add_properties(cls: type, declarations: Mapping[str, Any]) -> None:
    """Give a class the properties that come from a table."""
    for name, declaration in declarations.items():
        setattr(cls, name, declaration)


def _with_callbacks(cls: type, declaration: Any, callbacks: Mapping[str, Any]) -> Any:
    # Blender writes the property's name into a declaration's keywords as it registers it.
    keywords = {name: value for name, value in declaration.keywords.items() if name != "attr"}
    # A stored setting can be changed on a linked character's override.
    if issubclass(cls, bpy.types.PropertyGroup) and not {"set", "set_transform"} & callbacks.keys():
        is_list = declaration.function is bpy.props.CollectionProperty
        keywords["override"] = {"LIBRARY_OVERRIDABLE", *["USE_INSERTION"] * is_list}
    return declaration.function(**keywords, **callbacks)
