"""EVA script: speech as timed visemes, and facial and body gestures as states of controls."""

import re
from dataclasses import replace
from typing import NamedTuple

from ..errors import MienError, quoted, unknown
from ..model.channels import SHAPE_CHANNELS, Pose, as_pose, scaled
from ..model.emotions import FACES, canonical_name
from ..model.events import MAX_SECONDS
from ..model.expressions import expression
from ..model.faps import FAPS
from ..model.gestures import GESTURES
from ..model.moves import Gesture, Move, Setting, Sound
from ..model.phones import SILENCE, Phone, ipa_names, spread
from ..model.sound import AudioAnalysis, Line
from ..model.timeline import Script, Timeline
from ..model.units import SHAPES
from ..resources import PRESETS, table
from .phone_labels import from_arpabet
from .read_context import ReadContext
from .xml_tree import MAX_ELEMENTS, Element

_TABLE = table(PRESETS / "eva.json")
_GESTURES, _UNITS = ("fgesture", "bgesture"), ("unit", "fap", "faf")
TAGS = ("behaviour", "behavior", "speech", "viseme", "sequence", "parallel", *_GESTURES, *_UNITS)
_TIMING = {"durationup": 0.5, "persistent": 0.0, "durationdown": 0.5}
_ATTRIBUTES = (
    "name",
    "type",
    "value",
    "stress",
    "start",
    "loop",
    "transition",
    "persistence",
    *_TIMING,
)
_EASINGS = {
    "easeinout": "inout",
    "easein": "in",
    "easeout": "out",
    "linear": "linear",
    "noblend": "linear",
}
_AXES = ("H", "P", "R", "HPR", "X", "Y", "Z", "XYZ")
_FULL_STRESS, _DEFAULT_VISEME_STRESS = 10.0, 4.0
_MIN_SECONDS = 0.08  # Nothing takes fewer seconds than this, so that nothing jumps.
_MAX_VALUE = 1e4
_IN_THIRDS = ((1 / 3, 1.0), (2 / 3, 1.0))  # A speech's emotion forms, stays and fades.


class _Inherited(NamedTuple):
    """What a gesture hands down to its controls."""

    strength: float = 1.0
    easing: str = "inout"
    timing: tuple[float | None, ...] = (None, None, None)


def from_tree(root: Element, context: ReadContext) -> Script:
    reader = _Reader(context)
    end = reader.play(root, 0.0, _Inherited())
    duration = max([end, *(move.settled_at for move in reader.moves)])
    return Script.fixed(Timeline(reader.moves, duration))


class _Reader:
    def __init__(self, context: ReadContext) -> None:
        self.moves: list[Move] = []
        self._context, self._budget, self._spoken_until = context, context.max_moves, 0.0

    def play(self, element: Element, start: float, inherited: _Inherited) -> float:
        """Play an element, and return when the next state may begin: when this one starts to
        dissipate.

        A control that the next state has too then goes straight there, and the others return to
        neutral.
        """
        element.attributes = {name: value for name, value in element.attributes.items() if value}
        if element.tag not in ("fml", *TAGS) or element.tag == "viseme":
            element.fail(
                "a <viseme> belongs in a <speech>"
                if element.tag == "viseme"
                else unknown("element", element.tag, TAGS)
            )
        if element.text_line:
            raise MienError("text is out of place here", element.source, element.text_line)
        element.allow_only((*_ATTRIBUTES, "emotion"))
        start += element.seconds("start") or 0.0
        inherited = _changed(inherited, element)
        with element.locate_errors():
            for _ in range(max(round(element.number("loop", (0, MAX_ELEMENTS), default=1)), 1)):
                self._budget -= 1
                if self._budget < 0 or start > MAX_SECONDS:
                    element.fail(
                        f"this passes the limit of {self._context.max_moves:,} moves or an hour"
                    )
                start = self._once(element, start, inherited)
        if start > MAX_SECONDS:
            element.fail("this ends after the limit of one hour")
        return start

    def _once(self, element: Element, start: float, inherited: _Inherited) -> float:
        if element.tag == "speech":
            return self._speech(element, start)
        if not element.children and element.tag in (*_GESTURES, *_UNITS):
            return self._state(element, start, inherited)
        if element.tag in _UNITS:
            element.fail(f"<{element.tag}> cannot hold other elements; is a / missing?")
        if element.tag not in ("sequence", *_GESTURES):
            return max([start, *(self.play(child, start, inherited) for child in element.children)])
        for child in element.children:
            start = self.play(child, start, inherited)
        return start

    def _state(self, element: Element, start: float, inherited: _Inherited) -> float:
        name = element.required("name")
        is_predefined = (
            element.tag in _GESTURES or not {"value", "stress"} & element.attributes.keys()
        )
        gesture = GESTURES.get(_TABLE["gestures"].get(name.lower(), name.lower()))
        # What the user has saved as `laugh` comes first, but not before one of EVA's own names.
        is_saved = (
            name in self._context.library.expressions and name.lower() not in _TABLE["gestures"]
        )
        if gesture and not is_saved and (is_predefined or "value" not in element.attributes):
            seconds = sum(phase or 0.0 for phase in inherited.timing) or gesture.seconds
            seconds = max(seconds, 3 * _MIN_SECONDS)
            self.moves.append(
                replace(gesture.move(inherited.strength), start=start, duration=seconds)
            )
            return start + seconds
        if element.tag in _GESTURES:
            saved = self._context.library.expressions
            if canonical_name(name) not in (*FACES, "neutral") and name not in saved:
                element.fail(
                    unknown("gesture", name, [*_TABLE["gestures"], *GESTURES, *FACES, *saved])
                )
            pose = expression(name, saved)
        else:
            pose = _control(element, name)
        up, hold, down = (
            default if given is None else given
            for given, default in zip(inherited.timing, _TIMING.values(), strict=True)
        )
        move = Setting(
            pose=scaled(pose, inherited.strength),
            start=start,
            duration=max(up, _MIN_SECONDS),
            release=max(down, _MIN_SECONDS),
            # It is held for at least an instant, so that a state that follows at once takes over.
            release_delay=max(hold, 1e-9),
            easing=inherited.easing,
        )
        self.moves.append(move)
        return move.end + hold

    def _speech(self, element: Element, start: float) -> float:
        start, phones, seconds = max(start, self._spoken_until), [], 0.0
        default = _number(element, "stress", _DEFAULT_VISEME_STRESS)
        for viseme in element.children:
            viseme.attributes = {name: value for name, value in viseme.attributes.items() if value}
            if viseme.tag != "viseme":
                viseme.fail("a <speech> holds only <viseme> elements")
            viseme.allow_only(("name", "stress", "duration"))
            viseme.required("duration")
            begins, seconds = seconds, seconds + (viseme.seconds("duration") or 0.0)
            degree = _number(viseme, "stress", default) / _FULL_STRESS
            said = spread(_phone_names(viseme), begins, seconds, min(1.25 * degree, 1.0))
            phones += [phone._replace(force=min(1.2 * degree**0.5, 1.15)) for phone in said]
        self._budget -= len(phones)
        line = Line(
            seconds, analysis=AudioAnalysis([phone for phone in phones if phone.end > phone.start])
        )
        self.moves.append(Sound(line=line, start=start, duration=seconds))
        if name := element.attributes.get("emotion"):
            strength = _number(element, "stress", _FULL_STRESS) / _FULL_STRESS
            pose = scaled(expression(name, self._context.library.expressions), strength)
            self.moves.append(
                Gesture(pose=pose, envelope=_IN_THIRDS, start=start, duration=seconds)
            )
        self._spoken_until = start + seconds
        return self._spoken_until


