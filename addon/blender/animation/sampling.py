"""Reads a character's motion as Blender evaluates it, with its drivers, constraints and layers."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from bpy.types import Object, Scene
from numpy.typing import NDArray

from ...jobs import Job
from ...maths import Floats
from ...model.motion import Motion, Node
from ..common.access import all_changed, pose_bones, required, shape_keys_of
from ..common.timing import kept_frame, scene_fps

_Sample = TypeVar("_Sample")
_STILL = 1e-6  # A matrix whose entries differ by less than this has not moved.


def sample_frames(
    scene: Scene,
    frames: Sequence[float],
    read: Callable[[], _Sample],
    prepare: Callable[[int], None] = lambda index: None,
) -> Job[list[_Sample]]:
    """Evaluate the scene on each frame, calling `prepare` before it and `read` after it."""
    samples = []
    with kept_frame(scene):
        for index, frame in enumerate(frames):
            yield index / len(frames)
            prepare(index)
            scene.frame_set(math.floor(frame), subframe=frame % 1)
            samples.append(read())
    return samples


@contextmanager
def meshes_at_rest(objects: Sequence[Object]) -> Iterator[None]:
    """Spare Blender deforming these meshes, while only their keys' values and bones are read.

    An object that is disabled in the viewport is enabled, or its drivers would not run.
    """
    shaping = {obj.parent for obj in objects if obj.parent_type.startswith("VERTEX")}
    spared = [obj for obj in objects if obj not in shaping]
    with (
        all_changed(objects, hide_viewport=False),
        all_changed(filter(shape_keys_of, spared), show_only_shape_key=True),
        all_changed((mod for obj in spared for mod in obj.modifiers), show_viewport=False),
    ):
        yield


def key_values(blocks: Any) -> NDArray[np.float32]:
    """Return the present value of each of a mesh's shape keys."""
    blocks.foreach_get("value", values := np.empty(len(blocks), np.float32))
    return values


def scene_motion(
    scene: Scene,
    objects: Sequence[Object],
    frames: Sequence[float],
    prepare: Callable[[int], None] = lambda index: None,
) -> Job[Motion]:
    """Sample these objects' keys, bones and places. One without its parent is a root."""
    blocks = {
        obj: required(shape_keys_of(obj)).key_blocks for obj in filter(shape_keys_of, objects)
    }
    skeletons = [_Skeleton(obj) for obj in objects if obj.type == "ARMATURE"]
    nodes = [Node(obj.name) for obj in objects]
    nodes += [node for skeleton in skeletons for node in skeleton.nodes]
    parented = {obj for obj in objects if obj.parent in objects}

    def read() -> tuple[list[Any], Floats]:
        weights = [*map(key_values, blocks.values())]
        places = np.array([_local_matrix(obj, obj in parented) for obj in objects], np.float32)
        return weights, np.concatenate([places, *(skeleton.bases() for skeleton in skeletons)])

    with meshes_at_rest(objects):
        samples = yield from sample_frames(scene, frames, read, prepare)
    weights, matrices = zip(*samples, strict=True)
    return Motion(
        (np.array(frames, float) - frames[0]) / scene_fps(scene),
        {
            obj.name: dict(zip(keys.keys()[1:], np.array(rows, float).T[1:], strict=True))
            for (obj, keys), rows in zip(blocks.items(), zip(*weights, strict=True), strict=True)
        },
        {
            node: np.array(track if np.ptp(track, axis=0).max() > _STILL else track[:1], float)
            for node, track in zip(nodes, np.stack(matrices, axis=1), strict=True)
        },
    )


class _Skeleton:
    """Reads an armature's pose as bones would need it that have no constraints, and inherit all."""

    def __init__(self, armature: Object) -> None:
        self._bones = pose_bones(armature)
        self.nodes = [Node(armature.name, bone.name) for bone in self._bones]
        numbers = {bone: number for number, bone in enumerate(self._bones)}
        # The row after the last bone's stands for the armature itself.
        self._parents = [numbers[bone.parent] if bone.parent else -1 for bone in self._bones]
        rests = np.array([*(bone.bone.matrix_local for bone in self._bones), np.eye(4)])
        self._from_parents = np.linalg.inv(rests[:-1]) @ rests[self._parents]

    def bases(self) -> Floats:
        flat = np.empty(16 * len(self._bones), np.float32)
        self._bones.foreach_get("matrix", flat)
        posed = np.concatenate([flat.reshape(-1, 4, 4).swapaxes(1, 2), np.eye(4)[None]])
        parents = posed[self._parents]
        is_flat = np.abs(np.linalg.det(parents)) < 1e-30  # A bone is hidden by scaling it to 0.
        parents[is_flat] = np.eye(4)
        bases = self._from_parents @ np.linalg.solve(parents, posed[:-1])
        bases[is_flat] = np.eye(4)
        return bases.astype(np.float32)


def _local_matrix(obj: Object, is_child: bool) -> Any:
    is_free = not obj.constraints and not obj.rigid_body
    if (parent := obj.parent) is None:
        return obj.matrix_basis if is_free else obj.matrix_world
    if not is_child:
        return obj.matrix_world
    if is_free and obj.parent_type in ("OBJECT", "BONE", "ARMATURE"):
        return obj.matrix_parent_inverse @ obj.matrix_basis
    carrier = parent.matrix_world.copy()
    if obj.parent_type == "BONE" and (bone := pose_bones(parent).get(obj.parent_bone)):
        carrier = carrier @ bone.matrix @ carrier.Translation((0, bone.bone.length, 0))
    return carrier.inverted_safe() @ obj.matrix_world
