"""Maps channels to whatever keys and bones a character has."""

from collections.abc import Iterable
from functools import cache
from typing import ClassVar

import numpy as np

from ..maths import Floats
from ..resources import RIGS, table
from ..rotations import as_eulers, from_yaw_pitch_roll
from . import conversion
from .channels import KEY_LIMIT, MOOD, RANGES, Pose, is_custom_channel
from .clip import Clip, Tracks, add_to, as_tracks
from .faps import FAPS, KEYED_FAPS, RADIANS_PER_UNIT
from .key_names import KEY_OF, KeyMap
from .presets import EXPRESSIONS
from .units import ARKIT, SHAPES

# Each bone has the channels that add up to its yaw (left), pitch (up) and roll (left).
_DEGREE, _UNIT = np.pi / 180, RADIANS_PER_UNIT
_BONE_CHANNELS: dict[str, tuple[Pose, ...]] = {
    "head": (
        {"head_yaw": _DEGREE, "FAP49": _UNIT},
        {"head_pitch": _DEGREE, "FAP48": -_UNIT},
        {"head_roll": _DEGREE, "FAP50": -_UNIT},
    ),
    "eye.L": ({"gaze_yaw": _DEGREE, "FAP23": _UNIT}, {"gaze_pitch": _DEGREE, "FAP25": -_UNIT}, {}),
    "eye.R": ({"gaze_yaw": _DEGREE, "FAP24": _UNIT}, {"gaze_pitch": _DEGREE, "FAP26": -_UNIT}, {}),
}
_FREE_TURN, _EASED_TURN = 12 * _DEGREE, 8 * _DEGREE
JAW = "jaw"
MIN_WEIGHT = 0.04  # A key that moves less than this, or a bone in radians, does not show.
_JAW_OPEN = 25 * _DEGREE  # A jaw bone turns this far for the template's `jawOpen`.
_JAW_PITCH = {
    shape.name: -_JAW_OPEN * term["by"]
    for shape in SHAPES.values()
    for term in shape.recipe.get("terms", ())
    if term.get("shape") == "jawOpen"
} | {"FAP03": -_JAW_OPEN / FAPS["FAP03"].full_scale}
# Each ARKit key that turns an eye stands in for a bone, about an axis and by an angle.
_EYE_LOOKS = {
    channel: (bone, axis, np.radians(degrees) * (outward if axis == 0 else 1))
    for shape in ARKIT.values()
    for channel, bone, outward in zip(shape.channels, ("eye.L", "eye.R"), (1, -1), strict=False)
    for axis, degrees in enumerate(shape.recipe.get("gaze", ()))
    if degrees
}


@cache
def _equivalents() -> dict[str, list[Pose]]:
    """Return for each channel the others that do much the same on its own side, best first."""
    found = {}
    for name, choices in table(RIGS / "equivalents.json")["equivalents"].items():
        for side, channel in enumerate(SHAPES[name].channels):
            found[channel] = [
                {
                    other: amount
                    for stand_in, amount in choice.items()
                    for index, other in enumerate(SHAPES[stand_in].channels)
                    if index == side or not (SHAPES[name].sided and SHAPES[stand_in].sided)
                }
                for choice in choices
            ]
    return found


