"""Brings what an older Mien has stored in a scene up to date, so that nothing else has to ask.

`migrations.py` upgrades each document. This does what needs the scene itself, and can be repeated.
"""

import re
import zlib
from contextlib import suppress
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ..errors import MienError
from ..formats import vrm_parts
from ..formats.gltf_document import read_gltf
from ..formats.landmarks import LandmarkFile, parse
from ..formats.output_files import checksum
from .animation import baked_actions
from .character import copies, identity
from .character.character import Character
from .character.overrides import is_linked
from .character.skeleton import armature_of, role_bones
from .common import materials, meshes, ownership, stored
from .common.access import armature_data, changed, mesh_of, pose_bones
from .io import vrm_source
from .rig import armature as bones
from .rig import linked_controls
from .rig.head_finding import find_head

_WEIGHT_NOISE = 0.006  # Weights are stored in steps of 0.005.


def prepare(scene: Scene, chosen: Object | None = None) -> None:
    """Upgrade the scene, and make each copy in it a character. Every way into Mien begins here."""
    _upgrade(scene)
    copies.separate(scene, chosen)


def after_opening(scene: Scene) -> None:
    _upgrade(scene)
    if len(bpy.data.libraries):
        linked_controls.take_over(scene)


def _upgrade(scene: Scene) -> None:
    # Whatever needs data that is damaged, or a newer Mien's, refuses it in its own words.
    with suppress(MienError):
        _enter_numbers(scene)
    for action in bpy.data.actions:
        with suppress(MienError):
            _upgrade_bake(scene, action)
    for obj in [obj for obj in scene.objects if obj.type == "MESH" and not is_linked(obj)]:
        for step in (_sign_weights, _sign_meshes, _sign_regions, _fetch_vrm_tables):
            with suppress(MienError):
                step(scene, obj)


def _enter_numbers(scene: Scene) -> None:
    """Give an identity to each face that has a number. Of two copies, the older keeps it."""
    named = stored.OVERRIDE_NUMBERS.load(scene).get("numbers", {})
    for name in named.keys() & scene.objects.keys() if named else ():
        identity.claim(scene, scene.objects[name], named[name])
    stored.OVERRIDE_NUMBERS.erase(scene)
    faces = filter(stored.CHARACTER_NUMBER.is_on, scene.objects)
    for face in sorted(faces, key=lambda obj: obj.session_uid):
        identity.claim(scene, face, stored.CHARACTER_NUMBER.load(face)["number"])


def _upgrade_bake(scene: Scene, action: Action) -> None:
    """Give a bake its character's id in place of a name, and its script a text of its own."""
    if not (bake := stored.BAKE.load(action)) or bake["character"]:
        return
    if action.library:
        for character in Character.all_in(scene) if stored.SCRIPT_TAKE.is_on(action) else ():
            is_playing = baked_actions.playing_bake(character) == action
            if is_playing and not (known := identity.claim(scene, character.face)).script:
                known.set_script(_script_of(action, bake["name"]))
        return
    if stored.SCRIPT_TAKE.is_on(action):
        action[stored.SCRIPT_HOLDER] = _script_of(action, bake["name"])
        stored.SCRIPT_TAKE.erase(action)
    if bake["action"] is None:  # Version 1 told a companion only by its name.
        found = re.fullmatch(rf"{re.escape(bake['name'])} \((.+?)\)( \(edited\))?", action.name)
        part = found[1] if found and found[1] != "edited" else None
        bake |= {"action": f"{bake['name']} ({part})" if part else bake["name"], "part": part}
    if face := scene.objects.get(bake.get("face") or ""):
        bake["character"] = identity.claim(scene, face).id
    if bake != stored.BAKE.load(action):
        stored.BAKE.save(action, bake)


def _script_of(action: Action, name: str) -> bpy.types.Text:
    script = stored.SCRIPT_TAKE.load(action)
    (holder := bpy.data.texts.new(f".{name}")).use_fake_user = False
    stored.SCRIPT_TAKE.save(holder, script)
    return holder


def _sign_weights(scene: Scene, obj: Object) -> None:
    """Work out the weights that Mien gave a mesh, to learn whether they have been painted."""
    binding = stored.SKINNING.load(obj)
    if not binding or "checksums" in binding or obj.mode == "EDIT":
        return
    character, is_as_made = Character.from_object(obj, scene), False
    with suppress(MienError, KeyError):
        face, points = character.face, parse(character.required_rig_data().landmarks).points
        found = find_head(face, LandmarkFile(points, face.name), character.meshes)
        made, groups = bones.bone_weights(found.head, role_bones(face)), binding["groups"]
        wanted = [made[name][found.rows[obj]] if name in made else 1.0 for name in groups]
        rows = zip(meshes.get_weights(obj, groups), wanted, strict=True)
        is_as_made = all(np.allclose(*pair, atol=_WEIGHT_NOISE) for pair in rows)
    stored.SKINNING.save(obj, binding | {"checksums": []})
    if is_as_made:
        bones.mark_as_unpainted(obj)


