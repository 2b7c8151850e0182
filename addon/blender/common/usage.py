"""Finds what in a file depends on a data-block or a shape key, before either is removed."""

from collections.abc import Iterator, Sequence

import bpy
from bpy.types import (
    ID,
    Action,
    AnimData,
    Collection,
    DriverTarget,
    NlaStrip,
    NlaTrack,
    Object,
    Scene,
)

from .access import shape_keys_of


def users_of(blocks: Sequence[ID]) -> dict[ID, set[ID]]:
    """Return what refers to each data-block, apart from the collections and scenes that hold it."""
    return {
        block: {user for user in users if not isinstance(user, Collection | Scene)}
        for block, users in bpy.data.user_map(subset=blocks).items()
    }


def actions_of(animation: AnimData | None) -> Iterator[Action]:
    """Yield the active action, and those of the NLA strips."""
    strips = (
        [strip for track in animation.nla_tracks for strip in track.strips] if animation else []
    )
    for strip in strips:
        strips += strip.strips  # A meta strip holds others.
    yield from filter(None, [animation and animation.action, *(strip.action for strip in strips)])


def stashed_strips(animation: AnimData | None) -> list[tuple[NlaTrack, NlaStrip]]:
    """Return the strips on muted tracks, which is where Blender keeps a character's clips."""
    tracks = animation.nla_tracks if animation else ()
    return [(track, strip) for track in tracks if track.mute for strip in track.strips]


def keys_in_drivers(obj: Object) -> set[str]:
    """Return the names of the mesh's keys that have a driver, or that any driver reads."""
    if (keys := shape_keys_of(obj)) is None:
        return set()
    blocks: list[ID] = [obj, keys.user, keys]
    paths = (
        [driver.data_path for driver in keys.animation_data.drivers] if keys.animation_data else []
    )
    paths += [target.data_path for target in driver_targets(blocks)]
    return {
        key.name for key in keys.key_blocks if any(key.path_from_id() in path for path in paths)
    }


def driver_targets(blocks: list[ID], apart_from: ID | None = None) -> list[DriverTarget]:
    """Return the targets of all the drivers that read these data-blocks."""
    users = set(blocks).union(*bpy.data.user_map(subset=blocks).values()) - {apart_from}
    owners = [*users, *(getattr(user, "node_tree", None) for user in users)]
    return [
        target
        for animation in filter(None, (getattr(own, "animation_data", None) for own in owners))
        for curve in animation.drivers
        for variable in curve.driver.variables
        for target in variable.targets
        if target.id in blocks
    ]


def groups_in_use(obj: Object) -> set[str]:
    """Return the names of the vertex groups that the mesh's modifiers and shape keys use."""
    keys = shape_keys_of(obj)
    holders = [*obj.modifiers, *(keys.key_blocks if keys else ())]
    return {getattr(holder, "vertex_group", "") for holder in holders} - {""}