class Binding:
    """A channel with a key of its own drives that key. Any other is converted: to its known
    equivalents, else to FAP keys, else to the mix of the keys that comes nearest."""

    _last: ClassVar["Binding | None"] = None

    def __init__(self, keys: KeyMap, bones: Iterable[str], is_flat: bool = False) -> None:
        """Work out which channels drive these keys and bones.

        A face that `is_flat` has no sides to show, so its head's large turns are eased down.
        """
        self.keys, self._bones, self._is_flat = keys, list(bones), is_flat
        self._direct: dict[str, Pose] = {}  # Each channel has its keys, each with a gain.
        for key, pose in keys.items():
            for channel, amount in pose.items() if len(pose) == 1 else ():
                self._direct.setdefault(channel, {})[key] = 1 / amount
        self._fap_keys = [fap.channel for fap in KEYED_FAPS if fap.channel in self._direct]
        self._tried: dict[str, bool] = {}

    @classmethod
    def shared(cls, keys: KeyMap, bones: Iterable[str], is_flat: bool) -> "Binding":
        """Return the last one again if it is the same, as it is on every tick of a live session."""
        last, bones = cls._last, list(bones)
        if last is None or (last._bones, last._is_flat, last.keys) != (bones, is_flat, keys):
            cls._last = last = cls(dict(keys), bones, is_flat)
        return last

    def weights(self, clip: Clip) -> Tracks:
        """Return the value of each key in use, by the key's name."""
        direct: Tracks = {}
        left_over: Tracks = {}
        for channel, track in clip.channels.items():
            if route := self._route(channel):
                add_to(direct, {other: track * amount for other, amount in route.items()})
            elif channel in KEY_OF and channel not in _EYE_LOOKS and self._can_convert(channel):
                left_over[channel] = track
        for channel, (bone, axis, angle) in _EYE_LOOKS.items():
            if bone not in self._bones and channel in self._direct:
                add_to(
                    direct,
                    {channel: np.maximum(_axis_angle(clip, _BONE_CHANNELS[bone][axis]) / angle, 0)},
                )

        weights: Tracks = {}
        direct |= conversion.fap_weights({name: direct[name] for name in FAPS if name in direct})
        if self._fap_keys:
            add_to(direct, conversion.shape_weights(left_over, self._fap_keys))
        else:
            faps = {channel: left_over.pop(channel) for channel in FAPS if channel in left_over}
            add_to(faps, conversion.to_faps(left_over))
            weights = conversion.to_shapes(faps, self._stand_ins())
        for channel, track in direct.items():
            add_to(weights, {key: track * gain for key, gain in self._direct[channel].items()})
        return {
            key: np.clip(
                track, -KEY_LIMIT, KEY_LIMIT if self.keys[key].keys() <= FAPS.keys() else 1
            )
            for key, track in weights.items()
        }

    def channels(self, weights: Tracks) -> Tracks:
        """Return the channels that these key weights show, which is the reverse of `weights`."""
        tracks: Tracks = {}
        for key in (key for key in weights if key in self.keys and weights[key].any()):
            add_to(tracks, {name: weights[key] * amount for name, amount in self.keys[key].items()})
        fap_keys = {name: tracks[name] * FAPS[name].full_scale for name in tracks if name in FAPS}
        return tracks | conversion.fap_values(fap_keys)

    def rotations(self, clip: Clip, eye_gain: float = 1.0) -> dict[str, Floats]:
        """Return for each bone in use a 3 x 3 rotation in face space at each time."""
        return {
            bone: from_yaw_pitch_roll(*np.multiply(angles, bone_gain(bone, eye_gain)))
            for bone, angles in self.angles(clip).items()
        }

    def angles(self, clip: Clip) -> dict[str, list[Floats]]:
        """Return for each bone in use its yaw, pitch and roll in radians."""
        angles = {
            bone: [_axis_angle(clip, axis) for axis in self._axes(bone)]
            for bone in self._bones
            if any(channel in clip.channels for axis in self._axes(bone) for channel in axis)
        }
        if self._is_flat and "head" in angles:
            angles["head"] = [*map(_eased_down, angles["head"])]
        return angles

    def has_key(self, channel: str) -> bool:
        """Say whether a key shows this channel or a known equivalent, and not a mere imitation."""
        return self._route(channel) is not None

    def unsupported(self, channels: Iterable[str]) -> list[str]:
        """Return those of these channels and basic emotions that move nothing on this character."""
        shown = (name for name in channels if name not in MOOD and not is_custom_channel(name))
        return [name for name in shown if not (self._route(name) or self._moves_anything(name))]

    def _moves_anything(self, name: str) -> bool:
        """Push a channel to both ends, and say whether any key or bone follows."""
        if name not in self._tried:
            clip = Clip(np.arange(2.0), as_tracks([_trial_pose(name, sign) for sign in (1, -1)]))
            angles = [axis for axes in self.angles(clip).values() for axis in axes]
            moves = np.abs([0 * clip.times, *self.weights(clip).values(), *angles])
            self._tried[name] = bool(moves.max() > MIN_WEIGHT)
        return self._tried[name]

    def _axes(self, bone: str) -> list[Pose]:
        if bone == JAW:
            return [{}, _JAW_PITCH, {}]
        axes = [dict(axis) for axis in _BONE_CHANNELS[bone]]
        for channel, (eye, axis, angle) in _EYE_LOOKS.items():
            if eye == bone and channel not in self._direct:
                axes[axis][channel] = angle
        return axes

    def _route(self, channel: str) -> Pose | None:
        for choice in ({channel: 1.0}, *_equivalents().get(channel, ())):
            if next(iter(choice)) in self._direct:
                return {other: amount for other, amount in choice.items() if other in self._direct}
        return None

    def _stand_ins(self) -> KeyMap:
        telling = {key: pose for key, pose in self.keys.items() if conversion.is_inferred(pose)}
        blinks = {
            key: pose for key, pose in self.keys.items() if pose.keys() <= {"AU45_L", "AU45_R"}
        }
        has_lids = any("AU43_L" in pose or "eyeBlinkLeft" in pose for pose in telling.values())
        return telling if has_lids else telling | blinks

    def _can_convert(self, channel: str) -> bool:
        if self._fap_keys:
            return channel not in FAPS and bool(conversion.to_faps({channel: np.ones(1)}))
        poses = self._stand_ins().values()
        return any(channel in pose for pose in poses) or conversion.can_imitate(channel, poses)