def _sign_meshes(scene: Scene, obj: Object) -> None:
    """Swap the checksums of added geometry and of an applied mirror for fuller signatures."""
    if "checksum" in (about := stored.ORIGINAL.load(obj)):
        keys, groups = ownership.users_keys_and_groups(obj)
        arrays = [meshes.rest_points(obj), meshes.get_weights(obj, groups), materials.uvs(obj)]
        arrays += [meshes.coordinates(key.points) for key in keys]
        slots = repr([slot.name for slot in obj.material_slots]).encode()
        total = zlib.crc32(b"".join((array + 0.0).tobytes() for array in arrays) + slots)
        is_same = about.pop("checksum") == total and not mesh_of(obj).color_attributes
        stored.ORIGINAL.save(obj, about | {"signature": ownership.mesh_signature(obj) * is_same})
    if "checksum" in (about := stored.MIRROR.load(obj)):
        with changed(obj, data=obj.get(stored.ORIGINAL_MESH) or obj.data):
            keys, groups = ownership.users_keys_and_groups(obj)
            mesh, signature = mesh_of(obj), ownership.mesh_signature(obj, with_materials=False)
            names = [key.name for key in keys] + groups + [m.name for m in mesh.materials if m]
            sums = [zlib.crc32(meshes.coordinates(key.points).tobytes()) for key in keys]
            total = zlib.crc32(meshes.rest_points(obj).tobytes() + repr((names, sums)).encode())
            for layer in mesh.uv_layers:
                layer.uv.foreach_get("vector", uvs := np.empty(2 * len(layer.uv), np.float32))
                total = zlib.crc32(uvs.tobytes(), total)
        is_same = about.pop("checksum") == total and not mesh.color_attributes
        stored.MIRROR.save(obj, about | {"signature": signature * is_same})


def _sign_regions(scene: Scene, obj: Object) -> None:
    if (about := stored.REGIONS.load(obj)).pop("is_unsorted", False):
        for point, noted in about.get("groups", {}).items():
            if f"region {point}" in obj.vertex_groups:
                (weights,) = meshes.get_weights(obj, [f"region {point}"])
                if noted == zlib.crc32(weights.astype(np.float32).tobytes()):
                    about["groups"][point] = ownership.weights_checksum(weights)
        stored.REGIONS.save(obj, about)


def _fetch_vrm_tables(scene: Scene, obj: Object) -> None:
    """Take in the tables of a character that was saved with just the path of its VRM."""
    if "file" not in (about := stored.SOURCE.load(obj.data)) or not (armature := armature_of(obj)):
        return
    others = Character.from_object(obj, scene).meshes
    parts = [part for part in others if "file" in stored.SOURCE.load(part.data)]
    # The file may have been moved along with the .blend file.
    name = Path(about["file"].replace("\\", "/")).name
    for path in (Path(about["file"]), Path(bpy.data.filepath).parent / name):
        with suppress(OSError):
            if checksum(path) == about["checksum"]:
                _mark_vrm_parts(armature, parts, path, about["checksum"])
                break


def _mark_vrm_parts(armature: Object, parts: list[Object], path: Path, file_checksum: str) -> None:
    document, buffer = read_gltf(path)
    vrm_parts.label(document)
    nodes = {node.get("name"): index for index, node in enumerate(document["nodes"])}
    listed = {part.get("name"): index for index, part in enumerate(document.get("materials", ()))}
    used = {one for obj in parts for one in mesh_of(obj).materials if one and not one.library}
    empties = [obj for obj in armature.children_recursive if obj.type == "EMPTY"]
    for holders, numbers in (
        # Some versions of the exporter read a bone's mark, and others its pose bone's.
        ((*armature_data(armature).bones, *pose_bones(armature), *empties), nodes),
        (used, listed),
    ):
        for holder in holders:
            # Blender has numbered a name that was taken.
            index = numbers.get(holder.name, numbers.get(holder.name.rpartition(".")[0]))
            if index is not None:
                stored.VRM_PART.save(holder, {"index": index})
    for mesh in {mesh_of(obj) for obj in parts}:
        stored.VRM_PART.save(mesh, {"index": stored.SOURCE.load(mesh)["mesh"]})
    vrm_source.remember([armature, *parts], document, buffer or b"", file_checksum)
