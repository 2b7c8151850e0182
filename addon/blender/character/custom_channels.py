"""Keys and bones that only one character has, which a script calls by their own names."""

import numpy as np
from bpy.types import PoseBone

from ...maths import Floats
from ...model.channels import is_custom_channel
from ...model.clip import Clip, Tracks
from ...rotations import from_yaw_pitch_roll
from ..common.access import pose_bones
from .character import Character
from .key_discovery import key_names


class CustomChannels:
    """Sorts a clip's custom channels by key and bone. Turns and shifts use the character's axes."""

    def __init__(self, character: Character, clip: Clip) -> None:
        self.weights: Tracks = {}
        self.turns: dict[PoseBone, Floats] = {}
        self.shifts: dict[PoseBone, Floats] = {}
        self.missing: list[str] = []
        axes: dict[str, Tracks] = {}
        for channel in filter(is_custom_channel, clip.channels):
            axes.setdefault(channel[2:], {})[channel[0].upper()] = clip.channels[channel]
        keys = [name for mesh in character.meshes for name in key_names(mesh)] if axes else []
        bones = dict(pose_bones(character.armature).items()) if character.armature else {}
        for name, tracks in axes.items():
            turn, shift = (
                np.array([tracks.get(axis, 0 * clip.times) for axis in three])
                for three in ("HPR", "XYZ")
            )
            if "X" in tracks and (key := _among(name, keys)):
                self.weights[key] = tracks["X"]
            elif bone := _among(name, [*bones.keys()]):
                self.turns |= (
                    {bones[bone]: from_yaw_pitch_roll(*np.radians(turn))} if turn.any() else {}
                )
                self.shifts |= {bones[bone]: shift.T} if shift.any() else {}
            else:
                self.missing.append(name)


def _among(name: str, names: list[str]) -> str | None:
    """Find a name in any letter case, with or without a namespace such as `mixamorig:`."""
    alike = (
        other
        for other in names
        if name.lower() in (other.lower(), other.lower().rpartition(":")[2])
    )
    return name if name in names else next(alike, None)
