"""Filling F-curves with many keys at once."""

from typing import Any

import bpy
import numpy as np
from bpy.types import FCurve

from ...maths import Floats
from ...model.thinning import Keys

_HANDLE_TYPE: Any = bpy.types.Keyframe.bl_rna.properties["handle_left_type"]
_ALIGNED = _HANDLE_TYPE.enum_items["ALIGNED"].value
_INTERPOLATION: Any = bpy.types.Keyframe.bl_rna.properties["interpolation"]
_INTERPOLATION_NAMES = {item.value: item.identifier for item in _INTERPOLATION.enum_items}
_MODES = ("interpolation", "easing", "handle_left_type", "handle_right_type")
_PLAIN_KEY = {"handle_left_type": _ALIGNED, "handle_right_type": _ALIGNED, "easing": 0, "type": 0}
PLACES = ("co", "handle_left", "handle_right")


def new(holder: Any, path: str, index: int, group: str) -> FCurve:
    """Add a curve to an action, or to its part for one slot, in a named group."""
    curve = holder.fcurves.new(path, index=index)
    curve.group = holder.groups.get(group) or holder.groups.new(group)
    return curve


def fill(curve: FCurve, keys: Keys, start: int) -> None:
    """Add the keys.

    With handles a third of the way to the next key, the Bezier is the fitted cubic.
    """
    points = np.column_stack([keys.frames + start, keys.values])
    thirds = np.concatenate([[1.0], np.diff(keys.frames) / 3, [1.0]])[:, None]
    heading = np.column_stack([np.ones(len(points)), keys.slopes])
    curve.keyframe_points.add(len(points))
    for side, reach in (("left", -thirds[:-1]), ("right", thirds[1:])):
        curve.keyframe_points.foreach_set(f"handle_{side}_type", [_ALIGNED] * len(points))
        handles = (points + heading * reach).astype(np.float32)
        curve.keyframe_points.foreach_set(f"handle_{side}", handles.ravel())
    curve.keyframe_points.foreach_set("co", points.astype(np.float32).ravel())
    curve.update()


def fill_straight(curve: FCurve, frames: Floats, values: Floats, is_stepped: bool) -> None:
    """Add keys that are joined by straight lines, or by steps."""
    curve.keyframe_points.add(len(frames))
    curve.keyframe_points.foreach_set("co", np.column_stack([frames, values]).astype("f").ravel())
    mode = _INTERPOLATION.enum_items["CONSTANT" if is_stepped else "LINEAR"].value
    curve.keyframe_points.foreach_set("interpolation", np.full(len(frames), mode, np.int32))


def keys_of(curve: FCurve) -> Floats:
    """Return a row for each keyframe, with its frame and its value."""
    flat = np.empty(2 * len(curve.keyframe_points), np.float32)
    curve.keyframe_points.foreach_get("co", flat)
    return flat.reshape(-1, 2).astype(float)


def interpolations(curve: FCurve) -> set[str]:
    """Return the ways in which the curve goes from one keyframe to the next."""
    modes = np.empty(len(curve.keyframe_points), np.int32)
    curve.keyframe_points.foreach_get("interpolation", modes)
    return {_INTERPOLATION_NAMES[mode] for mode in set(modes[:-1].tolist())}


def has_plain_keys(curve: FCurve) -> bool:
    """Say whether every keyframe still has the handles, easing and type that `fill` gave."""
    values = np.empty(len(curve.keyframe_points), np.int32)
    for name, plain in _PLAIN_KEY.items():
        curve.keyframe_points.foreach_get(name, values)
        if (values != plain).any():
            return False
    return True


def copy(source: FCurve, target: FCurve) -> None:
    count = len(source.keyframe_points)
    target.keyframe_points.add(count)
    for name in (*_MODES, *PLACES):
        values = np.empty(count, np.int32) if name in _MODES else np.empty(2 * count, np.float32)
        source.keyframe_points.foreach_get(name, values)
        target.keyframe_points.foreach_set(name, values)
    target.update()
