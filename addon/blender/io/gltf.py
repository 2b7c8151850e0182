"""Writes one character as glTF: its meshes through Blender's exporter, and then its clips."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import bpy
from bpy.types import Object

from ...errors import MienError, operator_cause
from ...formats import gltf_clips, gltf_engines, gltf_size
from ...formats.gltf_document import Document, Json
from ...model.motion import Motion
from ..character.character import Character
from ..character.skeleton import armature_of
from ..common import compat
from ..common.access import mesh_of
from ..common.selection import only_selected
from . import morph_targets
from .clips import Clips, GameOptions, standing_pose


def write(
    character: Character,
    objects: list[Object],
    clips: Clips,
    options: GameOptions,
    path: Path,
    name_side_files: Callable[[Json], None],
) -> int:
    """Write the file, and return how many morph targets it has."""
    if "gltf" not in dir(bpy.ops.export_scene):
        raise MienError("Blender's glTF add-on is switched off; enable it in the Preferences")
    with morph_targets.prepared(character, clips, options) as prepared:
        for mesh in filter(_is_mirrored_in_its_skin, character.meshes):
            mesh_of(mesh).flip_normals()
        _export_objects(objects, options, path)
    document = Document(path)
    _tidy_names(document)
    joined = gltf_engines.join_shared_targets(document) if options.engine == "unreal" else {}
    if options.animation_only:
        gltf_size.strip_meshes(document)
    elif options.small:
        gltf_size.quantise(document, {mesh.name: _millimetre(character, mesh) for mesh in objects})
    else:
        gltf_size.thin_normals(document)
    for motions in (prepared.face, prepared.own):
        gltf_clips.add(document, [_on_joined_meshes(motion, joined) for motion in motions])
    gltf_clips.pose_joints(document, standing_pose(character))
    count = len(document.targets)
    if options.engine == "unreal":
        gltf_engines.make_names_unique(document)
    elif options.engine == "godot":
        gltf_engines.suit_godot(document)
    document.save(name_side_files)
    return count


def _is_mirrored_in_its_skin(mesh: Object) -> bool:
    """The exporter works a skinned mesh's own scale into its vertices, but not into its faces."""
    armature = armature_of(mesh) if any(own.type == "ARMATURE" for own in mesh.modifiers) else None
    return (
        armature is not None and mesh.matrix_world.is_negative != armature.matrix_world.is_negative
    )


def _millimetre(character: Character, mesh: Object) -> float:
    """Return how long one of face space is in the file, where only skinned meshes are scaled."""
    is_skinned = any(modifier.type == "ARMATURE" for modifier in mesh.modifiers)
    return character.world_per_mm / (
        1.0 if is_skinned else max(mesh.matrix_world.median_scale, 1e-9)
    )


def _on_joined_meshes(motion: Motion, joined: dict[str, str]) -> Motion:
    weights = dict(motion.weights)
    for name in joined.keys() & weights.keys():
        weights[joined[name]] = weights.pop(name) | weights.get(joined[name], {})
    return replace(motion, weights=weights)


def _has_own_properties(obj: Object) -> bool:
    holders = obj, obj.data, *(slot.material for slot in obj.material_slots)
    names = (name for own in holders if own for name, _ in own.items())
    return any(not name.startswith(("mien", "cycles")) for name in names)


def _tidy_names(document: Document) -> None:
    for node in (node for node in document.json["nodes"] if "mesh" in node):
        # The exporter has named the mesh after its temporary copy.
        document.meshes[node["mesh"]]["name"] = node["name"]
    for kind in ("scenes", "nodes", "meshes", "materials"):
        for item in document.json.get(kind, ()):
            extras = item.pop("extras", {}).items()
            if own := {name: value for name, value in extras if not name.startswith("mien")}:
                item["extras"] = own


def _export_objects(objects: list[Object], options: GameOptions, path: Path) -> None:
    # The exporter insists on a suffix in lower case.
    lower_case = path.with_suffix(path.suffix.lower())
    with only_selected(objects):
        try:
            bpy.ops.export_scene.gltf(
                filepath=str(lower_case),
                export_format="GLTF_SEPARATE" if lower_case.suffix == ".gltf" else "GLB",
                use_selection=True,
                use_active_scene=True,
                export_animations=False,
                export_current_frame=True,
                export_try_sparse_sk=True,
                export_extras=any(map(_has_own_properties, objects)),
                export_cameras=True,
                export_lights=not options.animation_only,
                export_image_format="NONE" if options.animation_only else "AUTO",
                export_morph_normal=not options.animation_only,
                **compat.png_beside_webp(options.engine == "godot"),
            )
        except RuntimeError as error:
            raise MienError(f"the glTF exporter failed: {operator_cause(error)}") from error
    lower_case.replace(path)
