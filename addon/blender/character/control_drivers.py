"""Joins a control rig to a character: a driver for each key, and a constraint for each bone."""

import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import FCurve, PoseBone, ShapeKey

from ...behaviour.lip_sync.utterance import TO_CLOSING
from ...behaviour.mixer import mix
from ...model import control_layout as layout
from ...model.binding import JAW, MIN_WEIGHT
from ...model.channels import KEY_LIMIT, Pose
from ...model.clip import Clip, Tracks, as_tracks
from ...model.expressions import REGIONS
from ...model.faps import FAPS
from ...model.presets import EXPRESSIONS
from ...model.units import ACTION_UNITS, VISEMES
from ..common import drivers
from ..common.access import all_changed, pose_bones, shape_keys_of
from ..common.drivers import Source, Variables
from .character import Character
from .controls import CONSTRAINT, JAW_PITCH, LIDS_SHUT, LIPS_SHUT, Controls, Property, angle_name

_MAX_TERMS = 14
_TRIAL_GAZE, _MAX_GAZE = 20.0, 45.0  # These are degrees.
_CLOSERS = ("viseme_PP", "viseme_FF")
_USUAL = [name for shape in (ACTION_UNITS | VISEMES).values() for name in shape.channels]
_LID_SHAPES = ("AU05", "AU07", "AU43", "eyeWide", "eyeSquint", "eyeLook")
_DEGREE = float(np.radians(1))
# A bone's Euler X, Y and Z are these of yaw, pitch and roll, with these signs.
EULER = ((1, -1.0), (0, 1.0), (2, -1.0))


class _Term(NamedTuple):
    gain: float
    source: Source
    form: str = "{}"  # The variable stands in this text.


@dataclass(frozen=True)
class _Gate:
    """Baked closures fade hand keys, and closures that are keyed by hand fade the bake."""

    shut: Source
    taken_over: Source


def outputs(character: Character, clip: Clip) -> Tracks:
    """Return the value of each output in use, for a clip."""
    tracks = character.binding.weights(clip)
    for role, angles in character.binding.angles(clip).items():
        tracks |= {angle_name(role, axis): np.degrees(track) for axis, track in enumerate(angles)}
    tracks[LIPS_SHUT] = np.minimum(sum(map(clip.track, _CLOSERS), 0 * clip.times), 1.0)
    for side, word in (("L", "Left"), ("R", "Right")):
        blink = clip.track(f"AU45_{side}") + clip.track(f"eyeBlink{word}")
        tracks[LIDS_SHUT[side]] = np.minimum(blink, 1.0)
    return {name: values for name, values in tracks.items() if values.any()}


def gains(character: Character, poses: list[Pose]) -> list[Pose]:
    """Return for each pose the keys that show it, and the angle of any jaw bone."""
    clip = Clip(np.arange(len(poses), dtype=float), as_tracks(poses))
    tracks = outputs(character, mix(clip, constraints=False))
    known = [name for name in tracks if name in character.keys or name == JAW_PITCH]
    rows = (
        {name: round(float(tracks[name][index]), 3) for name in known}
        for index in range(len(poses))
    )
    return [{name: by for name, by in row.items() if abs(by) > MIN_WEIGHT} for row in rows]


def ensure_driven(character: Character, controls: Controls, names: Iterable[str]) -> None:
    """Drive these keys too. Each driver costs time in playback, so a key gets one only in need."""
    if undriven := (character.keys.keys() & names) - controls.document["performed"].keys():
        connect(character, controls, undriven)


