"""Imports a glTF or VRM file, with the names and tables that Blender's importer passes over."""

import json
import struct
import tempfile
from pathlib import Path

import bpy
from bpy.types import Object

from ...errors import MienError
from ...formats import key_mapping, meshopt, vrm
from ...formats.gltf_document import Json, as_glb, read_gltf, target_names
from ...formats.output_files import checksum
from ...migrations import SOURCE
from ...model.key_names import KeyMap, recognised
from ..character.skeleton import bones_by_name, choose_bones
from ..common.access import armature_data


def import_file(path: Path) -> list[Object]:
    """Add the file's objects to the scene, and return them."""
    before = set(bpy.data.objects)
    with tempfile.TemporaryDirectory() as folder:
        plain, bones = _annotated(path, Path(folder))
        bpy.ops.import_scene.gltf(filepath=str(plain), disable_bone_shape=True)
    added = [obj for obj in bpy.data.objects if obj not in before]
    for armature in (obj for obj in added if obj.type == "ARMATURE"):
        known = bones_by_name(armature)
        own = {role: name for role, name in bones.items() if name in armature_data(armature).bones}
        if any(known.get(role) != name for role, name in own.items()):
            choose_bones(armature, own)
    return added


def _annotated(path: Path, folder: Path) -> tuple[Path, dict[str, str]]:
    """Return the file to import, and a VRM's bones. A VRM's meshes note where they came from."""
    try:
        document, buffer = read_gltf(path)
        is_vrm = buffer is not None and vrm.is_vrm(document)
    except (ValueError, TypeError, AttributeError, struct.error):
        is_vrm = False  # Blender's importer says what is wrong with it.
    if not is_vrm:
        return meshopt.unpacked(path, folder), {}
    try:
        source = {
            "file": str(path.absolute()),
            "checksum": checksum(path),
            "version": SOURCE.version,
        }
        source["forbids_changes"] = vrm.forbids_changes(document)
        for index, mesh in enumerate(document["meshes"]):
            keys = key_mapping.as_document(_meanings(document, index))["keys"]
            note = json.dumps(source | {"mesh": index, "keys": keys})
            mesh["extras"] = {"targetNames": target_names(mesh), SOURCE.name: note}
        bones = vrm.bone_names(document)
    except (LookupError, TypeError, AttributeError) as error:
        raise MienError(f"its VRM tables are damaged, at {error}", path) from error
    (copy := folder / f"{path.stem}.glb").write_bytes(as_glb(document, buffer or b""))
    return meshopt.unpacked(copy, folder), bones


def _meanings(document: Json, mesh: int) -> KeyMap:
    """Return what a mesh's targets show, going by the expressions that have just one of them."""
    names, found = target_names(document["meshes"][mesh]), KeyMap()
    expressions = vrm.expressions(document)
    known = recognised(expressions) | vrm.PRESETS
    for name, pose in known.items():
        own = [bind for bind in expressions.get(name, ()) if bind.mesh == mesh]
        if len(own) == 1 and own[0].weight >= 0.25 and own[0].target >= 0:
            key = names[own[0].target] if own[0].target < len(names) else f"target_{own[0].target}"
            # A key that turns both eyes is driven as one that turns the left.
            channels = [*pose][:1] if name.startswith("look") else pose
            found.setdefault(key, {each: pose[each] / own[0].weight for each in channels})
    return found
