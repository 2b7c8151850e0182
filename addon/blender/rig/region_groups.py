"""A rig's region settings, and its regions as vertex groups that can be seen and painted."""

from collections.abc import Mapping

import numpy as np
from bpy.types import Object, VertexGroup

from ...errors import MienError, Warn, unknown
from ...maths import Floats
from ...rigging.choices import LIMITS
from ...rigging.shapes.influence import ON_SKIN, Influence
from ...rigging.shapes.regions import Changes, Region, regions
from ..common import meshes, stored
from ..common.ownership import weights_checksum
from ..common.usage import groups_in_use
from .head_finding import HeadSelection


def _group_name(point: str) -> str:
    return f"region {point}"


def settings(face: Object, changes: Changes | None = None) -> dict[str, Region]:
    """Return every region as it is set on this face, with these changes on top."""
    return regions(changes, regions(stored.REGIONS.load(face).get("changes")))


def store_settings(face: Object, chosen: Mapping[str, Region]) -> None:
    changes = {
        name: {setting: getattr(chosen[name], setting) for setting in LIMITS}
        for name, default in regions().items()
        if chosen[name] != default
    }
    stored.REGIONS.save(face, stored.REGIONS.load(face) | {"changes": changes})


def influence(found: HeadSelection, changes: Changes) -> Influence:
    chosen, sources = settings(found.face, changes), found.sources[found.head.placement.is_skin]
    painted = {point: weights[sources] for point, weights in _painted(found.face).items()}
    return Influence(found.head, chosen, painted)


def remember(found: HeadSelection, used: Influence) -> None:
    """Keep the settings, and bring the groups that have not been painted up to date."""
    store_settings(found.face, used.regions)
    for point in _groups(found.face).keys() - _painted(found.face).keys():
        _write(found, point, used)


def show(found: HeadSelection, point: str, reset: bool) -> VertexGroup:
    """Return the region's vertex group, made if need be.

    With `reset`, any painting is thrown away.
    """
    if point not in ON_SKIN:
        raise MienError(unknown("region on the skin", point, ON_SKIN))
    if reset or _group_name(point) not in found.face.vertex_groups:
        _write(found, point, Influence(found.head, settings(found.face)))
    return found.face.vertex_groups[_group_name(point)]


def forget(face: Object, warn: Warn) -> None:
    kept = groups_in_use(face).union(map(_group_name, _painted(face)))
    for name in map(_group_name, _groups(face)):
        if name in kept:
            warn(f"kept the vertex group '{name}', since you have painted or used it")
        else:
            face.vertex_groups.remove(face.vertex_groups[name])
    stored.REGIONS.erase(face)


def _groups(face: Object) -> dict[str, int]:
    checksums = stored.REGIONS.load(face).get("groups", {})
    return {
        point: checksums[point] for point in checksums if _group_name(point) in face.vertex_groups
    }


def _painted(face: Object) -> dict[str, Floats]:
    groups = _groups(face)
    rows = meshes.get_weights(face, [_group_name(point) for point in groups])
    return {
        point: row
        for point, row in zip(groups, rows, strict=True)
        if groups[point] != weights_checksum(row)
    }


def _write(found: HeadSelection, point: str, used: Influence) -> None:
    face, name = found.face, _group_name(point)
    weights = np.zeros(len(found.head.points))
    weights[found.head.placement.is_skin] = used.weights(point)
    meshes.set_weights(face, name, found.on_vertices(weights)[face].clip(0, 1))
    groups = _groups(face) | {point: weights_checksum(meshes.get_weights(face, [name])[0])}
    stored.REGIONS.save(face, stored.REGIONS.load(face) | {"groups": groups})