def connect(character: Character, controls: Controls, more: Iterable[str] = ()) -> None:
    """Write the properties and drivers afresh. Values and animation stay as they are."""
    moved = [pose for control in layout.CONTROLS for pose in control.moves.values()]
    looks = [{name: sign * _TRIAL_GAZE} for name in ("gaze_yaw", "gaze_pitch") for sign in (1, -1)]
    needed = gains(character, [*({name: 1.0} for name in _USUAL), *moved, *looks])
    names = {*more, *controls.document["performed"], *(name for row in needed for name in row)}
    _add_properties(character, controls, [name for name in character.keys if name in names])
    terms = _hand_terms(character, controls, looks)
    gates = _add_gates(character, controls)
    for name in controls.document["hand"].keys() & character.keys.keys():
        blocks = _free_blocks(character, name)
        if blocks:
            _drive_key(character, controls, blocks[0], terms.get(name, []), gates)
        for block in blocks[1:]:
            variables = Variables()
            drivers.write(*Source.of(block), variables(Source.of(blocks[0])), variables)
    _drive_bones(character, controls, terms.get(JAW_PITCH, []), gates)


def _driver_of(key: ShapeKey) -> FCurve | None:
    owner: Any = key.id_data
    return owner.animation_data and owner.animation_data.drivers.find(Source.of(key).path)


def has_own_driver(key: ShapeKey) -> bool:
    """Say whether a key has a driver that the user has added."""
    return (curve := _driver_of(key)) is not None and not drivers.is_ours(curve)


def is_driven(key: ShapeKey) -> bool:
    """Say whether a key has a driver that Mien has added."""
    return (curve := _driver_of(key)) is not None and drivers.is_ours(curve)


def _free_blocks(character: Character, name: str) -> list[ShapeKey]:
    meshes = sorted(character.keyed, key=lambda mesh: mesh != character.face)
    every = dict.fromkeys(filter(None, map(shape_keys_of, meshes)))
    blocks = (keys.key_blocks[name] for keys in every if name in keys.key_blocks)
    return [block for block in blocks if not has_own_driver(block)]


def _add_properties(character: Character, controls: Controls, keys: list[str]) -> None:
    performed, hand = dict(controls.document["performed"]), dict(controls.document["hand"])
    for key in (key for key in keys if key not in hand):
        performed[key] = layout.label_of(key, character.keys[key])
        home = [*layout.home_of(key, character.keys[key])]
        hand[key] = [layout.OTHERS, key] if home in hand.values() else home
    angles = [
        angle_name(role, axis) for role in character.bones if role != JAW for axis in range(3)
    ]
    if JAW in character.bones:
        angles.append(JAW_PITCH)
        hand[JAW_PITCH] = ["jaw", JAW_PITCH]
    performed |= {name: name for name in (*angles, LIPS_SHUT, *LIDS_SHUT.values())}
    regions = {key: layout.region_of(pose) for key, pose in character.keys.items() if key in hand}
    # What sliders have remembered about these controls lapses when the keys' meanings change.
    meanings = zlib.crc32(repr(character.binding.keys).encode())
    about = {"performed": performed, "hand": hand, "regions": regions, "meanings": meanings}
    controls.update(about)
    for name in performed:
        controls.performed(name).create()
    for name in hand:
        controls.hand(name).create(description="Added to the performance")
    for name in controls.document.get("extra", ()):
        controls.extra(name).create(description="Added to all the rest")


def _hand_terms(
    character: Character, controls: Controls, looks: list[Pose]
) -> dict[str, list[_Term]]:
    """Return for each output what the controls, the emotions and the hand's gaze add to it."""
    inputs: list[tuple[Pose, _Term]] = []
    for control in layout.CONTROLS:
        for (axis, sign), pose in control.moves.items():
            source = Property(controls.bones[control.name], "location", axis).source
            # Pulled the other way a control takes from the performance, but never from a blink.
            is_blink = any(name.startswith("AU45") for name in pose)
            form = ("max({},0)" if sign > 0 else "min({},0)") if is_blink else "{}"
            inputs.append((pose, _Term(sign / control.travel, source, form)))
    inputs += [
        (pose, _Term(1, controls.emotion(name).source)) for name, pose in EXPRESSIONS.items()
    ]
    for look in looks:
        ((name, degrees),) = look.items()
        form = "max({},0)" if degrees > 0 else "min({},0)"
        inputs.append((look, _Term(1 / degrees, _sum(controls, name).source, form)))
    terms: dict[str, list[_Term]] = {}
    for row, (_, term) in zip(gains(character, [pose for pose, _ in inputs]), inputs, strict=True):
        for name, gain in sorted(row.items()):
            terms.setdefault(name, []).append(term._replace(gain=term.gain * gain))
    return terms


