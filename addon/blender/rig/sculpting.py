"""Passes a sculpted shape on: to the other side, and to the keys that are the same shape."""

import numpy as np
from bpy.types import Object, ShapeKey

from ...errors import MienError, unknown
from ...maths import Floats, transformed
from ...model.expressions import mirrored
from ...model.feature_points import TWIN
from ...model.units import same_shapes
from ...rigging.geometry.mirroring import mirrored_offsets
from ...rigging.geometry.surface import welded
from ..character.character import Character, require_editable
from ..common import meshes
from ..common.access import mesh_of


def twin_of(character: Character, name: str) -> str | None:
    """Return the key for the other side. A key that has both sides is its own twin."""
    if (pose := character.keys.get(name)) is None:
        return {" L": name[:-1] + "R", " R": name[:-1] + "L"}.get(name[-2:])
    return next((other for other, shown in character.keys.items() if shown == mirrored(pose)), None)


def share_shape(character: Character, name: str, mirror: bool) -> list[str]:
    """Copy a key to those that share it, and perhaps to the other side. Returns their names."""
    owners = [mesh for mesh in character.keyed if name in meshes.key_blocks(mesh)]
    if not owners:
        raise MienError(unknown("shape key", name, character.keys))
    twin = twin_of(character, name)
    if mirror and twin is None:
        raise MienError(f"'{name}' has no key for the other side")
    for mesh in character.keyed:
        require_editable(mesh)
    sources = [name]
    if mirror and twin:
        _mirror(character, name, twin)
        sources.append(twin)
    changed = sources[1:]
    for mesh in character.keyed:
        blocks = meshes.key_blocks(mesh)
        for source in (key for key in sources if key in blocks):
            for other, scale in (pair for pair in same_shapes(source) if pair[0] in blocks):
                _set_offsets(mesh, blocks[other], scale * meshes.key_offsets(blocks[source]))
                changed.append(other)
    return list(dict.fromkeys(changed))


def _mirror(character: Character, name: str, twin: str) -> None:
    """Mirror across all the meshes at once, since each eye's lashes may be an object."""
    objects = character.keyed
    geometry = meshes.geometry(objects)
    surface, welded_as = welded(
        transformed(character.to_face, geometry.points), geometry.triangles, geometry.owners
    )
    to_face = [(character.to_face @ np.array(obj.matrix_world))[:3, :3].T for obj in objects]
    offsets = np.zeros_like(surface.points)
    offsets[welded_as] = np.vstack(
        [_offsets(obj, name) @ matrix for obj, matrix in zip(objects, to_face, strict=True)]
    )
    image = mirrored_offsets(surface, offsets, _twin_places(character))
    if twin == name:  # The left half is kept, and the right made like it.
        image += (offsets - image) * np.clip(0.5 + surface.points[:, :1] / 4, 0, 1)
    for index, (obj, matrix) in enumerate(zip(objects, to_face, strict=True)):
        if key := meshes.key_blocks(obj).get(twin):
            moves = image[welded_as[geometry.owners == index]]
            _set_offsets(obj, key, moves @ np.linalg.inv(matrix))


def _twin_places(character: Character) -> Floats:
    if (rig_data := character.rig_data) is None or rig_data.is_stale:
        return np.zeros((0, 2, 3))
    places = rig_data.feature_points
    pairs = [
        (places[name], places[TWIN.get(name, name)])
        for name in rig_data.feature_vertices
        if TWIN.get(name, name) in places
    ]
    return transformed(np.array(rig_data.to_face), np.array(pairs))


def _offsets(obj: Object, name: str) -> Floats:
    key = meshes.key_blocks(obj).get(name)
    return meshes.key_offsets(key) if key else 0 * meshes.rest_points(obj)


def _set_offsets(obj: Object, key: ShapeKey, offsets: Floats) -> None:
    points = meshes.coordinates(key.relative_key.points) + offsets
    key.points.foreach_set("co", points.astype(np.float32).ravel())
    mesh_of(obj).update()
