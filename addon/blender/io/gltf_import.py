"""Imports a glTF or VRM file, with the names and tables that Blender's importer passes over."""

import struct
import tempfile
from pathlib import Path

import bpy
from bpy.types import Object

from ...errors import MienError
from ...formats import meshopt, vrm, vrm_parts
from ...formats.gltf_document import Json, as_glb, read_gltf
from ...formats.output_files import checksum
from ..common import meshes, stored
from ..common.access import armature_data, pose_bones
from . import vrm_source
from .gltf import EXPORT_RECORD


def import_file(path: Path) -> None:
    """Add the file's objects to the scene."""
    try:
        document, buffer = read_gltf(path)
        is_vrm = buffer is not None and vrm.is_vrm(document)
    except (ValueError, TypeError, AttributeError, struct.error):
        document, buffer, is_vrm = {}, None, False  # Blender's importer says what is wrong with it.
    if not is_vrm:
        try:
            added = _imported(path, guesses_bind_pose=True)
        except RuntimeError as error:
            if "draco" not in str(error).lower():
                raise
            cause = "it is compressed with Draco, which this build of Blender cannot unpack"
            raise MienError(f"{cause}; save it again from blender.org's build", path) from error
        _note_export(added, document)
        return
    try:
        vrm_parts.label(document)
        with tempfile.TemporaryDirectory() as folder:
            (labelled := Path(folder, f"{path.stem}.glb")).write_bytes(
                as_glb(document, buffer or b"")
            )
            # A VRM's nodes stand in its T-pose, which must be the armature's rest.
            added = _imported(labelled, guesses_bind_pose=False)
        vrm_source.remember(added, document, buffer or b"", checksum(path))
        vrm_source.take_over_bones(added, document)
    except (LookupError, TypeError, AttributeError) as error:
        raise MienError(f"its VRM tables are damaged, at {error}", path) from error


def _imported(path: Path, guesses_bind_pose: bool) -> list[Object]:
    before = set(bpy.data.objects)
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.import_scene.gltf(
            filepath=str(meshopt.unpacked(path, Path(folder))),
            disable_bone_shape=True,
            guess_original_bind_pose=guesses_bind_pose,
        )
    added = [obj for obj in bpy.data.objects if obj not in before]
    for obj in added:
        _note_properties(obj)
    return added


def _note_properties(obj: Object) -> None:
    """Note which custom properties were the file's own extras, which an export passes on."""
    bones = (*armature_data(obj).bones, *pose_bones(obj)) if obj.type == "ARMATURE" else ()
    for holder in (obj, obj.data, *bones, *(slot.material for slot in obj.material_slots)):
        if names := holder and [name for name in holder.keys() if not name.startswith("mien")]:  # noqa: SIM118
            stored.IMPORTED.save(holder, {"properties": names})


def _note_export(objects: list[Object], document: Json) -> None:
    """Note how Mien exported this file, so that clips without meshes can be made to fit it."""
    extras = document.get("asset", {}).get("extras")
    record = extras.get(EXPORT_RECORD) if isinstance(extras, dict) else None
    for obj in objects if isinstance(record, dict) else ():
        if record and (keys := [*meshes.key_blocks(obj)]):
            export = {
                "clamp": bool(record.get("clamp")),
                "engine": str(record.get("engine")),
                "keys": keys,
            }
            stored.IMPORTED.save(obj, stored.IMPORTED.load(obj) | {"export": export})