def _sum(controls: Controls, name: str) -> Property:
    return Property(controls.bones[layout.SUMS], name).create()


def _drive(target: Property, expression: str, variables: Variables) -> None:
    drivers.write(target.source.owner, target.curve_path, expression, variables, target.axis)


def _own_hands(character: Character, controls: Controls, channels: Iterable[str]) -> list[Source]:
    """Return the hand properties of the keys that show just one of these channels each."""
    wanted, hands = set(channels), controls.document["hand"]
    keys = (key for key, pose in character.keys.items() if pose.keys() <= wanted and key in hands)
    return [controls.hand(key).source for key in keys]


def _add_gates(character: Character, controls: Controls) -> dict[str, _Gate]:
    blinks = {
        side: (f"AU45_{side}", f"eyeBlink{word}") for side, word in (("L", "Left"), ("R", "Right"))
    }
    rows = [(LIPS_SHUT, "Mouth", _CLOSERS, tuple(VISEMES))]
    rows += [(LIDS_SHUT[side], "Lids", channels, channels) for side, channels in blinks.items()]
    gates = {}
    for name, region, closers, takers in rows:
        shut, taken = _sum(controls, name), _sum(controls, f"{name} by hand")
        if hands := _own_hands(character, controls, takers)[: 2 * _MAX_TERMS]:
            variables = Variables()
            _drive(taken, f"clamp({'+'.join(map(variables, hands))})", variables)
        variables = Variables()
        factors = controls.performed(name).source, controls.influence(region).source
        text = f"{'*'.join(map(variables, factors))}*(1-{variables(taken.source)})"
        by_hand = map(variables, _own_hands(character, controls, closers))
        _drive(shut, f"clamp({'+'.join([text, *by_hand])})", variables)
        gates[name] = _Gate(shut.source, taken.source)
    return gates


def _gate_of(pose: Pose, gates: dict[str, _Gate]) -> tuple[_Gate | None, float]:
    """Return the gate that holds a key back, and by what share."""
    if pose.keys() <= REGIONS["mouth"]:
        return gates[LIPS_SHUT], max(TO_CLOSING[name] for name in pose)
    if len(pose) == 1 and (name := next(iter(pose))).startswith(_LID_SHAPES):
        return gates[LIDS_SHUT["L" if name.endswith(("_L", "Left")) else "R"]], 1.0
    return None, 0.0


def _layered(
    controls: Controls, output: str, pose: Pose, terms: list[_Term], gates: dict[str, _Gate]
) -> tuple[str, Variables]:
    """Return the expression for the performance plus the hand layer, within Blender's length."""
    gate, share = _gate_of(pose, gates)
    terms = sorted(terms, key=lambda term: -abs(term.gain))[:_MAX_TERMS]
    while True:
        variables = Variables()
        factors = controls.performed(output), controls.influence(layout.region_of(pose))
        performed = "*".join(variables(factor.source) for factor in factors)
        hand = drivers.weighted_sum(
            (term.gain, term.form.format(variables(term.source)))
            for term in (_Term(1, controls.hand(output).source), *terms)
        )
        if gate and share:
            performed += f"*(1{drivers.weighted_sum([(-share, variables(gate.taken_over))])})"
            if not pose.keys() <= set(_CLOSERS):
                hand = f"({hand})*(1{drivers.weighted_sum([(-share, variables(gate.shut))])})"
        if len(text := f"{performed}+{hand}") < drivers.MAX_LENGTH - 20:
            return text, variables
        terms.pop()


