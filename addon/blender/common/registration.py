"""Registers classes whose properties are declared so that a type checker understands them.

Blender wants `size: IntProperty()`, which is no valid type. Mien writes
`size: Annotated[int, IntProperty()]`, and unwraps it here.
"""

from collections.abc import Callable, Mapping
from typing import Any

import bpy

# By a property's name, these are more arguments for its declaration, such as `update`.
Callbacks = Mapping[str, Mapping[str, Callable[..., Any]]]
_DECLARED = "_declared_properties"


def register_class(cls: type[Any], callbacks: Callbacks | None = None) -> None:
    for base in cls.__mro__:
        declared = vars(base).get(_DECLARED) or vars(base).get("__annotations__", {})
        if any(hasattr(annotation, "__metadata__") for annotation in declared.values()):
            setattr(base, _DECLARED, declared)
            base.__annotations__ = {
                name: _with_callbacks(cls, found, (callbacks or {}).get(name, {}))
                for name, annotation in declared.items()
                if (found := _property_in(annotation))
            }
    bpy.utils.register_class(cls)


def _with_callbacks(
    cls: type, declaration: Any, callbacks: Mapping[str, Callable[..., Any]]
) -> Any:
    # Blender writes the property's name into a declaration's keywords as it registers it.
    keywords = {name: value for name, value in declaration.keywords.items() if name != "attr"}
    # A stored setting can be changed on a linked character's override.
    if issubclass(cls, bpy.types.PropertyGroup) and not {"set", "set_transform"} & callbacks.keys():
        is_list = declaration.function is bpy.props.CollectionProperty
        keywords["override"] = {"LIBRARY_OVERRIDABLE", *["USE_INSERTION"] * is_list}
    return declaration.function(**keywords, **callbacks)


def _property_in(annotation: Any) -> Any:
    (declaration,) = getattr(annotation, "__metadata__", [annotation])
    return declaration if hasattr(declaration, "keywords") else None