def bone_faps(clip: Clip) -> Tracks:
    """Return the head's and eyes' turns as their FAPs, less any that are FAPs already."""
    tracks: Tracks = {}
    for bone, axes in _BONE_CHANNELS.items():
        for index, axis in enumerate(axes):
            looks = {
                name: angle
                for name, (eye, about, angle) in _EYE_LOOKS.items()
                if (eye, about) == (bone, index)
            }
            angle = _axis_angle(
                clip, looks | {name: by for name, by in axis.items() if name not in FAPS}
            )
            tracks |= {name: angle / by for name, by in axis.items() if name in FAPS}
    return tracks


def bone_gain(bone: str, eye_gain: float) -> float:
    return eye_gain if bone.startswith("eye") else 1.0


def rotations_as_faps(rotations: dict[str, Floats], eye_gain: float = 1.0) -> Tracks:
    """Reverse `Binding.rotations`. The result is FAPs, since those tell the two eyes apart."""
    tracks: Tracks = {}
    for bone in (bone for bone in _BONE_CHANNELS if bone in rotations):
        pitch, roll, yaw = as_eulers(rotations[bone], "YXZ").T / bone_gain(bone, eye_gain)
        for axis, angle in zip(_BONE_CHANNELS[bone], (yaw, -pitch, roll), strict=True):
            tracks |= {name: angle / by for name, by in axis.items() if name in FAPS}
    return tracks


def _eased_down(angles: Floats) -> Floats:
    free = np.clip(angles, -_FREE_TURN, _FREE_TURN)
    return free + _EASED_TURN * np.tanh((angles - free) / _EASED_TURN)


def _axis_angle(clip: Clip, axis: Pose) -> Floats:
    return sum((clip.track(name) * factor for name, factor in axis.items()), 0 * clip.times)


def _trial_pose(name: str, sign: int) -> Pose:
    if name in EXPRESSIONS:
        return EXPRESSIONS[name]
    low, high = RANGES[name]
    return {name: max(low, sign * (FAPS[name].full_scale if name in FAPS else high))}
