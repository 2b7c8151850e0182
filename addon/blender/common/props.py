"""Declares Blender properties as a dataclass does its fields, and registers their classes.

Blender wants `size: IntProperty()`, which is no valid type. Mien writes
`size: int = IntProperty("Size", "Its tooltip")`, and `register_class` turns that round.
"""

from collections.abc import Callable, Mapping
from typing import Any

# Blender keeps a registered class alive, and through its methods these globals. If they held `bpy`
# itself, the 4.2 wheel would never be shut down, and would crash as Python exits.
from bpy import props
from bpy.types import PropertyGroup
from bpy.utils import register_class as register_with_blender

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


BoolProperty = _declarer(props.BoolProperty)
CollectionProperty = _declarer(props.CollectionProperty)
EnumProperty = _declarer(props.EnumProperty)
FloatProperty = _declarer(props.FloatProperty)
FloatVectorProperty = _declarer(props.FloatVectorProperty)
IntProperty = _declarer(props.IntProperty)
IntVectorProperty = _declarer(props.IntVectorProperty)
PointerProperty = _declarer(props.PointerProperty)
StringProperty = _declarer(props.StringProperty)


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
    register_with_blender(cls)


def add_properties(cls: type, declarations: Mapping[str, Any]) -> None:
    """Give a class the properties that come from a table."""
    for name, declaration in declarations.items():
        setattr(cls, name, declaration)


def _with_callbacks(cls: type, declaration: Any, callbacks: Mapping[str, Any]) -> Any:
    # Blender writes the property's name into a declaration's keywords as it registers it.
    keywords = {name: value for name, value in declaration.keywords.items() if name != "attr"}
    # A stored setting can be changed on a linked character's override.
    if issubclass(cls, PropertyGroup) and not {"set", "set_transform"} & callbacks.keys():
        is_list = declaration.function is props.CollectionProperty
        keywords["override"] = {"LIBRARY_OVERRIDABLE", *["USE_INSERTION"] * is_list}
    return declaration.function(**keywords, **callbacks)
