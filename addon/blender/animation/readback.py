"""What a character does over the frame range, hand keys and all, read back as a clip."""

import numpy as np
from bpy.types import Scene

from ...jobs import Job
from ...model import conversion
from ...model.binding import rotations_as_faps
from ...model.clip import Clip, as_tracks
from ...model.faps import FAPS
from ..character import posing
from ..character.character import Character
from ..common import timing
from ..common.timing import scene_fps


def clip(scene: Scene, character: Character) -> Job[Clip]:
    frames = range(scene.frame_start, scene.frame_end + 1)
    poses, bases = [], []
    with timing.kept_frame(scene):
        for done, frame in enumerate(frames):
            yield done / len(frames)
            scene.frame_set(frame)
            poses.append(posing.read_pose(character, least=0.0))
            bases.append(
                [bone.matrix_basis.to_3x3().normalized() for bone in character.bones.values()]
            )
    tracks = as_tracks(poses)
    tracks |= conversion.fap_values({name: tracks[name] for name in tracks if name in FAPS})
    turns = {}
    for index, (role, bone) in enumerate(character.bones.items()):
        axes = posing.bone_axes(character, bone)
        turns[role] = axes.T @ np.array([row[index] for row in bases]) @ axes
    return Clip(np.arange(len(frames)) / scene_fps(scene), tracks | rotations_as_faps(turns))
