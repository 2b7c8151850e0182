"""Writes a character's copy as FBX through Blender's exporter, with a take for each clip."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...errors import MienError, Warn, operator_cause
from ...formats import fbx_takes, side_files
from ...formats.fbx_document import Document
from ...maths import Floats
from ...model.motion import WEIGHTS, Channel, Node, with_same_channels
from ..common import compat, selection
from ..common.access import current_scene, pose_bones, required
from ..common.meshes import key_blocks
from ..common.timing import scene_fps
from . import export_actions, export_copy
from .export_copy import ExportCopy
from .export_materials import Looks
from .game_content import Content
from .game_options import GameOptions


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Switch off the garbage collector while this is open.

    Many takes are a million small objects, which Python would search again and again.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collecting()
def write(
    content: Content,
    options: GameOptions,
    path: Path,
    place: Callable[[], side_files.Placed],
    warn: Warn,
) -> int:
    """Write the file, and return how many blend shapes it has."""
    if "fbx" not in dir(bpy.ops.export_scene):
        raise MienError("Blender's FBX add-on is switched off; enable it in the Preferences")
    scene = current_scene()
    # Unreal takes a file's numbers for centimetres, whatever unit the file states.
    scale = 100 * scene.unit_settings.scale_length if options.engine == "unreal" else 1.0
    looks = None if options.animation_only else Looks(options.skip_unsupported, is_flattened=True)
    rates = [fbx_takes.rate_of(clip, scene_fps(scene)) for clip in content.clips]
    copying = export_copy.CopyOptions(options.custom_properties, looks, scale=scale)
    with export_copy.made(content, copying, warn) as copy:
        _add_takes(copy, content, rates, scale)
        _run_exporter(
            path, copy, scale, has_clips=bool(content.clips), is_metric=options.engine != "unreal"
        )
        document = Document(path)
        document.fill_shape_normals(partial(_normals, copy))
    for number, (clip, rate) in enumerate(zip(content.clips, rates, strict=True)):
        document.set_take(export_actions.label(number, clip), clip.name, scene_fps(scene) / rate)
    document.dim_highlights()
    document.strip_folders()
    document.set_comment(side_files.as_comment(place()))
    document.save()
    return content.target_count


def _normals(copy: ExportCopy, mesh: str, shape: str | None) -> Floats:
    keys = key_blocks(copy.objects[mesh])
    return np.array(keys[shape or next(iter(keys))].normals_vertex_get()).reshape(-1, 3)


def _add_takes(copy: ExportCopy, content: Content, rates: list[float], scale: float) -> None:
    """Lay the clips out one after another in one action, with the stance before them on frame 0.

    The exporter makes a take of each NLA strip of each object that it writes, and plays no such
    object's active action. So one object has the strips, and any other that moves follows a twin.
    """
    if not content.clips:
        return
    moved = [
        *dict.fromkeys(
            at.node for clip in content.clips for at in clip.curves if at.path != WEIGHTS
        )
    ]
    lead = moved[0].object if moved else next(iter(copy.objects))
    twins = {name: _twin(copy, name, moved) for name in {node.object for node in moved} - {lead}}
    clips = with_same_channels(content.clips, content.stance, [Channel(Node(lead), "scale")])
    takes, spans = fbx_takes.in_a_row(clips, rates, content.stance)
    animator = export_actions.Animator(
        replace(copy, objects=copy.objects | twins), [takes], content.stance, scale
    )
    animator.assign(takes.name, takes, rate=1.0)
    animation = required(copy.objects[lead].animation_data)
    track = animation.nla_tracks.new()
    for number, (clip, span) in enumerate(zip(clips, spans, strict=True)):
        strip = compat.add_strip(animation, track, *span)
        strip.name, strip.extrapolation = export_actions.label(number, clip), "NOTHING"


def _twin(copy: ExportCopy, name: str, moved: list[Node]) -> Object:
    obj = copy.objects[name]
    required(copy.scene.collection).objects.link(twin := copy.scratch.add(required(obj.copy())))
    for node in (node for node in moved if node.object == name):
        holder = pose_bones(obj)[node.bone] if node.bone else obj
        follow: Any = holder.constraints.new("COPY_TRANSFORMS")
        follow.target, follow.subtarget = twin, node.bone
    return twin


def _run_exporter(
    path: Path, copy: ExportCopy, scale: float, has_clips: bool, is_metric: bool
) -> None:
    selection.select([*copy.objects.values()])
    written = path.with_suffix(".fbx")  # The exporter insists on a suffix in lower case.
    try:
        bpy.ops.export_scene.fbx(
            filepath=str(written),
            use_selection=True,
            use_mesh_modifiers=False,
            use_custom_props=True,
            add_leaf_bones=False,
            global_scale=1 / scale,
            apply_scale_options="FBX_SCALE_ALL" if is_metric else "FBX_SCALE_NONE",
            mesh_smooth_type="FACE",
            bake_anim=has_clips,
            bake_anim_use_all_actions=False,
            # Simplifying would drop an axis that a take holds still, wherever it holds it.
            bake_anim_simplify_factor=0,
            path_mode="COPY",
            embed_textures=True,
        )
    except RuntimeError as error:
        raise MienError(f"the FBX exporter failed: {operator_cause(error)}") from error
    written.replace(path)
