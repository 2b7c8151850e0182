"""Keeps with a character all that its VRM held beyond the scene, and which part was which."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Armature, Object

from ...errors import MienError
from ...formats import key_mapping, vrm, vrm_parts, vrm_tables
from ...formats.gltf_document import Json, target_names
from ..character.character import Character
from ..character.skeleton import bones_by_name, choose_bones
from ..common import meshes, stored
from ..common.access import armature_data, mesh_of


def remember(objects: Sequence[Object], document: Json, buffer: bytes, file_checksum: str) -> None:
    """Store the tables with a character whose parts are marked."""
    for obj in (obj for obj in objects if obj.type == "MESH"):
        if (index := part_number(obj.data)) is not None:
            names, blocks = target_names(document["meshes"][index]), meshes.key_blocks(obj)
            keys = key_mapping.as_document(vrm_parts.meanings(document, index))["keys"]
            targets = [[name, name in blocks and _moved_count(blocks[name])] for name in names]
            seams = meshes.seam_counts(mesh_of(obj))
            stored.SOURCE.save(obj.data, {"keys": keys, "targets": targets, "seams": seams})
    source, pictures = vrm_tables.extracted(document, buffer)
    for armature in (obj for obj in objects if obj.type == "ARMATURE"):
        data = armature_data(armature)
        stored.VRM_TABLES.save(data, source | {"checksum": file_checksum})
        data[stored.VRM_PICTURES] = {str(index): picture for index, picture in pictures.items()}


def take_over_bones(objects: Sequence[Object], document: Json) -> None:
    """Use the humanoid's head and eyes, and hang any loose part from the skeleton."""
    armatures = [obj for obj in objects if obj.type == "ARMATURE"]
    for armature in armatures:
        names, known = bone_names(armature), bones_by_name(armature)
        roles = {
            role: names[node] for role, node in vrm.role_nodes(document).items() if node in names
        }
        if any(known.get(role) != name for role, name in roles.items()):
            choose_bones(armature, roles)
    for obj in objects if len(armatures) == 1 else ():
        if obj.parent is None and armatures[0] not in (obj, *obj.children_recursive):
            obj.parent = armatures[0]
            obj.matrix_parent_inverse = armatures[0].matrix_world.inverted_safe()


def part_number(holder: Any) -> int | None:
    return stored.VRM_PART.load(holder).get("index")


def bone_names(armature: Object) -> dict[int, str]:
    """Return the present name of each node that is a bone."""
    bones = ((part_number(bone), bone.name) for bone in reversed(armature_data(armature).bones))
    return {index: name for index, name in bones if index is not None}


def tables_of(character: Character) -> Json:
    """Return the character's stored tables, or nothing if it did not come from a VRM."""
    return stored.VRM_TABLES.load(character.armature.data) if character.armature else {}


def pictures_of(armature: Armature) -> dict[int, bytes]:
    return {int(index): picture for index, picture in armature.get(stored.VRM_PICTURES, {}).items()}


def forbids_changes(character: Character) -> bool:
    if tables := tables_of(character):
        return vrm.forbids_changes(tables)
    return bool(stored.SOURCE.load(character.face.data).get("forbids_changes"))


def present_names(obj: Object) -> list[str]:
    """Return what each of the file's targets is called now. A renamed key is known by its shape."""
    targets, blocks = stored.SOURCE.load(obj.data).get("targets") or (), meshes.key_blocks(obj)
    names = [name for name, _ in targets]
    if all(name in blocks for name in names):
        return names
    new = {name: _moved_count(key) for name, key in [*blocks.items()][1:] if name not in names}
    for index, (name, count) in enumerate(targets):
        if name not in blocks and (found := next((key for key in new if new[key] == count), None)):
            names[index] = found
            del new[found]
    return names


def require_tables(character: Character, path: Path) -> Json:
    if tables := tables_of(character):
        return tables
    if file := stored.SOURCE.load(character.face.data).get("file"):
        cause = "the character came from this VRM; put it beside the .blend file for one export"
        raise MienError(cause, file)
    raise MienError("only a character that Mien has opened from a VRM can be written as one", path)


def _moved_count(key: bpy.types.ShapeKey) -> int:
    return int(meshes.key_offsets(key).any(axis=1).sum())
