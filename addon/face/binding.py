"""From channels to whatever keys and bones a character has."""

from collections.abc import Iterable

import numpy as np

from ..maths import Floats
from ..rotations import about
from . import conversion
from .channels import KEY_LIMIT, SHAPE_CHANNELS
from .clip import Clip, Tracks
from .faps import FAPS, KEYED_FAPS, RADIANS_PER_UNIT

KEY_OF = {name: name for name in SHAPE_CHANNELS} | {fap.channel: fap.key for fap in KEYED_FAPS}
# For each bone, the channels that add up to its yaw (left), pitch (up) and roll (left).
_DEGREE, _UNIT = np.pi / 180, RADIANS_PER_UNIT
BONE_CHANNELS: dict[str, tuple[dict[str, float], ...]] = {
    "head": (
        {"head_yaw": _DEGREE, "FAP49": _UNIT},
        {"head_pitch": _DEGREE, "FAP48": -_UNIT},
        {"head_roll": _DEGREE, "FAP50": -_UNIT},
    ),
    "eye.L": ({"gaze_yaw": _DEGREE, "FAP23": _UNIT}, {"gaze_pitch": _DEGREE, "FAP25": -_UNIT}, {}),
    "eye.R": ({"gaze_yaw": _DEGREE, "FAP24": _UNIT}, {"gaze_pitch": _DEGREE, "FAP26": -_UNIT}, {}),
}


class Binding:
    """A channel with a key of its own drives that key. Any other is converted."""

    def __init__(self, key_names: Iterable[str], bones: Iterable[str]) -> None:
        names = set(key_names)
        self._keyed = [channel for channel, key in KEY_OF.items() if key in names]
        self._bones = list(bones)

    @property
    def keys(self) -> list[str]:
        return [KEY_OF[channel] for channel in self._keyed]

    def weights(self, clip: Clip) -> Tracks:
        """The value of each key in use, by the key's name."""
        shapes = {name: track for name, track in clip.channels.items() if name in SHAPE_CHANNELS}
        faps = {
            name: track for name, track in clip.channels.items() if name in KEY_OF.keys() - shapes
        }
        _add(faps, conversion.to_faps(self._take_unkeyed(shapes)))
        unkeyed = self._take_unkeyed(faps)
        if not any(channel in FAPS for channel in self._keyed):
            units = [name for name in conversion.INFERRED_UNITS if name in self._keyed]
            _add(shapes, conversion.to_shapes(unkeyed, units or self._keyed))
        weights = {name: np.minimum(track, 1.0) for name, track in shapes.items()}
        for channel, track in conversion.fap_weights(faps).items():
            weights[KEY_OF[channel]] = np.clip(track, -KEY_LIMIT, KEY_LIMIT)
        return weights

    def rotations(self, clip: Clip) -> dict[str, Floats]:
        """For each bone in use, a 3 x 3 rotation in face space at each of the clip's times."""
        rotations = {}
        for bone in self._bones:
            if any(channel in clip.channels for axis in BONE_CHANNELS[bone] for channel in axis):
                yaw, pitch, roll = (
                    sum(
                        (clip.track(name) * factor for name, factor in axis.items()), 0 * clip.times
                    )
                    for axis in BONE_CHANNELS[bone]
                )
                rotations[bone] = about(2, yaw) @ about(0, -pitch) @ about(1, roll)
        return rotations

    def unshown(self, clip: Clip) -> list[str]:
        """The clip's channels that nothing on this character can show."""
        turned = {name for bone in self._bones for axis in BONE_CHANNELS[bone] for name in axis}
        return [
            channel
            for channel in clip.channels
            if channel not in turned and channel not in self._keyed
            if channel not in KEY_OF or not conversion.can_convert(channel, self._keyed)
        ]

    def _take_unkeyed(self, tracks: Tracks) -> Tracks:
        return {name: tracks.pop(name) for name in list(tracks) if name not in self._keyed}


def _add(tracks: Tracks, more: Tracks) -> None:
    for channel, values in more.items():
        tracks[channel] = tracks.get(channel, 0.0) + values
