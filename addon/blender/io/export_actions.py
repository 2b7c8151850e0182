"""Turns a game file's clips into real actions on the export's copy."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Action

from ...model.motion import WEIGHTS, Channel, Curve, KeyedClip, Stance
from ..common import compat, fcurves
from ..common.access import Animated, pose_bones, required, shape_keys_of
from .export_copy import ExportCopy

# The glTF exporter resamples a curve that has one key, so that gets a second this much later.
TWIN_FRAMES = 0.02


def label(number: int, clip: KeyedClip) -> str:
    """Return a name that Blender will not alter. The writer puts the clip's own in its place."""
    return f"{number} {clip.name.encode()[:40].decode(errors='ignore')}"


def number_in(label: str) -> int:
    return int(label.split(maxsplit=1)[0])


class Animator:
    def __init__(
        self, copy: ExportCopy, clips: Sequence[KeyedClip], stance: Stance, scale: float = 1.0
    ) -> None:
        self._copy, self._scale = copy, scale
        # An exporter takes a key without a curve to have the value that it was last left at.
        self._moves = {at: row != 0 for at, row in stance.items() if at.path == WEIGHTS}
        for at, curve in (row for clip in clips for row in clip.curves.items()):
            if at.path == WEIGHTS:
                self._moves[at] |= curve.values.any(axis=0)
        for moves in self._moves.values():
            moves[0] = True

    def assign(self, name: str, clip: KeyedClip, rate: float) -> list[Animated]:
        """Make the clip the active action of whatever it moves, and return those data-blocks."""
        by_owner: dict[Animated, dict[Channel, Curve]] = {}
        for channel, curve in clip.curves.items():
            obj = self._copy.objects[channel.node.object]
            owner = required(shape_keys_of(obj)) if channel.path == WEIGHTS else obj
            by_owner.setdefault(owner, {})[channel] = curve
        first: Action | None = None
        for owner, curves in by_owner.items():
            if (action := compat.action_for(owner, name, first)) != first:
                self._copy.scratch.add(action)
            first = first or action
            holder = compat.assign_new_curves(action, owner)
            for channel, curve in curves.items():
                frames, values = curve.times * rate, curve.values
                if len(frames) == 1:
                    frames, values = frames + [0, TWIN_FRAMES], values[[0, 0]]
                values = values * self._scale if channel.path == "location" else values
                for column, (path, index) in self._paths(channel, values.shape[1]).items():
                    added = holder.fcurves.new(path, index=index)
                    fcurves.fill_straight(added, frames, values[:, column], curve.is_stepped)
        return [*by_owner]

    def stash(self, name: str, clip: KeyedClip, rate: float) -> None:
        """Put the clip on a muted NLA track of this name, on each data-block that it moves."""
        for owner in self.assign(name, clip, rate):
            animation = required(owner.animation_data)
            track = animation.nla_tracks.new()
            track.name, track.mute = name, True
            compat.push_to_nla(animation, track)

    def _paths(self, channel: Channel, width: int) -> dict[int, tuple[str, int]]:
        """Return the path and index of the F-curve for each column that needs one."""
        obj = self._copy.objects[channel.node.object]
        if channel.path == WEIGHTS:
            keys = required(shape_keys_of(obj)).key_blocks
            columns = np.flatnonzero(self._moves[channel]).tolist()
            return {column: (keys[column + 1].path_from_id("value"), 0) for column in columns}
        holder = pose_bones(obj)[channel.node.bone] if channel.node.bone else obj
        return {column: (holder.path_from_id(channel.path), column) for column in range(width)}
