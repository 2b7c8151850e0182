"""Finds what a render shows of a character and no game file can hold."""

from collections.abc import Iterator, Sequence
from typing import Any

from bpy.types import Object

from ...errors import MienError
from ..animation import solo
from ..common import compat, drivers

_NO_MESHES = {"CURVES", "POINTCLOUD", "VOLUME", "GPENCIL", "GREASEPENCIL"}
_SETTINGS = ("modifiers[", "hide_render", "color")


def refuse(loss: str) -> None:
    raise MienError(f"{loss}, or tick Skip Unsupported (--skip-unsupported)")


def find(objects: Sequence[Object], plays_scene: bool) -> Iterator[str]:
    """Yield each thing that would be lost, with what to do about it."""
    for obj in objects:
        if obj.type in _NO_MESHES:
            yield f"a game file cannot hold '{obj.name}'; convert it to a mesh"
        modifiers: Any = obj.modifiers
        for modifier in (one for one in modifiers if one.type == "PARTICLE_SYSTEM"):
            if modifier.show_render and modifier.particle_system.settings.render_type != "NONE":
                yield f"a game file cannot hold the hair or particles of '{obj.name}'; make a mesh"
        if _changes(obj, plays_scene, _SETTINGS):
            yield f"a game file cannot play the animated settings of '{obj.name}'; mute them"
    for material in {slot.material: None for obj in objects for slot in obj.material_slots}:
        if material and _changes(material.node_tree, plays_scene):
            yield f"a game file cannot play the animated material '{material.name}'; mute it"


def _changes(owner: Any, plays_scene: bool, paths: tuple[str, ...] = ("",)) -> bool:
    """Say whether keyframes, or drivers that follow a shape key, change any of these settings."""
    players = solo.players(owner) if owner and plays_scene else ()
    curves = [curve for one in players for curve in compat.played_curves(one) if solo.varies(curve)]
    curves += [curve for curve in drivers.all_on(owner) if drivers.keys_read([curve])]
    return any(curve.data_path.startswith(paths) and not curve.mute for curve in curves)