def _number(element: Element, name: str, default: float) -> float:
    return element.number(name, (0, _FULL_STRESS), default)


def _changed(inherited: _Inherited, element: Element) -> _Inherited:
    if "persistence" in element.attributes:
        element.attributes["persistent"] = element.attributes["persistence"]
    transition = element.attributes.get("transition", "")
    if transition and transition.lower() not in _EASINGS:
        element.fail(
            unknown("transition", transition, ["easeInOut", "easeIn", "easeOut", "linear"])
        )
    timing = tuple(
        handed if (stated := element.seconds(name)) is None else stated
        for name, handed in zip(_TIMING, inherited.timing, strict=True)
    )
    strength = inherited.strength * _number(element, "stress", _FULL_STRESS) / _FULL_STRESS
    return _Inherited(strength, _EASINGS.get(transition.lower(), inherited.easing), timing)


def _phone_names(viseme: Element) -> list[str]:
    """Return the phones of a viseme named in SAMPA, IPA or ARPAbet, or by MPEG-4."""
    written = viseme.attributes.get("name", "sil")
    name = _TABLE["visemes"].get(written) or _TABLE["visemes"].get(
        written.lower().removeprefix("viseme_")
    )
    if name:
        return [] if name == SILENCE else [name]
    arpabet: list[Phone] = from_arpabet(written, 0, 1) if len(written) > 1 else []
    names = [phone.name for phone in arpabet] or (
        ipa_names(written.lower()) if len(written) < 5 else []
    )
    if not names:
        viseme.fail(f"unknown viseme {quoted(written)}")
    return names


def _control(element: Element, name: str) -> Pose:
    kind = element.attributes.get("type", "X").upper()
    if kind not in _AXES:
        element.fail(unknown("type", kind, _AXES))
    try:
        values = [
            float(part)
            for part in re.split(r"\s*[,;]\s*|\s+", element.attributes.get("value", "1"))
        ]
    except ValueError:
        values = []
    if len(values) not in (1, len(kind), 3) or not all(
        abs(value) <= _MAX_VALUE for value in values
    ):
        element.fail(
            f"value must be {len(kind)} numbers, not {quoted(element.attributes['value'])}"
        )
    if kind[0] in "XYZ" and (pose := _shape(name, values[0])) is not None:
        return pose
    whole = "HPR" if kind[0] in "HPR" else "XYZ"
    amounts = dict(zip(whole if len(values) == 3 else kind, values, strict=False))
    amounts = {axis: amounts.get(axis, 0.0) for axis in kind}
    if whole == "HPR":  # A turn of 342 degrees is 18 the other way.
        amounts = {axis: (angle + 180) % 360 - 180 for axis, angle in amounts.items()}
        if by_axis := _TABLE["bones"].get(name.lower()):
            return {
                channel: amounts[axis] * by
                for axis, (channel, by) in by_axis.items()
                if axis in amounts
            }
    return {f"{axis}:{name}": amount for axis, amount in amounts.items()}


def _shape(name: str, weight: float) -> Pose | None:
    """Return the pose of one of Mien's own shapes, at that part of its full strength."""
    name = _TABLE["shapes"].get(name.lower(), name)
    for fap in FAPS.values():
        if name.lower() in (fap.name, fap.key.lower(), fap.channel.lower()):
            return {fap.channel: weight * fap.full_scale}
    if canonical_name(name) in FACES and not name.isdecimal():
        return scaled(FACES[canonical_name(name)], weight)
    if name in SHAPES or name in SHAPE_CHANNELS:
        return scaled(as_pose({name: 1.0}), weight)
    return None
