"""Reads what each of FML's move elements does to the face. The schedule gives each its time."""

import re
from collections.abc import Callable, Mapping

from ...errors import quoted, unknown
from ...model.channels import GAZE, HEAD, RANGES, Pose, scaled
from ...model.emotions import EMOTIONS, canonical_name
from ...model.expressions import expression, limit_to_region, mirrored, region_name
from ...model.faps import FAPS
from ...model.gestures import GESTURES
from ...model.moves import Expression, Look, Move, Setting
from ...model.units import ACTION_UNITS, VISEMES
from ..xml_tree import COMMON, Element
from . import character

_MOVE = (*COMMON, "type", "value", "release")
_FLAGS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_DEFAULT_SECONDS, _GLANCE_SECONDS = 0.5, 0.15
_SIDES = {"left": "L", "l": "L", "right": "R", "r": "R", "both": None}
_AXES = {"0": "yaw", "1": "pitch", "2": "roll"}
_TURN_LIMITS = {
    part: {name.partition("_")[2]: RANGES[name] for name in channels}
    for part, channels in (("head", HEAD), ("gaze", GAZE))
}
_DIRECTIONS = {"left": ("yaw", 1), "right": ("yaw", -1), "up": ("pitch", 1), "down": ("pitch", -1)}
_FAP_NAMES = {
    name.lower(): fap
    for fap in FAPS.values()
    for name in (
        fap.name,
        fap.key,
        fap.channel,
        str(fap.number),
        f"{fap.number:02}",
        f"fap{fap.number}",
    )
}
_VISEME_NAMES = {
    name: channel
    for number, channel in enumerate(VISEMES, 1)
    for name in (channel.removeprefix("viseme_").lower(), channel.lower(), str(number))
} | {"ih": "viseme_I", "oh": "viseme_O", "ou": "viseme_U", "sil": "", "0": ""}


def read_move(element: Element, saved: Mapping[str, Pose]) -> Move:
    """Return the element's move, starting at 0 and as long as is usual for it."""
    return _expression(element, saved) if element.tag == "expr" else _READERS[element.tag](element)


def _setting(element: Element, pose: Pose, seconds: float = _DEFAULT_SECONDS) -> Move:
    return Setting(pose=pose, duration=seconds, release=element.seconds("release"))


def _side(element: Element, default: str) -> str | None:
    written = element.attributes.get("side", default)
    if written.lower() not in _SIDES:
        element.fail(unknown("side", written, ["left", "right", "both"]))
    return _SIDES[written.lower()]


def _expression(element: Element, saved: Mapping[str, Pose]) -> Move:
    element.allow_only((*_MOVE, "region", "mirror"))
    written, strength = element.required("type", "name"), element.percentage("value")
    region = region_name(element.attributes.get("region", "face"))
    pose = limit_to_region(scaled(expression(written, saved), strength), region)
    if (mirror := element.attributes.get("mirror", "no").lower()) not in _FLAGS:
        element.fail(unknown("mirror setting", mirror, _FLAGS))
    felt = (
        (canonical_name(written), strength)
        if canonical_name(written) in EMOTIONS and strength
        else None
    )
    return Expression(
        pose=mirrored(pose) if _FLAGS[mirror] else pose,
        region=region,
        emotion=felt,
        duration=_DEFAULT_SECONDS,
        release=element.seconds("release"),
    )


def _angles(element: Element, part: str) -> Pose:
    """Read angles from `type` and `value`, or from an attribute for each axis."""
    limits = _TURN_LIMITS[part]
    element.allow_only((*_MOVE, *limits))
    angles = {
        axis: element.number(axis, limits[axis]) for axis in limits if axis in element.attributes
    }
    if not angles or {"type", "value"} & element.attributes.keys():
        written = element.required("type")
        axis, sign = _DIRECTIONS.get(written.lower(), (_AXES.get(written, written.lower()), 1))
        if axis not in limits:
            element.fail(unknown(f"<{element.tag}> type", written, [*limits, *_DIRECTIONS]))
        angles[axis] = sign * element.number("value", limits[axis])
    return {f"{part}_{axis}": angle for axis, angle in angles.items()}


def _head(element: Element) -> Move:
    return _setting(element, _angles(element, "head"))


def _gaze(element: Element) -> Move:
    if (target := element.attributes.get("target")) is not None:
        element.allow_only((*COMMON, "target", "release"))
        return Look(
            target=None if target.lower() in ("", "none") else target,
            duration=_GLANCE_SECONDS,
            release=element.seconds("release"),
        )
    return _setting(element, _angles(element, "gaze"), _GLANCE_SECONDS)


def _action_unit(element: Element) -> Move:
    element.allow_only((*_MOVE, "side"))
    written = element.required("type", "name")
    found = re.fullmatch(r"(?:a[ud])?\s*(\d{1,3})(?:[_. ]?([lr]))?", written.lower())
    name = f"AU{int(found[1]):02}" if found else written
    if not found or name not in ACTION_UNITS:
        numbers = ", ".join(unit[2:].lstrip("0") for unit in ACTION_UNITS)
        element.fail(f"unknown action unit {quoted(written)}; choose from {numbers}")
    unit, side = ACTION_UNITS[name], _side(element, found[2] or "both")
    if side and not unit.sided:
        element.fail(f"{name} ({unit.label}) has no sides")
    if not side and unit.recipe.get("opposed"):
        element.fail(f'{name} ({unit.label}) needs side="left" or side="right"')
    channels = [f"{name}_{side}"] if side else unit.channels
    return _setting(element, dict.fromkeys(channels, element.percentage("value")))


def _fap(element: Element) -> Move:
    element.allow_only(_MOVE)
    written = element.required("type", "name")
    if written.lower() in ("1", "viseme"):
        viseme = element.required("value")
        if viseme.lower() not in _VISEME_NAMES:
            element.fail(unknown("viseme", viseme, _VISEME_NAMES))
        pose = {channel: float(channel == _VISEME_NAMES[viseme.lower()]) for channel in VISEMES}
        return _setting(element, pose, _GLANCE_SECONDS)
    if written.lower() in ("2", "expression"):
        pose = expression(element.required("value"))
        return Expression(pose=pose, duration=_DEFAULT_SECONDS, release=element.seconds("release"))
    if (fap := _FAP_NAMES.get(written.lower())) is None:
        if written.isdecimal():
            element.fail(f"unknown FAP {quoted(written)}; they run from 1 to 68")
        element.fail(unknown("FAP", written, [fap.name for fap in FAPS.values()]))
    return _setting(element, {fap.channel: element.number("value", RANGES[fap.channel])})


def _parameter(element: Element) -> Move:
    return _gesture(element) if character.is_gesture(element) else character.read_trait(element)


def _gesture(element: Element) -> Move:
    element.allow_only((*COMMON, "type", "value", "side"))
    written = element.required("name")
    name = re.sub("[ _]", "-", written.lower())
    stem, _, suffix = name.rpartition("-")
    name, side = (stem, suffix) if suffix in _SIDES else (name, "both")
    if name not in GESTURES:
        element.fail(unknown("gesture", written, GESTURES))
    return GESTURES[name].move(element.percentage("value"), _side(element, side))


_READERS: dict[str, Callable[[Element], Move]] = {
    "hdmv": _head,
    "gaze": _gaze,
    "au": _action_unit,
    "fap": _fap,
    "param": _parameter,
    "emotion": character.read_emotion,
    "mark": character.read_mark,
}
MOVES = ("expr", *_READERS)