def _drive_key(
    character: Character,
    controls: Controls,
    key: ShapeKey,
    terms: list[_Term],
    gates: dict[str, _Gate],
) -> None:
    pose = character.keys[key.name]
    text, variables = _layered(controls, key.name, pose, terms, gates)
    if pose.keys() <= FAPS.keys():  # A stream may take a FAP far past its full scale.
        for block in _free_blocks(character, key.name):
            block.slider_max = KEY_LIMIT
            block.slider_min = -KEY_LIMIT * (block.slider_min < 0)
    elif key.name not in controls.document.get("unclamped", ()):
        text = f"clamp({text})"
    if key.name in controls.document.get("extra", ()):
        text += f"+{variables(controls.extra(key.name).source)}"
    drivers.write(*Source.of(key), text, variables)


def _drive_bones(
    character: Character, controls: Controls, jaw_terms: list[_Term], gates: dict[str, _Gate]
) -> None:
    head, target = (controls.bones[name] for name in (layout.HEAD, layout.EYE_TARGET))
    for name, index, plus in (("gaze_yaw", 0, "-"), ("gaze_pitch", 1, "+")):
        variables = Variables()
        aside, ahead = (variables(Property(target, "location", axis).source) for axis in (index, 2))
        turn = variables(Property(head, "rotation_euler", 1 - index).source)
        hold = variables(Property(target, layout.HOLD_GAZE).source)
        angle = f"atan2({aside},{ahead}+{layout.EYE_TARGET_DISTANCE:g}){plus}{turn}*{hold}"
        _drive(_sum(controls, name), f"clamp(degrees({angle}),-{_MAX_GAZE},{_MAX_GAZE})", variables)
    for index in range(3):
        variables = Variables()
        turn = variables(Property(head, "rotation_euler", index).source)
        _drive(Property(controls.bones["unturned"], "rotation_euler", index), f"-{turn}", variables)
    for role, share in controls.document["shares"].items():
        if (turned := "head" if role == "neck" else role) not in character.bones:
            continue
        for index, (axis, sign) in enumerate(EULER):
            if (turned == JAW and axis != 1) or (turned.startswith("eye") and axis == 2):
                continue
            if turned == JAW:
                text, variables = _layered(controls, JAW_PITCH, {"AU27": 1.0}, jaw_terms, gates)
                text = f"min({text},0)"
            else:
                text, variables = _turn(controls, turned, index)
            turner = Property(controls.bones[f"turn_{role}"], "rotation_euler", index)
            _drive(turner, f"{sign * share * _DEGREE:.6g}*({text})", variables)


def _turn(controls: Controls, role: str, index: int) -> tuple[str, Variables]:
    """Return the expression for one of the head's or an eye's angles, in degrees."""
    variables, (axis, sign) = Variables(), EULER[index]
    region = "Head" if role == "head" else "Gaze"
    factors = controls.performed(angle_name(role, axis)), controls.influence(region)
    performed = "*".join(variables(factor.source) for factor in factors)
    if role != "head":
        return (
            f"{performed}+{variables(_sum(controls, ('gaze_yaw', 'gaze_pitch')[axis]).source)}",
            variables,
        )
    hand = Property(controls.bones[layout.HEAD], "rotation_euler", index)
    return f"{performed}{'+-'[sign < 0]}degrees({variables(hand.source)})", variables


def constraints(character: Character) -> Iterator[tuple[PoseBone, Any]]:
    """Yield the constraints by which the controls turn the body's bones."""
    for bone in pose_bones(character.armature) if character.armature else ():
        yield from ((bone, tie) for tie in bone.constraints if tie.name.startswith(CONSTRAINT))


def muted(
    character: Character, names: Collection[str] | None = None
) -> AbstractContextManager[None]:
    """Free these keys, or all, from Mien's drivers for the length of a block."""
    every = (curve for mesh in character.keyed for curve in drivers.all_on(shape_keys_of(mesh)))
    curves = [*filter(drivers.is_ours, every)]
    if names is not None:
        paths = {f'key_blocks["{bpy.utils.escape_identifier(name)}"].value' for name in names}
        curves = [curve for curve in curves if curve.data_path in paths]
    return all_changed(curves, mute=True)
