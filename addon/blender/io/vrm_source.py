"""Keeps with a character all that its VRM held beyond the scene, and which part was which."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Armature, Mesh, Object

from ...errors import MienError
from ...formats import key_mapping, vrm, vrm_tables
from ...formats.gltf_document import Json, read_gltf, target_names
from ...formats.output_files import checksum
from ...migrations import VRM_PART
from ...model.key_names import KeyMap, recognised
from ..character.character import Character
from ..character.skeleton import armature_of, bones_by_name, choose_bones
from ..common import meshes, stored
from ..common.access import armature_data, mesh_of, pose_bones

_MAX_NAME_BYTES = 58  # Blender 4 cuts a key's name at 63, and a number may have to follow.


def label(document: Json) -> None:
    """Mark each node, mesh and material with its number, in a way that the importer carries over.

    Targets get names that Blender will not change, since the tables go by number and it by name.
    """
    for kind in ("nodes", "meshes", "materials"):
        for index, part in enumerate(document.get(kind, ())):
            extras = part["extras"] = part["extras"] if isinstance(part.get("extras"), dict) else {}
            extras[VRM_PART.name] = json.dumps({"index": index, "version": VRM_PART.version})
    for mesh in document["meshes"]:
        given, names = target_names(mesh), ["Basis"]
        counts = (len(primitive.get("targets", ())) for primitive in mesh["primitives"])
        for index in range(max(counts)):
            stem = (given[index] if index < len(given) else "") or f"target_{index}"
            stem = name = stem.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
            while name in names:
                name = f"{stem}.{index:03}" if name == stem else f"{name}_"
            names.append(name)
        mesh["extras"]["targetNames"] = names[1:]


def remember(objects: Sequence[Object], document: Json, buffer: bytes, file_checksum: str) -> None:
    """Store the tables with a character whose parts are marked."""
    for obj in (obj for obj in objects if obj.type == "MESH"):
        if (index := part_number(obj.data)) is not None:
            names, blocks = target_names(document["meshes"][index]), meshes.key_blocks(obj)
            keys = key_mapping.as_document(_meanings(document, index))["keys"]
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
            obj.parent, obj.matrix_parent_inverse = (
                armatures[0],
                armatures[0].matrix_world.inverted_safe(),
            )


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


def upgrade(objects: Iterable[Object]) -> None:
    """Fetch the tables for characters that were saved with just the path of their VRM."""
    waiting: dict[Object, list[Object]] = {}
    for obj in (obj for obj in objects if isinstance(obj.data, Mesh) and not obj.data.library):
        if "file" in stored.SOURCE.load(obj.data) and (armature := armature_of(obj)):
            waiting.setdefault(armature, []).append(obj)
    for armature, parts in waiting.items():
        about = stored.SOURCE.load(parts[0].data)
        # The file may have been moved along with the .blend file.
        name = Path(about["file"].replace("\\", "/")).name
        for path in (Path(about["file"]), Path(bpy.data.filepath).parent / name):
            with suppress(OSError):
                if checksum(path) == about["checksum"]:
                    _adopt_by_names(armature, parts, path, about["checksum"])
                    break


def require_tables(character: Character, path: Path) -> Json:
    upgrade(character.meshes)
    if tables := tables_of(character):
        return tables
    if file := stored.SOURCE.load(character.face.data).get("file"):
        cause = "the character came from this VRM; put it beside the .blend file for one export"
        raise MienError(cause, file)
    raise MienError("only a character that Mien has opened from a VRM can be written as one", path)


def _adopt_by_names(armature: Object, parts: list[Object], path: Path, file_checksum: str) -> None:
    document, buffer = read_gltf(path)
    label(document)
    nodes = {node.get("name"): index for index, node in enumerate(document["nodes"])}
    materials = {
        material.get("name"): index for index, material in enumerate(document.get("materials", ()))
    }
    used = {
        material
        for obj in parts
        for material in mesh_of(obj).materials
        if material and not material.library
    }
    empties = [obj for obj in armature.children_recursive if obj.type == "EMPTY"]
    for holders, numbers in (
        # Some versions of the exporter read a bone's mark, and others its pose bone's.
        ((*armature_data(armature).bones, *pose_bones(armature), *empties), nodes),
        (used, materials),
    ):
        for holder in holders:
            # Blender has numbered a name that was taken.
            if (
                index := numbers.get(holder.name, numbers.get(holder.name.rpartition(".")[0]))
            ) is not None:
                stored.VRM_PART.save(holder, {"index": index})
    for mesh in {mesh_of(obj) for obj in parts}:
        stored.VRM_PART.save(mesh, {"index": stored.SOURCE.load(mesh)["mesh"]})
    remember([armature, *parts], document, buffer or b"", file_checksum)


def _moved_count(key: bpy.types.ShapeKey) -> int:
    return int(meshes.key_offsets(key).any(axis=1).sum())


def _meanings(document: Json, mesh: int) -> KeyMap:
    """Return what a mesh's targets show, going by the expressions that have just one of them."""
    names, found = target_names(document["meshes"][mesh]), KeyMap()
    expressions = vrm.expressions(document)
    for name, pose in (recognised(expressions) | vrm.PRESETS).items():
        binds = [bind for bind in expressions.get(name, ()) if bind.mesh == mesh]
        if len(binds) == 1 and 0.25 <= binds[0].weight <= 1 and 0 <= binds[0].target < len(names):
            # A key that turns both eyes is driven as one that turns the left.
            channels = [*pose][:1] if name.startswith("look") else pose
            found.setdefault(
                names[binds[0].target],
                {channel: pose[channel] / binds[0].weight for channel in channels},
            )
    return found
