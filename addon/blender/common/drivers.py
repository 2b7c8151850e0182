"""Writes drivers as Blender's simple expressions, which run without Python or Auto Run Scripts."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from bpy.types import ID, FCurve, Key, ShapeKey

from .ownership import DRIVER_MARK, driver_mark, is_driver_edited

MAX_LENGTH = 255
_LETTERS = "abcdfghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"  # Blender reads `e` as a number.


class Source(NamedTuple):
    """A property that a driver reads."""

    owner: ID
    path: str

    @classmethod
    def of(cls, key: ShapeKey) -> "Source":
        owner: Any = key.id_data
        return cls(owner, key.path_from_id("value"))


class Variables:
    """Gives each property that an expression reads a short name."""

    def __init__(self) -> None:
        self.names: dict[Source, str] = {}

    def __call__(self, source: Source) -> str:
        name = _LETTERS[len(self.names)] if self.names else DRIVER_MARK
        return self.names.setdefault(source, name)

    def weighted_sum(self, terms: Iterable[tuple[float, Source]]) -> str:
        return weighted_sum((gain, self(source)) for gain, source in terms)


def weighted_sum(terms: Iterable[tuple[float, str]]) -> str:
    parts = (
        f"{'+-'[gain < 0]}{'' if abs(gain) == 1 else f'{abs(gain):.3g}*'.removeprefix('0')}{text}"
        for gain, text in terms
    )
    return "".join(parts).removeprefix("+") or "0"


def write(owner: ID, path: str, expression: str, variables: Variables, index: int = -1) -> None:
    """Add a driver, or replace the one that is there unless the user has changed it."""
    animation = getattr(owner, "animation_data", None)
    old = animation and animation.drivers.find(path, index=max(index, 0))
    if (
        old
        and is_ours(old)
        and is_driver_edited(old, expression if isinstance(owner, Key) else None)
    ):
        return
    owner.driver_remove(path, index)
    mark = driver_mark(expression)
    curve: Any = owner.driver_add(path, index)
    # Left in, the default keyframes or modifier would be worked out on every frame.
    curve.keyframe_points.clear()
    for modifier in list(curve.modifiers):
        curve.modifiers.remove(modifier)
    for source, name in variables.names.items():
        (variable := curve.driver.variables.new()).name = name.replace(DRIVER_MARK, mark)
        target = variable.targets[0]
        target.id_type = source.owner.id_type
        target.id = source.owner
        target.data_path = source.path
    curve.driver.type, curve.driver.expression = "SCRIPTED", expression.replace(DRIVER_MARK, mark)


def is_ours(curve: FCurve) -> bool:
    """Say whether Mien added a driver, and it still reads what it did, edited or not."""
    if curve.driver is None or not curve.driver.variables:
        return False
    name = curve.driver.variables[0].name
    return name.partition("_")[0] == DRIVER_MARK and name in curve.driver.expression


def all_on(owner: Any) -> list[FCurve]:
    return list(owner.animation_data.drivers) if owner and owner.animation_data else []


def keys_read(curves: Iterable[FCurve]) -> set[Source]:
    """Return the shape keys that these drivers read, be it by way of an object or a mesh."""
    found = set()
    variables = (var for curve in curves if curve.driver for var in curve.driver.variables)
    for target in (target for variable in variables for target in variable.targets):
        if target.id and "key_blocks" in target.data_path:
            with suppress(ValueError):
                key = target.id.path_resolve(target.data_path.removesuffix(".value"))
                found |= {Source.of(key)} if isinstance(key, ShapeKey) else set()
    return found


def first_target(curve: FCurve) -> ID | None:
    return curve.driver.variables[0].targets[0].id if curve.driver and is_ours(curve) else None
