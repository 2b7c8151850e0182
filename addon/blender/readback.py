"""What a character does over the frame range, hand keys and all, read back as a clip."""

import numpy as np
from bpy.types import Scene

from ..face import conversion
from ..face.binding import turns_as_channels
from ..face.clip import Clip
from ..face.faps import FAPS
from ..jobs import Job
from . import posing
from .character import Character
from .direction import scene_fps


def clip(scene: Scene, character: Character) -> Job[Clip]:
    frames, now = range(scene.frame_start, scene.frame_end + 1), scene.frame_current
    poses, bases = [], []
    try:
        for done, frame in enumerate(frames):
            yield done / len(frames)
            scene.frame_set(frame)
            poses.append(posing.showing(character, least=0.0))
            bases.append(
                [bone.matrix_basis.to_3x3().normalized() for bone in character.bones.values()]
            )
    finally:
        scene.frame_set(now)
    names = dict.fromkeys(name for pose in poses for name in pose)
    tracks = {name: np.array([pose.get(name, 0.0) for pose in poses]) for name in names}
    tracks |= conversion.fap_values({name: tracks[name] for name in tracks if name in FAPS})
    turns = {}
    for at, (role, bone) in enumerate(character.bones.items()):
        axes = posing.bone_axes(character, bone)
        turns[role] = axes.T @ np.array([row[at] for row in bases]) @ axes
    return Clip(np.arange(len(frames)) / scene_fps(scene), tracks | turns_as_channels(turns))
