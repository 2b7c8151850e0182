"""Reads what a scene plays back into channels."""

import numpy as np
from bpy.types import Scene

from ...errors import Warn
from ...jobs import Job
from ...maths import lengths
from ...model.binding import rotations_as_faps
from ...model.channels import RANGES
from ...model.clip import Clip
from ...model.motion import Node
from ..animation.sampling import scene_motion
from ..character import posing
from ..character.character import Character
from ..common.access import required
from . import stale_bakes


def scene_clip(scene: Scene, character: Character, warn: Warn) -> Job[Clip]:
    """Return what the character does over the frame range, hand keys included, as channels."""
    stale_bakes.require_current(scene, character, warn)
    frames = range(scene.frame_start, scene.frame_end + 1)
    motion = yield from scene_motion(scene, character.objects, frames)
    weights = {
        key: row for mesh in character.keyed for key, row in motion.weights[mesh.name].items()
    }
    rotations = {}
    for role, bone in character.bones.items():
        linear = motion.transforms[Node(required(character.armature).name, bone.name)][:, :3, :3]
        turns = np.broadcast_to(
            linear / lengths(linear.swapaxes(1, 2))[:, None], (len(frames), 3, 3)
        )
        if not np.allclose(turns, np.eye(3), atol=1e-5):
            axes = posing.bone_axes(character, bone)
            rotations[role] = axes.T @ turns @ axes
    # A key's slider may have been widened past what its channel allows.
    shapes = {
        name: np.clip(row, *RANGES[name])
        for name, row in character.binding.channels(weights).items()
    }
    return Clip(motion.times, shapes | rotations_as_faps(rotations, character.eye_gain))
