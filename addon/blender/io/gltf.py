"""Writes a character's copy as glTF, through Blender's exporter."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...errors import MienError, Warn, operator_cause
from ...formats import gltf_engines, gltf_normals, gltf_size, side_files
from ...formats.gltf_document import Document
from ...model.motion import WEIGHTS, Node
from ..common import compat, meshes, stored
from ..common.access import mesh_of, required, view_layer
from . import export_actions, export_copy, export_meshes
from .export_materials import Looks
from .game_content import Content
from .game_options import GameOptions

EXPORT_RECORD = "mien_export"  # Under this name a file notes the options that its clips must share.


def write(
    content: Content,
    options: GameOptions,
    path: Path,
    place: Callable[[], side_files.Placed],
    warn: Warn,
) -> int:
    """Write the file, and return how many morph targets it has."""
    # WebP is smaller, but only web viewers can be relied on to read it.
    looks = Looks(options.skip_unsupported, keeps_webp=options.small and options.engine == "any")
    copying = export_copy.CopyOptions(
        options.custom_properties, None if options.animation_only else looks
    )
    millimetres = {obj.name: _millimetre(content, obj) for obj in content.objects}
    document = exported(content, copying, path, warn)
    if options.engine == "unreal":
        gltf_engines.join_shared_targets(document)
    if options.animation_only:
        gltf_size.strip_meshes(document)
    elif options.small:
        # UnityGLTF misreads targets of integers as soon as it is told to scale a model.
        gltf_size.quantise(document, millimetres, keeps_floats=options.engine == "unity")
    count = len(document.targets)
    if options.engine == "unreal":
        gltf_engines.make_names_unique(document)
    elif options.engine == "godot":  # Version 3.2 takes the file's first view where there is none.
        document.back_sparse_accessors()
    document.note(EXPORT_RECORD, {"clamp": options.clamp, "engine": options.engine})
    document.save(lambda: side_files.note_in_gltf(document, place()))
    return count


def exported(
    content: Content, copying: export_copy.CopyOptions, path: Path, warn: Warn
) -> Document:
    """Run the exporter on a copy, and open what it has written."""
    if "gltf" not in dir(bpy.ops.export_scene):
        raise MienError("Blender's glTF add-on is switched off; enable it in the Preferences")
    # In a VRM each vertex had one normal, which sculpting pulls apart along the mesh's seams.
    sources = (obj for obj in content.objects if obj.type == "MESH")
    seams = {obj.name: stored.SOURCE.load(obj.data).get("seams") for obj in sources}
    with export_copy.made(content, copying, warn) as copy:
        copy.scene.render.fps_base = 1.0  # The exporter multiplies by it, where it should divide.
        fps = copy.scene.render.fps
        animator = export_actions.Animator(copy, content.clips, content.stance)
        for number, clip in enumerate(content.clips):
            animator.stash(export_actions.label(number, clip), clip, fps)
        moved = {at.node for clip in content.clips for at in clip.curves if at.path != WEIGHTS}
        for name, obj in copy.objects.items():
            if obj.parent_type == "BONE" and Node(name) in moved:
                _hang_from_socket(obj, copy)
            export_meshes.flip_if_mirrored_in_its_skin(obj)
        rounded: dict[str, bool] = {}
        for name, obj in copy.objects.items():
            if obj.type == "MESH" and (data := mesh_of(obj)).has_custom_normals:
                _number_vertices(data)
                rounded[name] = seams.get(name) == meshes.seam_counts(data)
        _run_exporter(path, has_looks=copying.looks is not None, has_clips=bool(content.clips))
    document = Document(path)
    for mesh in document.meshes:
        if copying.looks and mesh["name"] in rounded:
            gltf_normals.rejoin_vertices(document, mesh, however_unlike=rounded[mesh["name"]])
        for attributes in (primitive["attributes"] for primitive in mesh["primitives"]):
            for name in [name for name in attributes if name.startswith("_")]:
                del attributes[name]
        if copying.looks:
            gltf_normals.add_to_targets(document, mesh)
    document.json["scenes"][0]["name"] = "Scene"
    _finish_clips(document, content, fps)
    return document


def _number_vertices(mesh: Mesh) -> None:
    numbers: Any = mesh.attributes.new(gltf_normals.VERTEX_NUMBER, "FLOAT", "POINT")
    numbers.data.foreach_set("value", np.arange(len(mesh.vertices), dtype=np.float32))


def _finish_clips(document: Document, content: Content, fps: float) -> None:
    """Give the clips their own names and order, and take away the keys that were only twins."""
    animations = document.json.get("animations", [])
    animations.sort(key=lambda animation: export_actions.number_in(animation["name"]))
    for animation in animations:
        animation["name"] = content.clips[export_actions.number_in(animation["name"])].name
        for sampler in animation["samplers"]:
            times = document.read(sampler["input"])
            if len(times) == 2 and np.ptp(times) < 1.5 * export_actions.TWIN_FRAMES / fps:
                values = document.read(sampler["output"])
                sampler["input"] = document.add(times[:1], has_range=True)
                sampler["output"] = document.add(values[: len(values) // 2])


def _hang_from_socket(obj: Object, copy: export_copy.ExportCopy) -> None:
    """Put an empty between an object and its bone, or the exporter would misplace its curves."""
    socket = copy.scratch.add(bpy.data.objects.new(f"{obj.name} Socket", None))
    required(copy.scene.collection).objects.link(socket)
    socket.parent, socket.parent_type, socket.parent_bone = obj.parent, "BONE", obj.parent_bone
    obj.parent, obj.parent_type = socket, "OBJECT"
    view_layer().update()


def _millimetre(content: Content, obj: Object) -> float:
    """Return how long one of face space is in the file, where only skinned meshes are scaled."""
    is_skinned = any(map(export_meshes.is_skin, obj.modifiers))
    return content.character.world_per_mm / (
        1.0 if is_skinned else max(obj.matrix_world.median_scale, 1e-9)
    )


def _run_exporter(path: Path, has_looks: bool, has_clips: bool) -> None:
    # The exporter insists on a suffix of its own, in lower case.
    is_binary = path.suffix.lower() != ".gltf"
    written = path.with_suffix(".glb" if is_binary else ".gltf")
    try:
        bpy.ops.export_scene.gltf(
            filepath=str(written),
            export_format="GLB" if is_binary else "GLTF_SEPARATE",
            use_active_scene=True,
            export_extras=True,
            export_attributes=True,
            export_cameras=True,
            export_lights=has_looks,
            export_morph_normal=False,
            export_try_sparse_sk=True,
            export_current_frame=True,
            export_rest_position_armature=False,
            export_animations=has_clips,
            export_force_sampling=False,
            export_anim_single_armature=False,
            export_reset_pose_bones=False,
            export_morph_reset_sk_data=False,
            **compat.gltf_clips_by_track(),
        )
    except RuntimeError as error:
        raise MienError(f"the glTF exporter failed: {operator_cause(error)}") from error
    written.replace(path)
